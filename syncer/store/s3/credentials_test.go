package s3

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

func TestFaultyCredentialsAreNamedAndNotRepeated(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo SecretAccessKey=hunter2\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	for remote, cause := range map[Remote]string{
		{}: "credential_process did not print",
		{AccessKeyID: "id", SecretAccessKey: "hunter2\r"}: "Windows line ends",
	} {
		opts := mockOptions(remote, "")
		opts.Remote = remote
		b, err := Open(t.Context(), opts)
		must(t, err)
		err = b.Check(t.Context())
		wantError(t, err, cause)
		if strings.Contains(entry.Explain(err), "hunter2") {
			t.Errorf("the secret is in %q", entry.Explain(err))
		}
	}
}

func TestTheAWSSettingsChooseAmazonsEndpoint(t *testing.T) {
	t.Setenv("AWS_USE_FIPS_ENDPOINT", "true")
	t.Setenv("AWS_USE_DUALSTACK_ENDPOINT", "true")
	opts := mockOptions(Remote{Region: "us-east-2"}, "")
	b, err := Open(t.Context(), opts)
	must(t, err)
	if host := b.route.Load().base.Host; host != "bucket.s3-fips.dualstack.us-east-2.amazonaws.com" {
		t.Errorf("requests go to %s", host)
	}
	opts.Bucket = "bucket--use2-az1--x-s3"
	_, err = Open(t.Context(), opts)
	wantError(t, err, "directory buckets", "general purpose")
}
