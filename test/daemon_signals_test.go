package test

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestDaemonStopsMidUploadAndKeepsItsProgress(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"small": "1", "large": rig.Random(1, 6*rig.MiB)}, "partSize=5MiB", "smallFileThreshold=5MiB")
	second := j.proxy.On(s3op.UploadPart).Part(2).Hold()
	j.launch()
	second.Await(1)
	first := j.proxy.On(s3op.UploadPart).Part(1)
	j.Eventually("the first part is stored", func() bool { sent := first.Requests(); return len(sent) > 0 && sent[0].Status == http.StatusOK })
	j.awaitBacklog(1)
	j.Stop().WantExit(0).WantCounts(rig.Counts{OK: 1}) // the held request is never answered
	second.Drop()

	j.start()
	j.bucket.WantTree(daemonPrefix, j.source)
	j.wantRequests(1, s3op.PutObject)
	if sent := len(first.Requests()); sent != 1 {
		t.Errorf("the first part was sent %d times", sent)
	}
}

func TestDaemonStopsWhateverHoldsItUp(t *testing.T) {
	t.Parallel()
	for name, holdUp := range map[string]func(*daemonJob){
		"an outage": func(j *daemonJob) { j.proxy.SetOutage(true) },
		"a pause":   func(j *daemonJob) { j.command("pause").WantExit(0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJob(t, nil).start()
			holdUp(j)
			j.source.Write(rig.Files{"f": "1"})
			waiter := j.agent.Start("status", "--wait")
			j.awaitStatus("the file is overdue", func(s daemonStatus) bool { return s.OldestSeconds > 0.3 })
			j.Stop().WantExit(0)
			waiter.Wait().WantExit(1)
		})
	}
}

func TestDaemonReloadsItsConfig(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"a": "1", "b.tmp": "2"})
	configure := func(destination, line string) string {
		return j.agent.WriteFile("agent.yaml", fmt.Sprintf(
			"jobs:\n  - name: files\n    source: %s\n    destination: %s\n    settle: 100ms\n    %s\n", j.source.Root, destination, line))
	}
	destination := j.bucket.URL(daemonPrefix)
	j.Process = j.agent.Start("sync", "--config", configure(destination, `excludes: ["*.tmp"]`))
	j.awaitIdle()

	for cause, spoil := range map[string]func(){
		"exclude":        func() { configure(destination, `exclude: ["*.tmp"]`) },
		"no-such-bucket": func() { configure("s3://no-such-bucket/x", "") },
	} {
		spoil()
		j.Signal(syscall.SIGHUP)
		j.AwaitOutput(cause)
		j.deliver(rig.Files{"a": "after " + cause})
	}
	j.wantLogged(2, "the old one keeps running")
	j.bucket.WantFiles(daemonPrefix, j.source.Files().Without("b.tmp"))

	j.command("pause").WantExit(0)
	configure(destination, "")
	j.Signal(syscall.SIGHUP)
	j.AwaitOutput("reloaded")
	if s := j.awaitBacklog(1); s.State != "paused" {
		t.Errorf("the job is %s after the reload, want it still paused", s.State)
	}
	j.command("resume").WantExit(0)
	j.awaitMirror()
	j.deliver(rig.Files{"c": "watched"})
	j.Stop().WantExit(0)
}

func TestDaemonReloadsItsCredentials(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil)
	j.useKey(s3server.AccessKey)
	j.start()
	j.useKey("rotated")
	j.signedBy("rotated").Do(rig.RewriteRequest(func(*http.Request) {}))
	j.Signal(syscall.SIGHUP)
	j.AwaitOutput("reloaded")
	j.proxy.ClearLog()
	j.deliver(rig.Files{"f": "1"})
	if old := j.signedBy(s3server.AccessKey).Requests(); len(old) > 0 {
		t.Errorf("the old key still signs: %+v", old)
	}
}
