package daemon

import (
	"fmt"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestDaemonStopsMidUploadAndKeepsItsProgress(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"small": "1", "large": rig.Random(1, 6*rig.MiB)}, "partSize=5MiB", "smallFileThreshold=5MiB")
	second := j.Proxy.On(s3op.UploadPart).Part(2).Hold()
	j.Launch()
	second.Await(1)
	first := j.Proxy.On(s3op.UploadPart).Part(1)
	awaitStored(j, first)
	j.AwaitBacklog(1)
	j.Daemon.Stop().WantExit(0).WantCounts(rig.Counts{OK: 1}) // the held request is never answered
	second.Drop()

	j.Start()
	j.WantMirrored()
	j.WantRequests(1, s3op.PutObject)
	if sent := len(first.Requests()); sent != 1 {
		t.Errorf("the first part was sent %d times", sent)
	}
}

func TestDaemonStopsWhateverHoldsItUp(t *testing.T) {
	t.Parallel()
	for name, holdUp := range map[string]func(*rig.Job){
		"an outage": func(j *rig.Job) { j.Proxy.SetOutage(true) },
		"a pause":   func(j *rig.Job) { j.Run("pause").WantExit(0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, nil).Start()
			holdUp(j)
			j.Source.Write(rig.Files{"f": "1"})
			waiter := j.Agent.Start("status", "--wait")
			j.AwaitStatus("the file is overdue", func(s rig.Status) bool { return s.OldestSeconds > 0.3 })
			j.Daemon.Stop().WantExit(0)
			waiter.Wait().WantExit(1)
		})
	}
}

func TestDaemonReloadsItsConfig(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1", "b.tmp": "2"})
	configure := func(destination, line string) string {
		return j.Agent.WriteFile("agent.yaml", fmt.Sprintf(
			"jobs:\n  - name: files\n    source: %s\n    destination: %s\n    settle: 100ms\n    %s\n",
			j.Source.Root, destination, line))
	}
	destination := j.Bucket.URL(rig.Prefix)
	j.Daemon = j.Agent.Start("sync", "--config", configure(destination, `excludes: ["*.tmp"]`))
	j.AwaitIdle()

	for cause, spoil := range map[string]func(){
		"exclude":        func() { configure(destination, `exclude: ["*.tmp"]`) },
		"no-such-bucket": func() { configure("s3://no-such-bucket/x", "") },
	} {
		spoil()
		j.Daemon.Signal(syscall.SIGHUP)
		j.Daemon.AwaitOutput(cause)
		j.Deliver(rig.Files{"a": "after " + cause})
	}
	j.WantLogged(2, "the old one keeps running")
	j.Bucket.WantFiles(rig.Prefix, j.Source.Files().Without("b.tmp"))

	j.Run("pause").WantExit(0)
	configure(destination, "")
	j.Daemon.Signal(syscall.SIGHUP)
	j.Daemon.AwaitOutput("reloaded")
	if s := j.AwaitBacklog(1); s.State != "paused" {
		t.Errorf("the job is %s after the reload, want it still paused", s.State)
	}
	j.Run("resume").WantExit(0)
	j.AwaitMirrored()
	j.Deliver(rig.Files{"c": "watched"})
	j.Daemon.Stop().WantExit(0)
}

func TestDaemonReloadsItsCredentials(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	j.Agent.UseKey(s3server.AccessKey)
	j.Start()
	j.Agent.UseKey("rotated")
	j.Proxy.On().SignedBy("rotated").Do(rig.Resign())
	j.Daemon.Signal(syscall.SIGHUP)
	j.Daemon.AwaitOutput("reloaded")
	j.Proxy.ClearLog()
	j.Deliver(rig.Files{"f": "1"})
	if old := j.Proxy.On().SignedBy(s3server.AccessKey).Requests(); len(old) > 0 {
		t.Errorf("the old key still signs: %+v", old)
	}
}
