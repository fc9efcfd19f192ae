// Package toolconfig writes configs in the formats of the tools that the agent replaces.
package toolconfig

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

const cosMigration = `[migrateType]
type=%s
# 目的地
[common]
secretId=%s
secretKey=%s
bucketName=%s
region=us-east-1
endPointSuffix=%s
cosPath=/backup/
https=off
daemonMode=off
outputFinishedFileFolder=./result
[%[1]s]
%[6]s`

// COSMigration makes a folder of that tool, whose config sends to the bucket's folder "backup" and ends with
// the section of the given kind. The file is saved as Notepad would save it.
func COSMigration(t testing.TB, bucket *rig.Bucket, kind, section string) (tool *rig.Tree, config string) {
	t.Helper()
	host := strings.TrimPrefix(bucket.Endpoint(), "http://")
	text := fmt.Sprintf(cosMigration, kind, s3server.AccessKey, s3server.SecretKey, bucket.Name, host, section)
	tool = rig.NewTree(t, rig.Files{"conf/config.ini": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")})
	return tool, tool.Path("conf/config.ini")
}

const osstransferEnd = `%[1]s.access.id : %[2]s
%[1]s.secret.key: %[3]s
%[1]s.endpoint : %[4]s
%[1]s.bucket : %[5]s
%[1]s.prefix : %[6]s
`

// OsstransferEnd is the lines of that tool's config that name a bucket as the end "src" or "des".
func OsstransferEnd(end string, bucket *rig.Bucket, prefix string) string {
	return fmt.Sprintf(osstransferEnd, end, s3server.AccessKey, s3server.SecretKey, bucket.Endpoint(), bucket.Name, prefix)
}
