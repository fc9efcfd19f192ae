package compat

import (
	"fmt"
	"slices"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// hadoopAgent is an agent whose core-site.xml points oss:// at the server.
func hadoopAgent(t *testing.T, server rig.Target) *rig.Agent {
	site := fmt.Sprintf(`<configuration>
  <property><name>fs.oss.accessKeyId</name><value>%s</value></property>
  <property><name>fs.oss.accessKeySecret</name><value>%s</value></property>
  <property><name>fs.oss.endpoint</name><value>%s</value></property>
</configuration>`, s3server.AccessKey, s3server.SecretKey, server.Endpoint())
	return agentWithoutKeys(t, nil).Setenv("HADOOP_CONF_DIR", rig.NewTree(t, rig.Files{"core-site.xml": site}).Root)
}

func TestCompatDistCpUpdatesEveryDestination(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	first := rig.NewBucket(t)
	second := rig.NewTree(t, nil)
	source.Put("in/a", "a")
	source.Put("in/sub/b", "b")
	agent := hadoopAgent(t, source)
	command := []string{"distcp", "--json", "--src", "oss://" + source.Name + "/in", "--dest", "oss://" + first.Name + "/out/"}
	distcp := func(options ...string) rig.Result { return agent.Run(slices.Concat(command, options)...) }
	want := rig.Files{"a": "a", "sub/b": "b"}

	distcp("--dest", "file://"+second.Root, "--parallelism", "10", "--taskBatch", "5", "--ignore").WantExit(0)
	first.WantFiles("out", want)
	if diff := want.Diff(second.Files()); diff != "" {
		t.Errorf("in the second destination:\n%s", diff)
	}
	distcp("--diff").WantExit(0)

	source.Put("in/c", "c")
	first.Delete("out/a")
	distcp("--diff").WantExit(3)
	first.WantFiles("out", want.Without("a"))
	distcp("--update").WantExit(0).WantCounts(rig.Counts{OK: 2, Skip: 1})
	distcp("--overwrite").WantExit(0).WantCounts(rig.Counts{OK: 3})

	source.Delete("in/c")
	distcp("--update").WantExit(0).WantCounts(rig.Counts{Skip: 2})
	distcp("--update", "--syncSourceDelete").WantExit(0)
	first.WantFiles("out", want)
}

func TestCompatDistCpFilters(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{
		"2026/a": "a", "2026/b.tmp": "b", "2026/c.tmpl": "c", "2026-old/d": "d", "e.log": "e", "f": "f",
	})
	bucket := rig.NewBucket(t)
	bucket.Put("e.log", "?")
	agent := agentWithoutKeys(t, nil)
	agent.WriteFile("filters.txt", "\ufeff.*\\.tmp\r\n")
	agent.WriteFile("prefixes.txt", "file://"+source.Path("2026")+"\r\n.*\\.log\r\n")

	agent.Run("distcp", "--src", source.Root, "--dest", "s3://"+bucket.Name,
		"--filters", "filters.txt", "--srcPrefixesFile", "prefixes.txt",
		"--update", "--disableChecksum", "--hadoopConf", "fs.s3.endpoint="+bucket.Endpoint(),
		"--hadoopConf", "fs.s3.accessKeyId="+s3server.AccessKey, "--hadoopConf", "fs.s3.accessKeySecret="+s3server.SecretKey).
		WantExit(0)
	bucket.WantFiles("", rig.Files{"2026/a": "a", "2026/c.tmpl": "c", "e.log": "?"})
}

func TestCompatDistCpSendsOSSHDFSThroughAMount(t *testing.T) {
	t.Parallel()
	proxy := rig.NewProxy(t, rig.NewBucket(t))
	const lake = "oss://lake.cn-hangzhou.oss-dls.aliyuncs.com/in"
	rig.NewAgent(t, proxy).Run("distcp", "--src", rig.Dir(t), "--dest", lake).
		WantExit(1).WantStderr("jindo-fuse /mnt/oss-hdfs-2 -ouri="+lake, "--dest file:///mnt/oss-hdfs-2")
	if proxy.Count() > 0 {
		t.Errorf("requests were made: %v", proxy.Requests())
	}
}
