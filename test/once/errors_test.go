package once

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// wantOneMessage requires exit code 1 and one line that has the texts.
func wantOneMessage(t *testing.T, result rig.Result, texts ...string) {
	t.Helper()
	rig.WantEqual(t, "the number of lines", strings.Count(result.WantExit(1).WantStderr(texts...).Stderr, "\n"), 1)
}

func TestOnceRefusesBadInputWithOneMessage(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x"})
	source := j.Source.Root
	dest := j.Bucket.URL(rig.Prefix)
	const rightKey = "accessKeyId=" + s3server.AccessKey
	host := strings.TrimPrefix(j.Proxy.Endpoint(), "http://")
	for name, test := range map[string]struct{ args, says []string }{
		"no source":        {[]string{source + "/missing", dest}, []string{source + "/missing"}},
		"source is a file": {[]string{source + "/f", dest}, []string{source + "/f", "directory"}},
		"empty source":     {[]string{"", dest}, []string{"source"}},
		"no bucket":        {[]string{source, "s3://no-such-bucket/p"}, []string{"no-such-bucket", "create the bucket"}},
		"unknown remote":   {[]string{source, "nas://b/p"}, []string{`"nas"`, "remotes"}},
		"wrong secret":     {[]string{source, dest, "-D", rightKey, "-D", "secretAccessKey=wrong"}, []string{"secret key"}},
		"wrong key": {
			[]string{source, dest, "-D", "accessKeyId=wrong", "-D", "secretAccessKey=wrong"}, []string{"access key"},
		},
		"unknown setting":  {[]string{source, dest, "-D", "excluds=x"}, []string{"excluds", `"excludes"`}},
		"unknown provider": {[]string{source, dest, "--provider", "mino"}, []string{"mino", "minio"}},
		"bad pattern":      {[]string{source, dest, "--exclude", "a["}, []string{"a["}},
		"no excludeFrom":   {[]string{source, dest, "-D", "excludeFrom=missing"}, []string{"excludeFrom", "missing"}},
		"no TLS there":     {[]string{source, dest, "--endpoint", host}, []string{"http://"}},
		"state is a file":  {[]string{source, dest, "--state", source + "/f"}, []string{"state", "--state"}},
	} {
		t.Run(name, func(t *testing.T) { wantOneMessage(t, rig.NewAgent(t, j.Proxy).Sync(test.args...), test.says...) })
	}
	j.Agent.Setenv("AWS_ACCESS_KEY_ID", "").Setenv("AWS_SECRET_ACCESS_KEY", "")
	wantOneMessage(t, j.Agent.Sync(source, dest), "AWS_ACCESS_KEY_ID")
	j.WantRequests(0, s3op.Writes...)
}

func TestOnceCannotRunWithADeadEndpoint(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x"})
	j.Proxy.SetOutage(true)
	wantOneMessage(t, j.Sync(), j.Proxy.Endpoint(), "cannot be reached")
}

func TestOnceStopsAtOnceForASettingThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 3, 1), "-D", "storageClass=TPYO")
	j.Proxy.On(s3op.PutObject).Do(rig.Fail(http.StatusBadRequest, "InvalidStorageClass"))
	j.Sync().WantExit(1).WantStderr("storageClass")
}

func TestOnceExitsWith2ForUsage(t *testing.T) {
	t.Parallel()
	agent := rig.NewAgent(t, nil)
	for _, args := range [][]string{
		{"sync", "--once"}, {"sync", "--once", "only-source"}, {"sync", "--onec"}, {"snyc"}, {"explain"},
	} {
		rig.WantEqual(t, "stdout", agent.Run(args...).WantExit(2).WantStderr("--help").Stdout, "")
	}
	agent.Run("sync", "--delete").WantExit(2).WantStderr("-D deletes=")
}

func TestOnceRefusesAJobThatIsRunning(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x"})
	hold := j.Puts("f").Hold()
	first := j.StartSync()
	hold.Await(1)
	wantOneMessage(t, j.Sync("-D", "name=another"), "another agent")
	j.Agent.Run("status").WantExit(0).WantStdout("inprogress", "f")
	hold.Release()
	first.Wait().WantExit(0)
}

func TestOnceNamesADamagedStateAndItsCure(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x"})
	j.WantSync(rig.Counts{OK: 1})
	files, err := filepath.Glob(j.Agent.State + "/*/state.db")
	rig.Must(t, err)
	sound, err := os.ReadFile(files[0])
	rig.Must(t, err)
	for _, damaged := range []string{rig.Random(1, len(sound)), string(sound[:len(sound)/2])} {
		rig.Must(t, os.WriteFile(files[0], []byte(damaged), 0o600))
		wantOneMessage(t, j.Sync(), "damaged", filepath.Dir(files[0]), "move")
		wantOneMessage(t, j.Agent.Run("status"), "damaged")
	}
	j.LoseState()
	j.WantSync(rig.Counts{Skip: 1})
}

func TestOnceNamesAFullStateAndLosesNothing(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "one"})
	rig.Tmpfs(t, j.Agent.State, 2*rig.MiB)
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"f": "two"})
	filler := filepath.Join(j.Agent.State, "filler")
	fill := func() {
		if os.WriteFile(filler, make([]byte, 2*rig.MiB), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
	}
	fill()
	wantOneMessage(t, j.Sync(), "no room", "free some space")
	rig.Must(t, os.Remove(filler))

	hold := j.Proxy.On(s3op.PutObject).Hold()
	run := j.StartSync()
	hold.Await(1)
	fill()
	hold.Release()
	wantOneMessage(t, run.Wait().WantCounts(rig.Counts{Pending: 1}), "no room")
	rig.Must(t, os.Remove(filler))
	j.Sync().WantExit(0)
	j.WantMirrored()
}

func TestOnceKeepsSecretsSecret(t *testing.T) {
	t.Parallel()
	const token, password = "session-token-0123456789", "password-0123456789"
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"f": "x", "refused": "y"}, "-v")
	j.Agent.Setenv("AWS_SESSION_TOKEN", token)
	j.Puts("refused").Do(func(*rig.Exchange) *rig.Reply {
		// S3 quotes the request, token included, when it refuses a signature.
		body := "<Error><Code>AccessDenied</Code><CanonicalRequest>" + token + "</CanonicalRequest></Error>"
		return &rig.Reply{Status: http.StatusForbidden, Body: []byte(body)}
	})
	var seen strings.Builder
	for _, result := range []rig.Result{
		j.WantSync(rig.Counts{OK: 1, Fail: 1}),
		j.Agent.Run("status", "--failed", "--runs", "--json"),
		j.Agent.Run("explain", "refused"),
		j.Sync("--endpoint", strings.Replace(j.Proxy.Endpoint(), "://", "://user:"+password+"@", 1)).WantExit(1),
		j.Sync("-D", "proxy=user:"+password+"@").WantExit(1),
		j.Agent.Sync(j.Source.Root, "s3://user:"+password+"@bucket/p").WantExit(1),
		j.Agent.Sync("--config", j.Agent.WriteFile("a.yaml", "remotes:\n  r:\n    secretAccessKey:"+password+"\n")).WantExit(1),
		j.Agent.Sync("--config", j.Agent.WriteFile("b.yaml", "remotes:\n  r: {secretAccessKey:"+password+"}\n")).WantExit(1),
		j.Sync("-D", "secretAccessKey:"+password).WantExit(1),
	} {
		seen.WriteString(result.Stdout + result.Stderr)
	}
	rig.Must(t, filepath.Walk(j.Agent.State, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
	for _, content := range rig.TreeAt(t, j.Agent.State).Files() {
		seen.WriteString(content)
	}
	for _, secret := range []string{s3server.SecretKey, token, password} {
		if strings.Contains(seen.String(), secret) {
			t.Errorf("%s is in the output or the state", secret)
		}
	}
}
