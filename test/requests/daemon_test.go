package requests

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

// startDaemon returns when the daemon has caught up, with the proxy's log empty.
func (j *job) startDaemon(flags ...string) *rig.Process {
	j.t.Helper()
	daemon := j.agent.Start(append(j.args("sync", "-D", "settle=100ms"), flags...)...)
	j.bucket.AwaitTree("p", j.source)
	j.agent.Run("status", "--wait").WantExit(0)
	j.proxy.ClearLog()
	return daemon
}

func TestChangesUnderTheDaemon(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"edited": small, "renamed": medium})
	daemon := j.startDaemon()

	// Each file appears whole, so that no pause of this test lets the daemon send a part of it.
	staged := rig.NewTree(t, rig.Files{"edited": "edited", "new": "new"})
	for name := range staged.Files() {
		rig.Must(t, os.Rename(staged.Path(name), j.source.Path(name)))
	}
	j.source.Rename("renamed", "renamed.new")
	j.agent.Run("status", "--wait").WantExit(0)
	daemon.Stop().WantExit(0)

	j.wantRequests(transcript{
		"p/edited":      checked("PutObject if-match"),
		"p/new":         checked("PutObject if-none-match"),
		"p/renamed":     {"HeadObject"},
		"p/renamed.new": {"HeadObject (404)", "CopyObject from p/renamed source-if-match if-none-match"},
	})
}

func TestMirrorDeletionUnderTheDaemon(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stays": small, "goes": small})
	daemon := j.startDaemon("-D", "deletes=mirror", "-D", "deleteDelay=0")
	j.source.Remove("goes")
	j.agent.Run("status", "--wait").WantExit(0)
	daemon.Stop().WantExit(0)
	j.wantRequests(transcript{"p/goes": {"HeadObject", "DeleteObject"}, "p/Goes": {foldingProbe}})
}
