package compat_test

import (
	"path/filepath"
	"testing"

	"sync-agent/configs"
)

const osstransferConfig = `jobType: transfer
sourceType: s3file
# 源
src.access.id : source-id
src.secret.key: hunter2
src.endpoint : https://s3.bj.bcebos.com
src.bucket : old
src.prefix :

des.access.id : the-id
des.secret.key: hunter2
des.endpoint : https://s3.cn-east-2.jdcloud-oss.com
des.bucket : new
des.prefix: 007
`

func TestOsstransferKeys(t *testing.T) {
	checkFiles(t, "application.yml", osstransferConfig, map[string]example{
		"defaults": {want: `
			once: true
			source: source://old
			source.provider: bos
			source.region: bj
			source.anonymous: ~
			destination: ["destination://new/007"]
			destination.provider: jd
			destination.region: cn-east-2
			overwrite: always
			osstransferLogDir: TOOL/log`},
		"limits": {set: []string{
			"task.limit.threadCount=20", "task.limit.qps=50", "transfer.coverFile=false", "transfer.put.maxsize=33554432",
			"transfer.multipart.partsize=8388608", "transfer.multipart.threads=5", "ContentDispositionTooLongContinue=true",
		}, want: `
			concurrency: 20
			requestsPerSecond: 50
			overwrite: never
			smallFileThreshold: 32MiB
			partSize: 8MiB
			dropLongHeaders: true`},
		"keys keep their prefix": {set: []string{"src.prefix=a/b/c"}, want: `
			source: source://old/a/b
			includes: [/c*]
			destination: ["destination://new/007/a/b"]`},
		"public bucket": {set: []string{
			"sourceType=aliyunfile",
			"src.endpoint=https://oss-cn-beijing.aliyuncs.com",
			"src.access.id=",
			"src.secret.key=",
		}, want: `
			source.provider: oss
			source.anonymous: true`},
		"whole paths": {set: []string{"sourceType=diskfile", "filePath=/srv/文件/", "urlFilePrefix=1"}, want: `
			source: /srv/文件
			destination: ["destination://new/007/srv/文件"]`},
		"cut by characters": {set: []string{"sourceType=diskfile", "filePath=/文件/abc", "urlFilePrefix=5"}, want: `
			destination: ["destination://new/007/bc"]`},
		"cut whole": {set: []string{"sourceType=diskfile", "filePath=/srv", "urlFilePrefix=5", "des.prefix="}, want: `
			destination: ["destination://new"]`},
		"a remote for a path": {set: []string{"sourceType=diskfile", "filePath=nas：/vol"}, refusal: "put ./ in front"},
		"cut too far":         {set: []string{"sourceType=diskfile", "filePath=/srv", "urlFilePrefix=6"}, refusal: "use at most 5"},
		"URLs": {set: []string{"sourceType=urlfile", "filePath=urls.txt", "urlType=onlyUrl", "urlFilePrefix=35"}, want: `
			source: urls:TOOL/urls.txt
			listStrip: 35`},
		"its own list": {set: []string{"sourceType=urlfile", "filePath=urls.txt"}, refusal: "set urlType: onlyUrl"},
		"list only":    {set: []string{"jobType=listObject"}, want: "source: source://old\ndestination: ~"},
		"no job type":  {set: []string{"jobType="}, refusal: "add jobType: transfer"},
		"no endpoint":  {set: []string{"des.endpoint="}, refusal: "des.endpoint is missing"},
	})
}

func TestOsstransferAsSpringReadsIt(t *testing.T) {
	t.Setenv("COMPAT_BUCKET", "new")
	dir := t.TempDir()
	file := write(t, filepath.Join(dir, "application.yml"), `
job-type: transfer
source-type: diskfile
file-path: ${COMPAT_NO_SUCH_NAME:/srv}
logging.level.root: info
des:
  endpoint: http://127.0.0.1:9000
  bucket: ${COMPAT_BUCKET}
`)
	example{want: `
		destination: ["destination://new/srv"]
		destination.provider: generic`}.check(t, dir, configs.Flags{File: file}, nil)
}
