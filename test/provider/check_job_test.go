package provider

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestCheckTellsWhyAJobCannotRun(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)

	run := agent.Run("check", "--json", "missing", "s3://no-such-bucket").WantExit(1)
	wantFinding(t, run, "source", "fail", "is not there", "mount it")
	wantFinding(t, run, "destination", "fail", "NoSuchBucket", "create the bucket")

	run = agent.Run("check", "--json", "--provider", "tencent", bucket.URL("")).WantExit(1)
	wantFinding(t, run, "config", "fail", "use one of", "cos")
	agent.Run("check", "-D", "exclude=x", bucket.URL("")).WantExit(1).WantStderr("excludes")
	agent.Run("check").WantExit(2)
	agent.Run("check", "a", "b", "c").WantExit(2)

	proxy.On(s3op.PutObject).Do(rig.Fail(403, "AccessDenied"))
	run = agent.Run("check", "--json", bucket.URL("")).WantExit(1)
	wantFinding(t, run, "destination", "fail", "write to", "permission")
	if proxy.Count(s3op.DeleteObject, s3op.DeleteObjects) > 0 {
		t.Error("it cleaned up what it had never written")
	}

	const secret = "not-the-secret-key"
	run = agent.Setenv("AWS_SECRET_ACCESS_KEY", secret).Run("check", "--json", bucket.URL("")).WantExit(1)
	wantFinding(t, run, "destination", "fail", "secret key")
	if strings.Contains(run.Stdout+run.Stderr, secret) {
		t.Error("the secret was shown")
	}

	proxy.SetOutage(true)
	wantFinding(t, agent.Run("check", "--json", bucket.URL("")).WantExit(1), "destination", "fail", "cannot be reached")
}

func TestCheckGoesThroughEveryJobOfAConfig(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	locked := rig.NewTree(t, rig.Files{"a.txt": "a", "private/b.txt": "b"})
	locked.Chmod("private", 0)
	deep := rig.NewTree(t, rig.Files{strings.Repeat(strings.Repeat("d", 200)+"/", 6) + "f": "x"})
	empty := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket).Unprivileged()
	config := "jobs:\n"
	for name, source := range map[string]*rig.Tree{"locked": locked, "deep": deep, "empty": empty} {
		config += fmt.Sprintf("  - {name: %s, source: %q, destination: %q}\n", name, source.Root, bucket.URL(name))
	}

	run := agent.Run("check", "--json", "--config", agent.WriteFile("config.yaml", config)).WantExit(3)
	wantFinding(t, run, "source", "fail", "private/", "permission denied")
	wantFinding(t, run, "source", "fail", "the limit is 1024", "rename or exclude")
	wantFinding(t, run, "source", "warn", "no file to sync")
	if summaries := rig.Lines[struct{ Job string }](run, "summary"); len(summaries) != 3 {
		t.Errorf("summaries: %v", summaries)
	}
	wantNothingLeft(t, bucket)
}

func TestCheckOnlyReadsABucketThatIsTheSource(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.Put("p/a.txt", "hello")
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	parent := rig.NewTree(t, nil)

	run := agent.Run("check", "--json", bucket.URL("p"), parent.Path("new/restore")).WantExit(0)
	wantFinding(t, run, "source", "ok", "listed 1 file")
	wantFinding(t, run, "destination", "ok", "can be written")
	agent.Run("check", parent.Root).WantExit(0)
	if left, err := os.ReadDir(parent.Root); len(left) > 0 || err != nil || proxy.Count(s3op.PutObject) > 0 {
		t.Errorf("something was written: %v, %v", left, err)
	}

	parent.Chmod(".", 0o555)
	run = rig.NewAgent(t, nil).Unprivileged().Run("check", "--json", parent.Root).WantExit(1)
	wantFinding(t, run, "destination", "fail", "permission denied")
	proxy.On(s3op.GetObject, s3op.HeadObject).Do(rig.Fail(403, "AccessDenied"))
	wantFinding(t, agent.Run("check", "--json", bucket.URL("p"), "restore").WantExit(3), "source", "fail", "a.txt", "AccessDenied")
}
