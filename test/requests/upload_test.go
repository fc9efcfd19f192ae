package requests

import (
	"net/http"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestFirstSync(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"d/small": small, "large": large, "link.rclonelink": "d/small", "empty/": ""})
	j.sync(rig.Counts{OK: 3})
	j.wantRequests(transcript{
		"p/*":               {probe},
		"p/d/small":         {"PutObject if-none-match"},
		"p/link.rclonelink": {"PutObject if-none-match"},
		"p/empty/":          {"PutObject"},
		"p/large": checked(
			"HeadObject (404)",
			"CreateMultipartUpload", "UploadPart 1", "UploadPart 2", "UploadPart 3",
			"CompleteMultipartUpload if-none-match",
		),
	})
}

func TestUnchangedRun(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"small": small, "large": large})
	j.sync(rig.Counts{Skip: 2})
	j.wantRequests(transcript{
		"p/*":     {probe},
		"p/small": {"HeadObject"},
		"p/large": {"HeadObject"},
	})
}

func TestNewFileInALaterRun(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"old": small})
	j.source.Write(rig.Files{"new": small})
	j.sync(rig.Counts{OK: 1, Skip: 1})
	j.wantRequests(transcript{
		"p/*":   {probe},
		"p/old": {"HeadObject"},
		"p/new": checked("PutObject if-none-match"),
	})
}

func TestEdit(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"small": small})
	j.source.Write(rig.Files{"small": "edited"})
	j.sync(rig.Counts{OK: 1})
	j.wantRequests(transcript{
		"p/*":     {probe},
		"p/small": checked("HeadObject", "PutObject if-match"),
	})
}

func TestEditInALargeFile(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"large": large})
	j.source.Write(rig.Files{"large": large[:partSize] + "edit" + large[partSize+4:]})
	j.sync(rig.Counts{OK: 1})
	j.wantRequests(transcript{
		"p/*": {probe},
		"p/large": checked(
			"HeadObject",
			"HeadObject", // at the same size it may only have been touched, and must then keep its headers
			"CreateMultipartUpload",
			"UploadPartCopy 1 from p/large bytes=0-5242879 source-if-match",
			"UploadPart 2",
			"UploadPartCopy 3 from p/large bytes=10485760-10485760 source-if-match",
			"CompleteMultipartUpload if-match",
		),
	})
}

func TestChmod(t *testing.T) {
	t.Parallel()
	files := rig.Files{"small": small, "medium": medium, "large": large}
	j := newSyncedJob(t, files)
	for name := range files {
		j.source.Chmod(name, 0o600)
	}
	j.sync(rig.Counts{OK: 3})
	want := transcript{
		"p/*":      {probe},
		"p/small":  {"HeadObject", "HeadObject", "PutObject if-match"},
		"p/medium": {"HeadObject", "HeadObject", "HeadObject", "CopyObject from p/medium source-if-match if-match"},
		"p/large":  {"HeadObject", "HeadObject", "HeadObject", "CopyObject from p/large source-if-match if-match"},
	}
	if !enforcesConditions() {
		want["p/medium"] = want["p/medium"][1:] // there, the look for its headers also stands for the condition
	}
	j.wantRequests(want)
}

func TestRename(t *testing.T) {
	t.Parallel()
	files := rig.Files{"small": small, "large": large}
	j := newSyncedJob(t, files)
	for name := range files {
		j.source.Rename(name, name+".new")
	}
	j.sync(rig.Counts{OK: 2})
	want := transcript{
		"p/*":         {probe},
		"p/small":     {"HeadObject", "HeadObject"},
		"p/small.new": {"HeadObject (404)", "CopyObject from p/small source-if-match if-none-match"},
		"p/large":     {"HeadObject", "HeadObject"},
		"p/large.new": {"HeadObject (404)", "HeadObject (404)", "CopyObject from p/large source-if-match if-none-match"},
	}
	if !enforcesConditions() {
		want["p/large"] = []string{"HeadObject", "HeadObject", "HeadObject"}
	}
	j.wantRequests(want)
}

// foldingProbe comes before a job's first deletion on a server that may take two spellings for one.
const foldingProbe = "HeadObject (404)"

func TestMirrorDeletion(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"stays": small, "goes": small})
	j.source.Remove("goes")
	j.sync(rig.Counts{Skip: 1, Deleted: 1}, "-D", "deletes=mirror")
	j.wantRequests(transcript{
		"p/*":     {probe},
		"p/stays": {"HeadObject"},
		"p/goes":  {"HeadObject", "HeadObject", "DeleteObject"},
		"p/Goes":  {foldingProbe},
	})
}

func TestAdoptionAfterALostState(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"small": small, "large": large})
	rig.Must(t, os.RemoveAll(j.agent.State))
	j.sync(rig.Counts{Skip: 2}, "-D", "catalog=false")
	j.wantRequests(transcript{
		"p/*":     {probe, "ListObjects"},
		"p/small": {"HeadObject"},
		"p/large": {"HeadObject"},
	})
}

func TestTakingUpACatalogAfterALostState(t *testing.T) {
	t.Parallel()
	j := newSyncedJob(t, rig.Files{"small": small, "large": large})
	rig.Must(t, os.RemoveAll(j.agent.State))
	j.sync(rig.Counts{Skip: 2})
	j.wantRequests(transcript{"p/*": {probe, "ListObjects"}})
}

func TestResumeAfterAKill(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"large": large})
	secondPart := j.proxy.On(s3op.UploadPart).Part(2).Hold()
	run := j.agent.Start(j.args("sync", "--once")...)
	secondPart.Await(1)
	stored := j.proxy.On(s3op.UploadPart).Where(func(r rig.Request) bool { return r.Status == http.StatusOK })
	run.Eventually("the other parts are stored", func() bool { return len(stored.Requests()) == 2 })
	run.Kill()
	secondPart.Drop()

	j.sync(rig.Counts{OK: 1})
	j.wantRequests(transcript{
		"p/*":     {probe},
		"p/large": checked("HeadObject (404)", "ListParts", "UploadPart 2", "CompleteMultipartUpload if-none-match"),
	})
}
