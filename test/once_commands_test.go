package test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3op"
)

func TestOnceDryRunChangesNothingAnywhere(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"same": "1", "edited": "one", "gone": "g", "to-link": "f", "empty/": ""}, "-D", "deletes=mirror")
	j.want(rig.Counts{OK: 4}, "--dry-run")
	j.wantRequests(0, onceWrites...)
	if _, err := os.Stat(j.agent.State); err == nil {
		t.Fatal("the dry run made a state")
	}
	j.want(rig.Counts{OK: 4})

	j.source.Write(rig.Files{"edited": "two", "new": "in parts", "to-link.rclonelink": "t"})
	j.source.Remove("gone")
	state := rig.TreeAt(t, j.agent.State)
	before := state.Files()
	j.proxy.ClearLog()
	j.agent.Run(j.args("--dry-run", "-D", "smallFileThreshold=5B")...).WantExit(0).
		WantStdout("would send edited", "would send new", "would delete gone", "ok 3, skip 1", "would send 12 B")
	j.wantRequests(0, onceWrites...)
	onceEqual(t, "the change to the state", before.Diff(state.Files()), "")
	j.want(rig.Counts{OK: 3, Skip: 1, Deleted: 1})
}

func TestOnceRunsJobsAndDestinationsApart(t *testing.T) {
	t.Parallel()
	one, two, bucket := rig.NewTree(t, rig.Files{"a": "1"}), rig.NewTree(t, rig.Files{"b": "2"}), rig.NewBucket(t)
	slow, agent := rig.NewProxy(t, bucket), rig.NewAgent(t, nil)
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
	onceEqual(t, "the number of summaries", len(rig.Lines[rig.Summary](run.Wait().WantExit(0), "summary")), 3)
	bucket.WantTree("slow", one)

	onceEqual(t, "the job", agent.Sync("--config", config, "--job", "two").WantCounts(rig.Counts{Skip: 1}).Summary().Job, "two")
	agent.Sync("--config", config, "--job", "three").WantExit(1).WantStderr("three", "two")
	onceEqual(t, "the number of statuses", len(rig.Lines[struct{}](agent.Run("status", "--json"), "status")), 3)

	slow.SetOutage(true)
	one.Write(rig.Files{"a": "edited"})
	agent.Sync("--config", config).WantExit(1).WantStderr("one.1")
	bucket.WantTree("near", one)
}

func TestOnceStateBelongsToTheEndsAndNotToTheName(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "x"})
	j.want(rig.Counts{OK: 1}, "-D", "name=before")
	if result := j.want(rig.Counts{Skip: 1}, "-D", "name=after"); strings.Contains(result.Stdout, "adopted") {
		t.Fatal("the renamed job lost its state")
	}
	j.agent.Sync(j.source.Root, j.bucket.URL("elsewhere"), "-D", "name=after").WantCounts(rig.Counts{OK: 1})
}

func TestOnceFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"file": "", "variable": "", "flag": ""})
	j.agent.Target = nil
	config := j.agent.WriteFile("config.yaml", fmt.Sprintf("jobs:\n  - source: ${TREE}\n    destination: %s\n    includes: [file]\n", j.bucket.URL(oncePrefix)))
	j.agent.Setenv("TREE", j.source.Root).Setenv("SYNCAGENT_CONFIG", config).Setenv("AWS_ENDPOINT_URL", j.bucket.Endpoint())
	j.agent.Sync().WantExit(0)
	j.bucket.WantFiles(oncePrefix, rig.Files{"file": ""})
	j.agent.Setenv("SYNCAGENT_INCLUDES", "variable").Sync("-D", "includes=flag").WantExit(0)
	j.bucket.WantFiles(oncePrefix, rig.Files{"file": "", "flag": ""})
	j.agent.Sync().WantExit(0)
	j.wantMirrored()
}

func TestOnceRunsTheConfigThatInitWrites(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "x", ".snapshot/f": "old"})
	j.agent.Run("config", "init", "new.yaml").WantExit(0)
	j.agent.Run("config", "init", "new.yaml").WantExit(1).WantStderr("exists already")
	info, err := os.Stat(j.agent.Home + "/new.yaml")
	onceCheck(t, err)
	onceEqual(t, "the mode", info.Mode(), 0o600)
	j.agent.Sync("--config", "new.yaml", "-D", "source="+j.source.Root, "-D", "destination="+j.bucket.URL(oncePrefix)).WantExit(0)
	j.bucket.WantFiles(oncePrefix, rig.Files{"f": "x"})
}

func TestOnceStatusAndExplainTellWhereEachPathStands(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"synced": "123", "edited": "1", "gone": "1", "refused": "12", "young": "", "d/x.tmp": ""},
		"--exclude", "*.tmp", "-D", "ignoreModifiedTimeLessThanSeconds=3600")
	for _, name := range []string{"synced", "edited", "gone", "refused"} {
		j.date(name, onceLongAgo)
	}
	j.agent.Run("status", j.source.Root, j.bucket.URL(oncePrefix)).WantExit(0).WantStdout("never_run")
	j.proxy.On(s3op.PutObject).Key("p/refused").Do(rig.Fail(403, "AccessDenied"))
	j.want(rig.Counts{OK: 3, Fail: 1, ConditionNotMatch: 2})
	j.source.Remove("gone")
	j.source.Chmod("edited", 0o600)
	j.proxy.ClearLog()

	type status struct {
		State                         string
		Files, Bytes, Backlog, Failed int
	}
	result := j.agent.Run("status", "--json", "--failed", "--runs").WantExit(0)
	onceEqual(t, "the status", rig.Lines[status](result, "status")[0], status{State: "stopped", Files: 3, Bytes: 5, Backlog: 1, Failed: 1})
	onceEqual(t, "the failure", rig.Lines[onceFileLine](result, "failure")[0].Path, "refused")
	onceEqual(t, "the run", rig.Lines[rig.Counts](result, "run")[0], rig.Counts{OK: 3, Fail: 1, ConditionNotMatch: 2})

	for path, says := range map[string][]string{
		j.source.Path("synced"): {": synced: "}, "edited": {"waiting", "changed"}, "gone": {"orphan"}, "refused": {"failed", "AccessDenied"},
		"young": {"waiting", "ignoreModifiedTimeLessThanSeconds"}, "d/x.tmp": {"excluded", "*.tmp"}, "never": {"unknown"},
	} {
		j.agent.Run("explain", path).WantExit(0).WantStdout(says...)
	}
	j.agent.Run("explain", j.agent.Home).WantExit(1).WantStderr(j.source.Root)
	j.wantRequests(0)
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

var onceProgress = regexp.MustCompile(`1/2 files, 1.0 KiB/2.0 KiB, [\d.]+ \w+/s, \w+ left`)

func TestOnceShowsProgress(t *testing.T) {
	t.Parallel()
	halfway := func(t *testing.T) (*onceJob, *rig.Hold) {
		t.Parallel()
		j := newOnceJob(t, rig.RandomFiles(1, 2, rig.KiB))
		return j, j.proxy.On(s3op.PutObject).Key("p/d000/f0001").Hold()
	}
	t.Run("in plain lines", func(t *testing.T) {
		j, hold := halfway(t)
		run := j.agent.Start(j.args()...)
		run.Eventually("it tells its progress", func() bool { return onceProgress.MatchString(run.Stderr()) })
		hold.Release()
		result := run.Wait().WantExit(0).WantStdout("found 2, ok 2", "sent 2.0 KiB")
		if strings.ContainsAny(result.Stderr, "\x1b\r") || strings.Count(result.Stdout, "\n") != 1 {
			t.Fatal("the output is not plain lines on stderr and a summary on stdout")
		}
	})
	t.Run("on a terminal", func(t *testing.T) {
		j, hold := halfway(t)
		terminal, screen := onceTerminal(t)
		command := j.agent.Command(j.args()...)
		command.Stdout, command.Stderr = terminal, terminal
		run, err := child.Start(command)
		onceCheck(t, err)
		t.Cleanup(run.Kill)
		rig.Eventually(t, "it redraws its progress", func() bool {
			return onceProgress.MatchString(screen.String()) && strings.Contains(screen.String(), "\x1b[")
		})
		hold.Release()
		rig.Eventually(t, "it prints the summary", func() bool { return strings.Contains(screen.String(), "found 2, ok 2") })
		onceEqual(t, "the exit code", run.Wait().ExitCode(), 0)
	})
}

// onceTerminal returns a terminal of 80 columns, and what is written to it.
func onceTerminal(t *testing.T) (*os.File, *child.Output) {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	onceCheck(t, err)
	fd := int(master.Fd())
	onceCheck(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	onceCheck(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	onceCheck(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	onceCheck(t, err)
	t.Cleanup(func() { terminal.Close() })
	screen := &child.Output{}
	go func() {
		defer master.Close()
		_, _ = io.Copy(screen, master) // it ends with an error when the terminal is closed
	}()
	return terminal, screen
}
