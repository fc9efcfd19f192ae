package compat_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/configs"
	"sync-agent/configs/compat"
)

const coreSite = `<?xml version="1.0" encoding="GBK"?>
<configuration>
  <!-- 密钥 -->
  <property><name>fs.oss.accessKeyId</name><value>the-id</value></property>
  <property>
    <name> fs.oss.accessKeySecret </name>
    <value>
      hunter2
    </value>
  </property>
  <property><name>fs.oss.endpoint</name><value>oss-${home.region}.aliyuncs.com</value></property>
  <property><name>home.region</name><value>cn-hangzhou</value></property>
  <property><name>fs.oss.bucket.far.endpoint</name><value>oss-cn-beijing.aliyuncs.com</value></property>
  <property><name>hadoop.tmp.dir</name><value>/tmp/${user.name}</value></property>
</configuration>`

func TestDistCp(t *testing.T) {
	type command = compat.DistCp
	to := func(places ...string) []string { return places }
	for title, c := range map[string]struct {
		command command
		lines   string // of the file "lines"
		example example
	}{
		"defaults": {example: example{want: `
			once: true
			source: oss://a/in
			destination: ["oss://b/out"]
			oss.region: cn-hangzhou
			oss.endpoint: https://s3.oss-cn-hangzhou.aliyuncs.com
			oss.secretAccessKey: ${OSS_SECRET_ACCESS_KEY}
			overwrite: ~
			deletes: ~`}},
		"options": {command: command{
			Update: true, DisableChecksum: true, SyncSourceDelete: true, Parallelism: 10, BandWidth: 6, Policy: "ia", Codec: "keep",
		}, example: example{want: `
			overwrite: always
			resend: ~
			adopt: size
			deletes: mirror
			concurrency: 10
			bandwidth: 6MiB/s
			storageClass: STANDARD_IA`}},
		"overwrite": {
			command: command{Overwrite: true},
			example: example{want: "overwrite: always\nresend: true"},
		},
		"several services": {command: command{Dest: to(
			"oss://far", "oss://id:hunter2@c.oss-cn-shanghai.aliyuncs.com/a b%20", "s3a://dotted.name.s3.eu-west-1.amazonaws.com/x",
		)}, example: example{want: `
			destination: ["oss_2://far", "oss_3://c/a b%20", "s3://dotted.name/x"]
			excludes: [/.dlsdata/]
			oss_2.region: cn-beijing
			oss_3.region: cn-shanghai
			s3.region: eu-west-1
			s3.accessKeyId: ~`}},
		"Hadoop's own names": {command: command{Src: to("file:///data/"), Dest: to("s3a://b"), HadoopConf: to(
			"fs.s3a.access.key=id", "fs.s3a.secret.key=hunter2", "fs.s3a.endpoint=127.0.0.1:9000", "fs.s3a.connection.ssl.enabled=false",
			"fs.s3a.path.style.access=true", "fs.s3a.encryption.algorithm=AES256", "mapreduce.job.queuename=q",
		)}, example: example{want: `
			source: /data
			deletes: archive
			s3.endpoint: http://127.0.0.1:9000
			s3.addressing: path
			s3.accessKeyId: ${S3_ACCESS_KEY_ID}
			serverSideEncryption: AES256`}},
		"a mirror of a directory": {
			command: command{Src: to("file:///data/"), SyncSourceDelete: true},
			example: example{want: "deletes: mirror"},
		},
		"one file": {
			command: command{Src: to("lines")},
			example: example{want: "source: TOOL\nincludes: [/lines]"},
		},
		"default on OSS": {
			command: command{Src: to("/in"), Assignments: to("fs.defaultFS=oss://home/")},
			example: example{want: "source: oss://home/in"},
		},
		"default on HDFS": {
			command: command{Src: to("/in"), HadoopConf: to("fs.defaultFS=hdfs://nn:9000")},
			example: example{want: "source: hdfs://nn:9000/in\ndeletes: archive"},
		},
		"relative on HDFS": {
			command: command{Src: to("in"), HadoopConf: to("fs.defaultFS=hdfs://nn:9000")},
			example: example{refusal: "write hdfs://nn:9000/PATH"},
		},
		"a one-letter scheme": {
			command: command{Dest: to("x://b/p")},
			example: example{refusal: "put ./ in front"},
		},
		"another host": {
			command: command{Dest: to("backup@nas:/vol")},
			example: example{refusal: "put ./ in front"},
		},
		"one slash": {
			command: command{Src: to("oss:/a/in")},
			example: example{refusal: "put ./ in front"},
		},
		"no colon": {
			command: command{Dest: to("oss//b/out")},
			example: example{refusal: "put ./ in front"},
		},
		"a wide colon on OSS": {
			command: command{Dest: to("oss：//b"), Assignments: to("fs.defaultFS=oss://home/")},
			example: example{refusal: "put ./ in front"},
		},
		"a folder with a colon": {
			command: command{Dest: to("./x:")},
			example: example{want: `destination: ["TOOL/x:"]`},
		},
		"HDFS": {
			command: command{Src: to("hdfs://nn/in")},
			example: example{want: "source: hdfs://nn/in"},
		},
		"WebHDFS": {
			command: command{Src: to("webhdfs://nn/in")},
			example: example{refusal: "--src is on webhdfs://"},
		},
		"OSS-HDFS": {
			command: command{Dest: to("oss://b.cn-hangzhou.oss-dls.aliyuncs.com/it's")},
			example: example{refusal: `jindo-fuse /mnt/oss-hdfs-2 -ouri='oss://b.cn-hangzhou.oss-dls.aliyuncs.com/it'\''s' ` +
				`&& agent distcp --src oss://a/in --dest file:///mnt/oss-hdfs-2`},
		},
		"OSS-HDFS by key": {
			command: command{HadoopConf: to("fs.oss.endpoint=cn-hangzhou.oss-dls.aliyuncs.com")},
			example: example{refusal: "-ouri=oss://a.cn-hangzhou.oss-dls.aliyuncs.com/in"},
		},
		"blocks": {
			command: command{Src: to("oss://a/.dlsdata")},
			example: example{refusal: "no backup"},
		},
		"KMS": {
			command: command{HadoopConf: to("fs.oss.server-side-encryption-algorithm=KMS")},
			example: example{refusal: "fs.oss.server-side-encryption-algorithm cannot be"},
		},
		"ACL": {
			command: command{HadoopConf: to("fs.oss.acl.default=Private")},
			example: example{refusal: "fs.oss.acl.default has no translation"},
		},
		"the source's ACL": {
			command: command{Dest: to("/out"), HadoopConf: to("fs.oss.acl.default=Private")},
			example: example{want: "destination: [/out]"},
		},
		"proxy": {
			command: command{HadoopConf: to("fs.oss.proxy.host=p", "fs.oss.proxy.port=80")},
			example: example{want: "oss.proxy: http://p:80"},
		},
		"proxy's login": {
			command: command{HadoopConf: to("fs.oss.proxy.password=hunter2")},
			example: example{refusal: "fs.oss.proxy.password has no translation"},
		},
		"half a pair": {
			command: command{HadoopConf: to("fs.oss.accessKeyId=")},
			example: example{refusal: "fs.oss.accessKeyId is missing"},
		},
		"no value": {
			command: command{HadoopConf: to("fs.oss.accessKeySecret:hunter2")},
			example: example{refusal: "KEY=VALUE"},
		},
		"two sources": {
			command: command{Src: to("/a", "/b")},
			example: example{refusal: "--src is given more than once"},
		},
		"move": {
			command: command{DeleteOnSuccess: true},
			example: example{refusal: "--deleteOnSuccess"},
		},
		"transaction": {
			command: command{EnableTransaction: true},
			example: example{refusal: "--enableTransaction"},
		},
		"codec": {
			command: command{Codec: "gz"},
			example: example{refusal: "--codec"},
		},
		"cold": {
			command: command{Policy: "coldArchive"},
			example: example{refusal: "lifecycle rule"},
		},
		"filters": {
			command: command{Src: to("oss://a.oss-cn-hangzhou.aliyuncs.com/in"), Filters: "lines"},
			lines:   "\ufeff# 临时\r\n.*\\.tmp \r\n\r\noss://a.oss-cn-hangzhou.aliyuncs.com/in/x/.*",
			example: example{want: `excludeRegex: ['^(?:.*\.tmp)$', '^(?:oss://a/in/x/.*)$']`},
		},
		"prefixes": {
			command: command{Src: to("/in"), SrcPrefixesFile: "lines"},
			lines:   "file:///in/2026/\n",
			example: example{want: `includeRegex: ['^(?:/in/2026)(?:/.*)?$']`},
		},
		"no prefixes": {
			command: command{SrcPrefixesFile: "lines"},
			lines:   "\n",
			example: example{refusal: "has no lines"},
		},
		"part of a path": {
			command: command{Filters: "lines"},
			lines:   "\n_temporary",
			example: example{refusal: "lines, line 2: --filters cannot be"},
		},
		"a glob": {
			command: command{Filters: "lines"},
			lines:   "*.tmp",
			example: example{refusal: `such as .*\.tmp`},
		},
	} {
		t.Run(title, func(t *testing.T) {
			dir := t.TempDir()
			write(t, filepath.Join(dir, "lines"), c.lines)
			c.command.CoreSite = write(t, filepath.Join(dir, "core-site.xml"), coreSite)
			c.command.WorkDir = dir
			c.command.ReadText = configs.ReadText
			if c.command.Src == nil {
				c.command.Src = to("oss://a/in")
			}
			if c.command.Dest == nil {
				c.command.Dest = to("oss://b/out/")
			}
			imported, err := c.command.Translate()
			c.example.check(t, dir, configs.Flags{Imported: imported}, err)
		})
	}
}

func TestABrokenCoreSite(t *testing.T) {
	for text, refusal := range map[string]string{
		strings.Replace(coreSite, "hunter2", "a&hunter2", 1):    "line 8",
		`<configuration><xi:include href="a"/></configuration>`: "includes other files",
	} {
		command := compat.DistCp{Src: []string{"/a"}, Dest: []string{"/b"}, ReadText: configs.ReadText}
		command.CoreSite = write(t, filepath.Join(t.TempDir(), "core-site.xml"), text)
		imported, err := command.Translate()
		example{refusal: refusal}.check(t, "", configs.Flags{Imported: imported}, err)
	}
}
