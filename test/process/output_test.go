package process

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAStalledReaderHoldsUpNeitherFilesNorAStop(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	j.Flags = append(j.Flags, "-v")
	j.Start()
	j.Daemon.StallStdout()
	j.Daemon.StallStderr()
	j.Deliver(rig.Files{"a": "1"})
	j.Deliver(rig.Files{"b": "2"})
	j.Run("status", "--wait").WantExit(0)
	j.Daemon.ResumeOutput()
	j.Daemon.Eventually("the lines come after all", func() bool { return strings.Count(j.Daemon.Stdout(), `"status":"ok"`) == 2 })

	j.Daemon.StallStdout()
	j.Deliver(rig.Files{"c": "3"})
	j.Daemon.Stop().WantExit(0).WantStderr("lines of results were dropped")
	j.WantRestorable()
}

func TestAStalledReaderHoldsUpNoHook(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, "schedule=@every 24h")
	hook := j.Agent.WriteFile("snapshot", "echo from the hook >&2\necho \"$SNAPSHOT_SOURCE\"\n")
	j.Set(fmt.Sprintf(`snapshotCommand=["sh", %q]`, hook))
	j.Launch()
	j.AwaitStatus("the first run has ended", func(s rig.Status) bool { return s.State == "waiting" && s.Files == 1 })
	j.Daemon.StallStderr()
	j.Source.Write(rig.Files{"b": "2"})
	j.Run("rescan").WantExit(0)
	j.AwaitSource()

	j.Daemon.ResumeOutput()
	j.Daemon.Eventually("its lines come after all", func() bool { return strings.Count(j.Daemon.Stderr(), "from the hook\n") == 2 })
}

// startStalled begins a one-off run whose results nobody reads, and waits for its files.
func startStalled(t *testing.T, files rig.Files) *rig.Process {
	j := rig.NewJob(t, files)
	listing := j.Proxy.On(s3op.ListObjects).Hold()
	run := j.StartSync()
	listing.Await(1)
	run.StallStdout()
	listing.Release()
	run.Eventually("the run has ended", func() bool {
		status := j.Status()
		return status.Files == len(files) && status.State == "stopped"
	})
	j.WantRestorable()
	return run
}

func TestAOneOffRunKeepsItsResultsForAStalledReader(t *testing.T) {
	t.Parallel()
	run := startStalled(t, rig.RandomFiles(1, 60, 10))
	run.ResumeOutput()
	result := run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 60})
	rig.WantEqual(t, "the number of results", len(rig.Lines[rig.FileLine](result, "file")), 60)
}

func TestAOneOffRunThatIsStoppedSaysWhatWasNotRead(t *testing.T) {
	t.Parallel()
	startStalled(t, rig.Files{"a": "1", "b": "2"}).Stop().WantExit(130).WantStderr("3 lines of results were dropped")
}

func TestTheLogSumsUpFailuresAndTheResultsDoNot(t *testing.T) {
	t.Parallel()
	const count = 500
	files := rig.EmptyFiles("locked", count)
	j := rig.NewDaemonJob(t, files)
	j.Agent.Unprivileged()
	for name := range files {
		j.Source.Chmod(name, 0)
	}
	j.Launch()
	j.AwaitStatus("all have failed", func(s rig.Status) bool { return s.Failed == count })
	j.Run("status", "--wait").WantExit(3)
	result := j.Daemon.Stop().WantExit(0).WantStderr("permission denied", "agent status --failed")
	if lines := strings.Count(result.Stderr, "\n"); lines > 20 {
		t.Errorf("the log has %d lines", lines)
	}
	for name := range files {
		result.WantStdout(fmt.Sprintf(`"status":"fail","path":%q`, name))
	}
}

func TestTheAgentOutlivesTheReaderOfItsResults(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	j.Start()
	j.Daemon.CloseStdout()
	for round := 0; !strings.Contains(j.Daemon.Stderr(), syscall.EPIPE.Error()); round++ {
		j.Deliver(rig.Files{fmt.Sprint(round): "1"})
	}
	j.Deliver(rig.Files{"last": "2"})
}
