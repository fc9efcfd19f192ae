package once

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3op"
)

func TestOnceDryRunChangesNothingAnywhere(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"same": "1", "edited": "one", "gone": "g", "to-link": "f", "empty/": ""}, "-D", "deletes=mirror")
	j.WantSync(rig.Counts{OK: 4}, "--dry-run")
	j.WantRequests(0, s3op.Writes...)
	if _, err := os.Stat(j.Agent.State); err == nil {
		t.Fatal("the dry run made a state")
	}
	j.WantSync(rig.Counts{OK: 4})

	j.Source.Write(rig.Files{"edited": "two", "new": "in parts", "to-link.rclonelink": "t"})
	j.Source.Remove("gone")
	state := rig.TreeAt(t, j.Agent.State)
	before := state.Files()
	j.Proxy.ClearLog()
	j.Agent.Run(j.OnceArgs("--dry-run", "-D", "smallFileThreshold=5B")...).WantExit(0).
		WantStdout("would replace edited", "would send new", "would delete gone", "would add 2 files, replace 1 and delete 2, sending 12 B")
	j.WantRequests(0, s3op.Writes...)
	rig.WantEqual(t, "the change to the state", before.Diff(state.Files()), "")
	j.WantSync(rig.Counts{OK: 3, Skip: 1, Deleted: 2})
}

func TestOnceRunsJobsAndDestinationsApart(t *testing.T) {
	t.Parallel()
	one := rig.NewTree(t, rig.Files{"a": "1"})
	two := rig.NewTree(t, rig.Files{"b": "2"})
	bucket := rig.NewBucket(t)
	slow := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, nil)
	config := agent.WriteFile("config.yaml", fmt.Sprintf(`
remotes:
  near: {endpoint: %q}
  slow: {endpoint: %q}
jobs:
  - {name: one, source: %q, destination: ["slow://%[5]s/slow", "near://%[5]s/near"]}
  - {name: two, source: %[4]q, destination: "near://%[5]s/two"}
`, bucket.Endpoint(), slow.Endpoint(), one.Root, two.Root, bucket.Name))
	hold := slow.On(s3op.PutObject).Hold()
	run := agent.Start("sync", "--once", "--json", "--config", config)
	hold.Await(1)
	bucket.AwaitTree("near", one)
	bucket.AwaitTree("two", two)
	hold.Release()
	rig.WantEqual(t, "the number of summaries", len(rig.Lines[rig.Summary](run.Wait().WantExit(0), "summary")), 3)
	bucket.WantTree("slow", one)

	rig.WantEqual(t, "the job", agent.Sync("--config", config, "--job", "two").WantCounts(rig.Counts{Skip: 1}).Summary().Job, "two")
	agent.Sync("--config", config, "--job", "three").WantExit(1).WantStderr("three", "two")
	rig.WantEqual(t, "the number of statuses", len(rig.Lines[struct{}](agent.Run("status", "--json"), "status")), 3)

	slow.SetOutage(true)
	one.Write(rig.Files{"a": "edited"})
	agent.Sync("--config", config).WantExit(1).WantStderr("one.1")
	bucket.WantTree("near", one)
}

func TestOnceStateBelongsToTheEndsAndNotToTheName(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x"})
	j.WantSync(rig.Counts{OK: 1}, "-D", "name=before")
	if result := j.WantSync(rig.Counts{Skip: 1}, "-D", "name=after"); strings.Contains(result.Stdout, "adopted") {
		t.Fatal("the renamed job lost its state")
	}
	j.Agent.Sync(j.Source.Root, j.Bucket.URL("elsewhere"), "-D", "name=after").WantCounts(rig.Counts{OK: 1})
}

func TestOnceFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "", "variable": "", "flag": ""})
	j.Agent.Target = nil
	config := j.Agent.WriteFile("config.yaml",
		fmt.Sprintf("jobs:\n  - source: ${TREE}\n    destination: %s\n    includes: [file]\n", j.Bucket.URL(rig.Prefix)))
	j.Agent.Setenv("TREE", j.Source.Root).Setenv("SYNCAGENT_CONFIG", config).Setenv("AWS_ENDPOINT_URL", j.Bucket.Endpoint())
	j.Agent.Sync().WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"file": ""})
	j.Agent.Setenv("SYNCAGENT_INCLUDES", "variable").Sync("-D", "includes=flag").WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"file": "", "flag": ""})
	j.Agent.Sync().WantExit(0)
	j.WantMirrored()
}

func TestOnceRunsTheConfigThatInitWrites(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "x", ".snapshot/f": "old"})
	j.Agent.Run("config", "init", "new.yaml").WantExit(0)
	j.Agent.Run("config", "init", "new.yaml").WantExit(1).WantStderr("exists already")
	info, err := os.Stat(j.Agent.Home + "/new.yaml")
	rig.Must(t, err)
	rig.WantEqual(t, "the mode", info.Mode(), 0o600)
	j.Agent.Sync("--config", "new.yaml", "-D", "source="+j.Source.Root, "-D", "destination="+j.Bucket.URL(rig.Prefix)).WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "x"})
}

func TestOnceStatusAndExplainTellWhereEachPathStands(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"synced": "123", "edited": "1", "gone": "1", "refused": "12", "young": "", "d/x.tmp": ""},
		"--exclude", "*.tmp", "-D", "ignoreModifiedTimeLessThanSeconds=3600")
	for _, name := range []string{"synced", "edited", "gone", "refused"} {
		j.Source.SetModTime(name, rig.LongAgo)
	}
	j.Agent.Run("status", j.Source.Root, j.Bucket.URL(rig.Prefix)).WantExit(0).WantStdout("never_run")
	j.Puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.WantSync(rig.Counts{OK: 3, Fail: 1, ConditionNotMatch: 2})
	j.Source.Remove("gone")
	j.Source.Chmod("edited", 0o600)
	j.Proxy.ClearLog()

	type status struct {
		State                         string
		Files, Bytes, Backlog, Failed int
	}
	result := j.Agent.Run("status", "--json", "--failed", "--runs").WantExit(0)
	rig.WantEqual(t, "the status", rig.Lines[status](result, "status")[0], status{
		State: "stopped", Files: 3, Bytes: 5, Backlog: 2, Failed: 1,
	})
	rig.WantEqual(t, "the failure", rig.Lines[rig.FileLine](result, "failure")[0].Path, "refused")
	rig.WantEqual(t, "the run", rig.Lines[rig.Counts](result, "run")[0], rig.Counts{OK: 3, Fail: 1, ConditionNotMatch: 2})

	for path, says := range map[string][]string{
		j.Source.Path("synced"): {": synced: "}, "edited": {"waiting", "changed"},
		"gone": {"orphan"}, "refused": {"failed", "AccessDenied"},
		"young": {"waiting", "ignoreModifiedTimeLessThanSeconds"}, "d/x.tmp": {"excluded", "*.tmp"}, "never": {"unknown"},
	} {
		j.Agent.Run("explain", path).WantExit(0).WantStdout(says...)
	}
	j.Agent.Run("explain", j.Agent.Home).WantExit(1).WantStderr(j.Source.Root)
	j.WantRequests(0)
}

func TestOnceHasAVersionAndCompletion(t *testing.T) {
	t.Parallel()
	agent := rig.NewAgent(t, nil)
	agent.State = ""
	agent.Run("--version").WantExit(0).WantStdout("agent version")
	agent.Run("completion", "bash").WantExit(0).WantStdout("complete ")
	agent.Run("__complete", "sync", "--provider", "").WantStdout("minio\n", "cos\n")
	agent.Run("__complete", "sync", "-D", "").WantStdout("excludes=\n")
}

var progressLine = regexp.MustCompile(`1/2 files, 1.0 KiB/2.0 KiB, [\d.]+ \w+/s, \w+ left`)

func TestOnceShowsProgress(t *testing.T) {
	t.Parallel()
	halfway := func(t *testing.T) (*rig.Job, *rig.Hold) {
		t.Parallel()
		j := rig.NewJob(t, rig.RandomFiles(1, 2, rig.KiB))
		return j, j.Puts("d000/f0001").Hold()
	}
	t.Run("in plain lines", func(t *testing.T) {
		j, hold := halfway(t)
		run := j.Agent.Start(j.OnceArgs()...)
		run.Eventually("it tells its progress", func() bool { return progressLine.MatchString(run.Stderr()) })
		hold.Release()
		result := run.Wait().WantExit(0).WantStdout("found 2, ok 2", "sent 2.0 KiB")
		if strings.ContainsAny(result.Stderr, "\x1b\r") || strings.Count(result.Stdout, "\n") != 1 {
			t.Fatal("the output is not plain lines on stderr and a summary on stdout")
		}
	})
	t.Run("on a terminal", func(t *testing.T) {
		j, hold := halfway(t)
		terminal := rig.NewTerminal(t)
		screen := terminal.Screen
		command := j.Agent.Command(j.OnceArgs()...)
		command.Stdout = terminal.Device
		command.Stderr = terminal.Device
		run, err := child.Start(command)
		rig.Must(t, err)
		t.Cleanup(run.Kill)
		rig.Eventually(t, "it redraws its progress", func() bool {
			return progressLine.MatchString(screen.String()) && strings.Contains(screen.String(), "\x1b[")
		})
		hold.Release()
		rig.Eventually(t, "it prints the summary", func() bool { return strings.Contains(screen.String(), "found 2, ok 2") })
		rig.WantEqual(t, "the exit code", run.Wait().ExitCode(), 0)
	})
}
