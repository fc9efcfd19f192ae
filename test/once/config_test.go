package once

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestAOneLetterRemoteIsUsedAndAMistypedOneFillsNoFolder(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "content"})
	config := j.Agent.WriteFile("config.yaml", "remotes: {m: {}}")
	j.Agent.Sync("--config", config, j.Source.Root, "m://"+j.Bucket.Name+"/p").WantExit(0)
	if got := j.Bucket.Get("p/file"); got != "content" {
		t.Errorf("the object holds %q", got)
	}
	for _, command := range [][]string{{"sync", "--once"}, {"check"}, {"verify"}} {
		for _, mistyped := range []string{"x://b/p", "backup@nas:/vol/p", "s3：//b/p"} {
			j.Agent.Run(append(command, j.Source.Root, mistyped)...).WantExit(1).WantStderr("remote", "put ./ in front")
		}
	}
	j.Agent.Run("list", "--output", "nas:list", j.Source.Root).WantExit(1).WantStderr("put ./ in front")
	j.Agent.Run("mount", "x://b/p", rig.Dir(t)).WantExit(1).WantStderr("put ./ in front")
	j.Agent.Run("mount", j.Bucket.URL("p"), "nas:/view").WantExit(2).WantStderr("put ./ in front")
}

// twoJobs is a config with the jobs "one" and "two".
func twoJobs(j *rig.Job, source1, destination1, source2, destination2 string) string {
	const text = "jobs:\n- {name: one, source: %q, destination: %q}\n- {name: two, source: %q, destination: %q}\n"
	return j.Agent.WriteFile("config.yaml", fmt.Sprintf(text, source1, destination1, source2, destination2))
}

func TestJobsThatWouldWriteTheSameKeysAreRefusedButCanBeAskedAbout(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"payroll.xlsx": "one's"})
	other := rig.NewTree(t, rig.Files{"notes": "two's"})
	config := twoJobs(j, j.Source.Root, j.Bucket.URL("p"), other.Root, j.Bucket.URL("p/"))
	j.Agent.Sync("--config", config).WantExit(0)

	other.Write(rig.Files{"payroll.xlsx": "two's, and newer"})
	for _, command := range [][]string{
		{"sync"}, {"sync", "--once"}, {"sync", "--dry-run"}, {"sync", "--once", "--job", "two"}, {"check"}, {"verify"},
	} {
		result := j.Agent.Run(append(command, "--config", config)...)
		result.WantExit(1).WantStderr(`"one"`, `"two"`, "payroll.xlsx", "a destination of its own")
	}
	if got := j.Bucket.Get("p/payroll.xlsx"); got != "one's" {
		t.Errorf("the object holds %q", got)
	}
	j.Agent.Run("status", "--config", config).WantExit(0).WantStdout("one: stopped", "two: stopped")
	j.Agent.Run("pause", "--config", config).WantExit(1).WantStderr("no agent is running")
}

func TestBucketSourcesMayShareADestinationUntilTheirNamesMeet(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{})
	j.Bucket.PutFiles("east/", rig.Files{"logs/a": "a"})
	j.Bucket.PutFiles("west/", rig.Files{"mail/b": "b"})
	config := twoJobs(j, j.Bucket.URL("east"), j.Bucket.URL("all"), j.Bucket.URL("west"), j.Bucket.URL("all"))
	j.Agent.Sync("--config", config).WantExit(0)

	j.Bucket.Put("west/logs/c", "c")
	j.Agent.Sync("--config", config).WantExit(1).WantStderr(`both sources have "logs/"`)
	config = twoJobs(j, j.Bucket.URL("east"), j.Bucket.URL("all"), j.Bucket.URL("west"), j.Bucket.URL("all/logs"))
	j.Agent.Sync("--config", config).WantExit(1).WantStderr(`add "/logs/" to the excludes of "one"`)
}

func TestAPipedListIsLeftForItsJobThoughTheDestinationIsShared(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "content"})
	listed := rig.NewTree(t, rig.Files{"listed": "content"})
	config := twoJobs(j, j.Source.Root, j.Bucket.URL("p"), "urls:/dev/stdin", j.Bucket.URL("p"))
	command := j.Agent.Command("sync", "--once", "--config", config)
	command.Stdin = strings.NewReader(listed.Path("listed") + "\tlisted\n")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := j.Bucket.Get("p/listed"); got != "content" {
		t.Errorf("the object holds %q", got)
	}
}
