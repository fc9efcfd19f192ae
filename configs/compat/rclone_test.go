package compat_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

const rcloneConf = `# made by rclone config
[Main Backup]
type = s3
provider = AWS
access_key_id = id
secret_access_key = hunter2#;
region = eu-west-1
location_constraint = eu-west-1
acl = private
storage_class = STANDARD_IA
server_side_encryption = aws:kms

[main_backup]
type = s3
provider = Other
env_auth = true
profile = work
endpoint = files.example.com:9000
force_path_style = false
acl = bucket-owner-full-control
role_arn = arn:aws:iam::123456789012:role/backup
chunk_size = 64M
versions = false

[r2]
type = s3
provider = Other
endpoint = http://127.0.0.1:9000
requester_pays = true

[b2]
type = s3
provider = Other
env_auth = true
endpoint = s3.us-west-004.backblazeb2.com

[1oss]
type = s3
provider = Alibaba
access_key_id = id
secret_access_key = hunter2
endpoint = oss-cn-hangzhou.aliyuncs.com

[own-key]
type = s3
sse_customer_key = hunter2

[typo]
type = s3
endpont = example.com

[secret]
type = crypt
remote = Main Backup:files
password = hunter2
`

func TestRcloneRemotesAreTranslatedOrNamed(t *testing.T) {
	dir := t.TempDir()
	text, err := convert(configs.Flags{File: write(t, filepath.Join(dir, "rclone.conf"), rcloneConf)}, "")
	if err != nil {
		t.Fatal(entry.Explain(err))
	}
	for _, phrase := range []string{
		"MAIN_BACKUP_SECRET_ACCESS_KEY to the value of secret_access_key under [Main Backup]",
		"Main Backup is named main-backup here",
		"main_backup is named main_backup-2 here",
		"each job that writes to main-backup needs storageClass: STANDARD_IA, serverSideEncryption: aws:kms",
		"own-key is left out: sse_customer_key has no translation",
		`typo is left out: endpont is not a setting; did you mean "endpoint"?`,
		`secret is left out: its type is "crypt"`,
	} {
		if !strings.Contains(text, phrase) || strings.Contains(text, "hunter2") {
			t.Errorf("want %q, and no secret, in:\n%s", phrase, text)
		}
	}

	for _, prefix := range []string{"MAIN_BACKUP", "_1OSS"} {
		t.Setenv(prefix+"_ACCESS_KEY_ID", "id")
		t.Setenv(prefix+"_SECRET_ACCESS_KEY", "key")
	}
	converted := write(t, filepath.Join(dir, "config.yaml"), text)
	for name, want := range map[string]s3.Remote{
		"main-backup": {Provider: "aws", Region: "eu-west-1", AccessKeyID: "id", SecretAccessKey: "key"},
		"main_backup-2": {
			Endpoint: "https://files.example.com:9000", Addressing: "virtual", Profile: "work",
			ACL: "bucket-owner-full-control", RoleARN: "arn:aws:iam::123456789012:role/backup",
		},
		"r2": {Provider: "generic", Endpoint: "http://127.0.0.1:9000", Anonymous: true, RequesterPays: true},
		"b2": {Provider: "b2", Endpoint: "https://s3.us-west-004.backblazeb2.com"},
		"1oss": {
			Provider: "oss", Region: "cn-hangzhou", Endpoint: "https://s3.oss-cn-hangzhou.aliyuncs.com",
			AccessKeyID: "id", SecretAccessKey: "key",
		},
	} {
		if got := load(t, configs.Flags{File: converted, Locations: []string{dir, name + "://files"}}).Jobs[0].To.Remote; got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}

func TestAnRcloneConfigThatCannotServeSaysWhy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rclone.conf")
	for text, refusal := range map[string]string{
		"# Encrypted rclone configuration File\n\nRCLONE_ENCRYPT_V0:\nAAAA": "rclone config show",
		"[photos]\ntype = google photos\n":                                  "has no S3 remote that can be translated: photos is left out",
		"[a]\ntype = s3\nhunter2\n":                                         "line 3",
	} {
		example{refusal: refusal}.check(t, "", configs.Flags{File: write(t, file, text)}, nil)
	}
	flags := configs.Flags{File: write(t, file, rcloneConf), Endpoint: "example.com"}
	example{refusal: "holds no job"}.check(t, "", flags, nil)
	_, err := configs.Load(flags)
	example{refusal: "agent config convert " + file}.check(t, "", flags, err)
}
