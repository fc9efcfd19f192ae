package test

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonPausesAndResumes(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "goes": "1"}).start()
	j.command("pause").WantExit(0).WantStdout("paused")
	j.proxy.ClearLog()
	j.source.Write(rig.Files{"d/new": "2"})
	j.source.Remove("goes")
	waiter := j.agent.Start("status", "--wait")
	j.awaitStatus("both changes are overdue", func(s daemonStatus) bool { return s.State == "paused" && s.Backlog == 2 && s.OldestSeconds > 0.5 })
	j.wantRequests(0)
	if waiter.Exited() {
		t.Fatal("status --wait returned while changes were waiting")
	}
	j.command("resume").WantExit(0)
	waiter.Wait().WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestDaemonWaitCoversAllThatChangedBeforeIt(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	for round := range uint64(3) {
		j.source.Write(rig.RandomFiles(round, 12, 10))
		j.command("status", "--wait").WantExit(0)
		j.bucket.WantTree(daemonPrefix, j.source)
	}
}

func TestDaemonListsFailuresAndRetriesThem(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	refusal := j.puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.source.Write(rig.Files{"refused": "1", "fine": "2"})
	for range 10 { // each is a try, after which the agent would wait for longer than the test
		j.command("status", "--wait", "--failed").WantExit(3).WantStdout("refused", "AccessDenied")
	}
	refusal.Remove()
	j.command("retry").WantExit(0).WantStdout("1 failed")
	j.awaitMirror()
	j.command("status", "--wait").WantExit(0)
}

func TestDaemonCommandsWithoutAnAgent(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"f": "1"})
	if s := j.status(); s.State != "never_run" {
		t.Errorf("a new job is %q", s.State)
	}
	j.start().Kill() // which leaves the socket behind
	if s := j.status(); s.State != "stopped" || s.Files != 1 || s.Backlog != 0 {
		t.Errorf("status is %+v, want it stopped with one file stored", s)
	}
	for _, command := range []string{"pause", "resume", "retry", "rescan", "status --wait"} {
		j.command(strings.Fields(command)...).WantExit(1).WantStderr("no agent is running")
	}
}

func TestDaemonKeepsItsJobToItself(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	j.once().WantExit(1)
	j.agent.Run(append([]string{"sync"}, j.args()...)...).WantExit(1)
	j.command("status", "--wait").WantExit(0)

	sockets := 0
	j.must(filepath.Walk(j.agent.State, func(path string, info fs.FileInfo, err error) error {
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
	j := newDaemonJob(t, rig.Files{"f": "1"})
	j.agent.State = j.source.Path("state")
	j.start()
	j.deliver(rig.Files{"g": "2"})
	j.command("status", "--wait").WantExit(0)
	j.bucket.WantFiles(daemonPrefix, rig.Files{"f": "1", "g": "2"})
}

func TestDaemonLogsEscapeHostileNames(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"text", "json"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJob(t, rig.Files{"evil\nlevel=INFO msg=forged \x1b[2J\u009b\u202e\xff": "1"})
			j.proxy.On(s3op.PutObject).Do(rig.Fail(403, "AccessDenied"))
			j.Process = j.agent.Start(append([]string{"sync", "-v"}, j.args("logFormat="+format)...)...)
			j.AwaitOutput("AccessDenied")
			log := j.Stop().WantExit(0).WantStderr("evil").Stderr
			for line := range strings.Lines(log) {
				whole := format == "json" && json.Valid([]byte(line)) || format == "text" && strings.HasPrefix(line, "time=")
				if !whole || strings.ContainsAny(line, "\x1b\u009b\u202e") || line != strings.ToValidUTF8(line, "") {
					t.Errorf("a name got into the log unescaped: %q", line)
				}
			}
		})
	}
}
