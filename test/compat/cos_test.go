package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
	"sync-agent/test/rig/toolconfig"
	"sync-agent/test/rig/web"
)

// agentWithoutKeys has no credentials but those in the files that it is given.
func agentWithoutKeys(t *testing.T, target rig.Target) *rig.Agent {
	return rig.NewAgent(t, target).Setenv("AWS_ACCESS_KEY_ID", "").Setenv("AWS_SECRET_ACCESS_KEY", "")
}

func TestCompatCOSRunsOnceInItsOwnWords(t *testing.T) {
	t.Parallel()
	sent := rig.Files{"a.txt": "a", "p1/b": "b", "folder.tmp/c": "c", "sub/p[1]/d": "d"}
	source := rig.NewTree(t, rig.Files{"p[1]/private": "p", "x.tmp": "t", "empty": "", "link.rclonelink": "a.txt"})
	source.Write(sent)
	sent["link"] = "a"
	bucket := rig.NewBucket(t)
	bucket.Put("backup/a.txt", "somebody else's, and newer")
	section := fmt.Sprintf("localPath=%s\nexeludes=%s;\nignoreSuffix=.tmp\nignoreEmptyFile=on", source.Root, source.Path("p[1]"))
	_, config := toolconfig.COSMigration(t, bucket, "migrateLocal", section)
	agent := agentWithoutKeys(t, nil)

	agent.Run("sync", "--config", config).WantExit(0).
		WantStdout("[inprogress] a.txt", "[ok] a.txt", "[condition_not_match] x.tmp", "[condition_not_match] p[1]")
	bucket.WantFiles("backup", sent)
	agent.Run("sync", "--config", config).WantExit(0).WantStdout("[skip] a.txt", "ok 0")

	agent.Run("status", "--config", config).WantExit(0).WantStdout(source.Root)
	agent.Run("explain", "--config", config, source.Path("p[1]/private")).WantStdout("excluded")

	converted := agent.Run("config", "convert", config).WantExit(0).Stdout
	if strings.Contains(converted, s3server.SecretKey) {
		t.Errorf("the secret is in:\n%s", converted)
	}
	agent.Setenv("DESTINATION_ACCESS_KEY_ID", s3server.AccessKey).Setenv("DESTINATION_SECRET_ACCESS_KEY", s3server.SecretKey)
	source.Write(rig.Files{"new": "n"})
	agent.Run("sync", "--json", "--config", agent.WriteFile("ours.yaml", converted)).WantExit(0).
		WantCounts(rig.Counts{OK: 1, Skip: 5, ConditionNotMatch: 3})
}

func TestCompatCOSIsCheckedVerifiedAndRecorded(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a.txt": "four"})
	bucket := rig.NewBucket(t)
	tool, config := toolconfig.COSMigration(t, bucket, "migrateLocal", "localPath="+source.Root)
	agent := agentWithoutKeys(t, bucket)

	agent.Run("check", "--config", config).WantExit(0).WantStdout(bucket.Name)
	source.Write(rig.Files{"out.rclonelink": rig.NewTree(t, nil).Root})
	agent.Run("sync", "--config", config).WantExit(3).WantStdout("[fail] out", "followInto")
	info, err := os.Stat(source.Path("a.txt"))
	rig.Must(t, err)
	written := tool.Files().Without("conf/config.ini")
	if !strings.Contains(written["log/error.log"], "out") {
		t.Errorf("no failure is logged in %v", written)
	}
	results, _ := filepath.Glob(tool.Path("result/????-??-??.out"))
	want := fmt.Sprintf("%s\t4\t%d\n", source.Path("a.txt"), info.ModTime().UnixMilli())
	if len(results) != 1 || written["result/"+filepath.Base(results[0])] != want {
		t.Errorf("want a result file with %q, got %v", want, written)
	}

	source.Remove("out")
	agent.Run("verify", "--config", config).WantExit(0)
	bucket.Delete("backup/a.txt")
	agent.Run("verify", "--config", config).WantExit(3)
}

func TestCompatCOSDaemonsRunSideBySide(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	_, config := toolconfig.COSMigration(t, bucket, "migrateLocal", "localPath="+source.Root)
	agent := agentWithoutKeys(t, bucket)
	daemons := map[string]*rig.Process{}
	for _, folder := range []string{"one", "two"} {
		daemons[folder] = agent.Start("sync", "--config", config,
			"-Dcommon.daemonMode=on", "-Dcommon.cosPath=/"+folder+"/", "-D", "settle=10ms")
		daemons[folder].AwaitOutput("[ok] a")
	}
	source.Write(rig.Files{"b": "2"})
	for folder, daemon := range daemons {
		daemon.AwaitOutput("[ok] b")
		daemon.Stop().WantExit(0)
		bucket.WantTree(folder, source)
	}
}

func TestCompatCOSSkipsOrResends(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "ours", "b": "ours"})
	bucket := rig.NewBucket(t)
	bucket.Put("backup/a", "theirs")
	proxy := rig.NewProxy(t, bucket)
	_, config := toolconfig.COSMigration(t, bucket, "migrateLocal", "localPath="+source.Root)
	agent := agentWithoutKeys(t, proxy)

	agent.Run("sync", "--config", config, "-Dcommon.skipSamePath=true").WantExit(0)
	bucket.WantFiles("backup", rig.Files{"a": "theirs", "b": "ours"})
	proxy.ClearLog()
	agent.Run("sync", "--config", config, "-DmigrateLocal.checkLocalRecord=false").WantExit(0)
	bucket.WantTree("backup", source)
	if resent := proxy.On(s3op.PutObject).Key("backup/b").Requests(); len(resent) != 1 {
		t.Errorf("the recorded file was sent %d times", len(resent))
	}

	proxy.ClearLog()
	agent.Run("sync", "--config", config, "-Dcommon.clientEncryption=on").WantExit(1).WantStderr("clientEncryption")
	if proxy.Count() > 0 {
		t.Errorf("a refused job made requests: %v", proxy.Requests())
	}
}

func TestCompatCOSSources(t *testing.T) {
	t.Parallel()
	old := rig.NewSecondBucket(t)
	for _, key := range []string{"logs/2026-01/a", "logs/2026-b", "logs/2025-c", "other"} {
		old.Put(key, key)
	}
	host := strings.TrimPrefix(old.Endpoint(), "http://")
	oldSection := fmt.Sprintf("bucket=%s\naccessKeyId=%s\naccessKeySecret=%s\nendPoint=%s\nsrcHttps=off\nprefix=logs/2026-",
		old.Name, s3server.AccessKey, s3server.SecretKey, host)
	copySection := fmt.Sprintf(
		"srcRegion=us-east-1\nsrcBucketName=%s\nsrcSecretId=%s\nsrcSecretKey=%s\nsrcEndPointSuffix=%s\nsrcCosPath=/logs/2026-01",
		old.Name, s3server.AccessKey, s3server.SecretKey, host)
	oldFiles := rig.Files{"2026-01/a": "logs/2026-01/a", "2026-b": "logs/2026-b"}
	site := web.ServeFiles(t, rig.Files{"x/1": "1", "2": "2"})
	lists := rig.NewTree(t, rig.Files{
		"urls/first": site + "/x/1\r\n\r\n", "urls/second": " " + site + "/2", "names": "\ufeffsub/a \r\nprivate/b\r\nc.tmp\r\n",
	})
	disk := rig.NewTree(t, rig.Files{"sub/a": "a", "private/b": "b", "c.tmp": "c", "unlisted": "d"})

	for name, c := range map[string]struct {
		kind, section string
		want          rig.Files
	}{
		"Amazon":   {"migrateAws", oldSection, oldFiles},
		"Alibaba":  {"migrateAli", oldSection, oldFiles},
		"private":  {"migrateCsp", oldSection, oldFiles},
		"copy":     {"migrateBucketCopy", copySection, rig.Files{"a": "logs/2026-01/a"}},
		"URLs":     {"migrateUrl", "urllistPath=" + lists.Path("urls"), rig.Files{"x/1": "1", "2": "2"}},
		"one file": {"migrateLocal", "localPath=" + disk.Path("unlisted"), rig.Files{"unlisted": "d"}},
		"suffixes": {
			"migrateLocal", "localPath=" + disk.Root + "\nincludeSuffix=.tmp;b", rig.Files{"c.tmp": "c", "private/b": "b"},
		},
		"file list": {"migrateLocal", fmt.Sprintf("localPath=%s\nfileListMode=on\nfileListPath=%s\nexcludes=%s\nignoreSuffix=.tmp",
			disk.Root, lists.Path("names"), disk.Path("private")), rig.Files{"sub/a": "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			_, config := toolconfig.COSMigration(t, bucket, c.kind, c.section)
			agentWithoutKeys(t, bucket).Run("sync", "--config", config).WantExit(0)
			bucket.WantFiles("backup", c.want)
		})
	}
}

func TestCompatCOSKeepsWhatLeavesTheSourceInARestore(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"first": "1"})
	bucket := rig.NewBucket(t)
	_, config := toolconfig.COSMigration(t, bucket, "migrateLocal", "localPath="+source.Root)
	agent := agentWithoutKeys(t, nil)
	wantRestore := func(want rig.Files) {
		t.Helper()
		restored := rig.NewTree(t, nil)
		rig.NewAgent(t, bucket).Run("restore", bucket.URL("backup"), restored.Root).WantExit(0)
		restored.WantFiles(want)
	}
	agent.Run("sync", "--config", config).WantExit(0)
	source.Remove("first")
	source.Write(rig.Files{"second": "2"})
	agent.Run("sync", "--config", config).WantExit(0)
	wantRestore(rig.Files{"first": "1", "second": "2"})

	agent.Run("sync", "--config", config, "-D", "deletes=keep").WantExit(0)
	wantRestore(rig.Files{"second": "2"})
}
