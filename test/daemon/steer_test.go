package daemon

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonPausesAndResumes(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "goes": "1"}).Start()
	j.Run("pause").WantExit(0).WantStdout("paused")
	j.Proxy.ClearLog()
	j.Source.Write(rig.Files{"d/new": "2"})
	j.Source.Remove("goes")
	waiter := j.Agent.Start("status", "--wait")
	j.AwaitStatus("both changes are overdue", func(s rig.Status) bool {
		return s.State == "paused" && s.Backlog == 2 && s.OldestSeconds > 0.5
	})
	j.WantRequests(0)
	if waiter.Exited() {
		t.Fatal("status --wait returned while changes were waiting")
	}
	j.Run("resume").WantExit(0)
	waiter.Wait().WantExit(0)
	j.WantMirrored()
}

func TestDaemonWaitCoversAllThatChangedBeforeIt(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	for round := range uint64(3) {
		j.Source.Write(rig.RandomFiles(round, 12, 10))
		j.Run("status", "--wait").WantExit(0)
		j.WantMirrored()
	}
}

func TestDaemonListsFailuresAndRetriesThem(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	refusal := j.Puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.Source.Write(rig.Files{"refused": "1", "fine": "2"})
	for range 10 { // each is one more try, so that the backoff comes to outlast the test
		j.Run("status", "--wait", "--failed").WantExit(3).WantStdout("refused", "AccessDenied")
	}
	refusal.Remove()
	j.Run("retry").WantExit(0).WantStdout("1 failed")
	j.AwaitMirrored()
	j.Run("status", "--wait").WantExit(0)
}

func TestDaemonCommandsWithoutAnAgent(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "1"})
	if s := j.Status(); s.State != "never_run" {
		t.Errorf("a new job is %q", s.State)
	}
	j.Start().Daemon.Kill() // which leaves the socket behind
	if s := j.Status(); s.State != "stopped" || s.Files != 1 || s.Backlog != 0 {
		t.Errorf("status is %+v, want it stopped with one file stored", s)
	}
	for _, command := range []string{"pause", "resume", "retry", "rescan", "status --wait"} {
		j.Run(strings.Fields(command)...).WantExit(1).WantStderr("no agent is running")
	}
}

func TestDaemonKeepsItsJobToItself(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	j.Sync().WantExit(1)
	j.Agent.Run(append([]string{"sync"}, j.Args()...)...).WantExit(1)
	j.Run("status", "--wait").WantExit(0)

	sockets := 0
	j.Must(filepath.Walk(j.Agent.State, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		if err == nil && info.Mode().Type() == fs.ModeSocket {
			sockets++
		}
		return err
	}))
	if sockets != 1 {
		t.Errorf("%d sockets in the state, want 1", sockets)
	}
}

func TestDaemonDoesNotSyncItsOwnState(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "1"})
	j.Agent.State = j.Source.Path("state")
	j.Start()
	j.Deliver(rig.Files{"g": "2"})
	j.Run("status", "--wait").WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "1", "g": "2"})
}

func TestDaemonLogsEscapeHostileNames(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"text", "json"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, rig.Files{"evil\nlevel=INFO msg=forged \x1b[2J\u009b\u202e\xff": "1"})
			// Some servers cannot list such a name, and then it fails before it is sent.
			j.Proxy.On(s3op.PutObject).Optional().Do(rig.Fail(403, "AccessDenied"))
			j.Daemon = j.Agent.Start(append([]string{"sync", "-v"}, j.Args("-D", "logFormat="+format)...)...)
			j.Daemon.AwaitOutput("ERROR")
			log := j.Daemon.Stop().WantExit(0).WantStderr("evil").Stderr
			for line := range strings.Lines(log) {
				whole := strings.HasPrefix(line, "time=")
				if format == "json" {
					whole = json.Valid([]byte(line))
				}
				escaped := utf8.ValidString(line) && !strings.ContainsAny(line, "\x1b\u009b\u202e")
				if !whole || !escaped {
					t.Errorf("a name got into the log unescaped: %q", line)
				}
			}
		})
	}
}
