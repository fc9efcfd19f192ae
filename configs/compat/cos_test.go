package compat_test

import (
	"path/filepath"
	"testing"

	"sync-agent/configs"
)

const cosConfig = `[migrateType]
type=migrateLocal

# 目的地
[common]
secretId=the-id
secretKey=` + secret + `
bucketName=files-1250000000
region=ap-beijing
cosPath=/backup/
tmpFolder=./tmp
daemonMode=off
executeTimeWindow=00:00,24:00
outputFinishedFileFolder=./result
rocksMaxOpenFile=

; Only the type's own section counts.
[migrateQiniu]
needSign=true

[migrateAli]
bucket=old
endPoint=oss-cn-shenzhen-internal.aliyuncs.com

[migrateLocal]
localPath=/srv/files
ignoreEmptyFile=on
`

func TestCOSKeys(t *testing.T) {
	checkFiles(t, "conf/config.ini", cosConfig, map[string]example{
		"defaults": {want: `
			once: true
			statusLines: true
			source: /srv/files
			destination: ["destination://files-1250000000/backup"]
			destination.provider: cos
			destination.region: ap-beijing
			destination.endpoint: ~
			destination.secretAccessKey: ${DESTINATION_SECRET_ACCESS_KEY}
			overwrite: always
			symlinks: follow
			ignoreEmptyFiles: true
			window: ~
			resend: ~
			cosResultDir: TOOL/result
			cosErrorLog: TOOL/log/error.log`},
		"connection": {set: []string{
			"common.https=off",
			"common.token=hunter2",
			"common.proxyHost=10.0.0.1",
			"common.proxyPort=3128",
		}, want: `
			destination.endpoint: http://cos.ap-beijing.myqcloud.com
			destination.sessionToken: ${DESTINATION_SESSION_TOKEN}
			destination.proxy: http://10.0.0.1:3128`},
		"own host": {set: []string{"common.endPointSuffix=cos.example.com", "common.region="}, want: `
			destination.endpoint: https://cos.example.com
			destination.provider: cos`},
		"objects": {set: []string{
			"common.storageClass=Maz_Standard_IA", "common.encryptionType=sse-cos", "common.entireFileMd5Attached=on",
			"common.skipSamePath=true", "migrateLocal.checkLocalRecord=false", "common.outputFinishedFileFolder=",
		}, want: `
			storageClass: MAZ_STANDARD_IA
			serverSideEncryption: AES256
			entireFileMd5Attached: true
			overwrite: never
			resend: true
			cosResultDir: ~`},
		"pace": {set: []string{
			"common.smallFileThreshold=1000000", "common.bigFileUploadPartSize=1048576", "common.smallFileExecutorNum=4",
			"common.bigFileExecutorNum=2",
			"common.threadTrafficLimit=819200", "common.requestTryCount=5", "common.executeTimeWindow=22:00，6:30",
			"common.daemonMode=on", "common.daemonModeInterVal=90",
		}, want: `
			smallFileThreshold: 1000000B
			partSize: 5MiB
			concurrency: 4
			bandwidth: 3276800bit/s
			retries: 4
			window: 22:00-6:30
			once: ~
			rescanInterval: 90s`},
		"filters": {set: []string{
			"migrateLocal.excludes=/srv/files/a[1]*/ ; /srv/files/srv/files/b;", "migrateLocal.exeludes=/srv/files/!c;/dev",
			"migrateLocal.ignoreSuffix=.tmp;~;", "migrateLocal.includeSuffix=.c++", "migrateLocal.ignoreModifiedTimeLessThanSeconds=300",
		}, want: `
			excludes: ['/a\[1\][*]', '/\srv/files/b', '/\!c']
			excludeRegex: ['\.tmp$', '~$']
			includeRegex: ['\.c\+\+$']
			ignoreModifiedTimeLessThanSeconds: 300`},
		"file list": {set: []string{"migrateLocal.fileListMode=on", "migrateLocal.fileListPath=list.txt"}, want: `
			source: urls:TOOL/list.txt
			listBase: /srv/files`},
		"URLs": {set: []string{"migrateType.type=migrateUrl", "migrateUrl.urllistPath=/lists"}, want: `source: urls:/lists`},
		"Alibaba": {set: []string{"migrateType.type=migrateAli", "migrateAli.prefix=/logs/2026-"}, want: `
			source: source://old/logs
			includes: [/2026-*]
			source.provider: oss
			source.region: cn-shenzhen
			source.endpoint: https://s3.oss-cn-shenzhen-internal.aliyuncs.com
			ignoreEmptyFiles: ~`},
		"Amazon": {set: []string{
			"migrateType.type=migrateAws",
			"migrateAws.bucket=b",
			"migrateAws.prefix=a/",
			"migrateAws.endPoint=s3-eu-west-1.amazonaws.com",
		}, want: `
			source: source://b/a
			includes: ~
			source.provider: aws
			source.region: eu-west-1`},
		"private COS": {set: []string{
			"migrateType.type=migrateCsp",
			"migrateCsp.bucket=b",
			"migrateCsp.endPoint=csp.example.com",
			"common.https=off",
		}, want: `
			source.provider: cos
			source.endpoint: http://csp.example.com`},
		"bucket copy": {set: []string{
			"migrateType.type=migrateBucketCopy", "migrateBucketCopy.srcRegion=ap-shanghai", "migrateBucketCopy.srcBucketName=b-125",
			"migrateBucketCopy.srcCosPath=/a",
		}, want: `
			source: source://b-125/a
			source.region: ap-shanghai`},
	})
}

func TestCOSRefusals(t *testing.T) {
	examples := map[string]example{}
	for assignment, refusal := range map[string]string{
		"common.clientEncryption=on":                      "common.clientEncryption is on",
		"common.encryptionType=sse-kms":                   "common.encryptionType cannot be",
		"common.batchTaskPath=/tasks":                     "common.batchTaskPath",
		"common.cosPth=/x":                                `-D: common.cosPth is not a setting; did you mean "common.cosPath"`,
		"common.bucketName=":                              "common.bucketName is missing",
		"common.bucketName=a/b":                           "the bucket's name alone",
		"common.secretId=":                                "common.secretId is missing",
		"common.region=cos.ap-beijing.myqcloud.com":       "short name",
		"common.endPointSuffix=https://me:hunter2@host":   "not a plain address",
		"common.proxyHost=proxy":                          "common.proxyPort is missing",
		"common.https=maybe":                              "write on or off",
		"common.smallFileThreshold=5MB":                   "without a unit",
		"common.executeTimeWindow=3am":                    "such as 03:30,21:00",
		"migrateType.type=migrateQiniu":                   "s3.REGION.qiniucs.com",
		"migrateType.type=migrateUpyun":                   "s3.api.upyun.com",
		`migrateLocal.localPath=E:\files`:                 "is a Windows path",
		"migrateLocal.localPath=backup@nas:/vol":          "put ./ in front",
		"common.outputFinishedFileFolder=cos://b/p":       "put ./ in front",
		"migrateLocal.excludes=/srv/files/":               "localPath itself",
		"migrateLocal.excludes=/srv/file/private":         "is not under localPath",
		"migrateLocal.excludes=private":                   "write the absolute path",
		"migrateLocal.excludes=/srv/files/a,/srv/files/b": "several paths",
		"migrateLocal.excludes=/srv/files/a；/srv/files/b": "several paths",
		"migrateLocal.ignoreSuffix=*.tmp":                 "plain endings",
		"migrateLocal.fileListMode=on":                    "fileListPath is missing",
	} {
		examples[assignment] = example{set: []string{assignment}, refusal: refusal}
	}
	checkFiles(t, "config.ini", cosConfig, examples)
}

func TestCOSValuesAreLiteral(t *testing.T) {
	dir := t.TempDir()
	const excludes = `excludes=/srv/files/a\\b;/srv/files/Plan #1;/srv/files/%(localPath)s`
	file := write(t, filepath.Join(dir, "job.ini"), cosConfig+excludes)
	example{want: `
		excludes: ['/a\\b', '/Plan\ \#1', '/%(localPath)s']
		cosResultDir: TOOL/result`}.check(t, dir, configs.Flags{File: file}, nil)
}
