package plan

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

const partSize = 5 * rig.MiB

// wantAsPlanned makes a plan and then the run, and holds them against each other and against the proxy's log.
func wantAsPlanned(j *rig.Job, exit int) planLine {
	t := j.T
	t.Helper()
	plan := planOf(j, exit)
	wantNoWrites(j)
	run := j.Sync().WantExit(exit).Summary()

	rig.WantEqual(t, "the planned files", plan.Files, run.OK)
	rig.WantEqual(t, "the planned failures", plan.Fail, run.Fail)
	rig.WantEqual(t, "the planned deletions", plan.Deleted, run.Deleted)
	rig.WantEqual(t, "the planned bytes", plan.Bytes, run.Bytes)
	var bodies int64
	for _, request := range served(j, s3op.PutObject, s3op.UploadPart) {
		bodies += request.Size
	}
	rig.WantEqual(t, "the bytes at the proxy", bodies, plan.Bytes)

	for kind, ops := range map[string][]s3op.Op{
		"put":       {s3op.PutObject, s3op.PutCatalog},
		"part":      {s3op.UploadPart},
		"multipart": {s3op.CreateMultipartUpload, s3op.CompleteMultipartUpload},
		"copy":      {s3op.CopyObject, s3op.UploadPartCopy},
		"delete":    {s3op.DeleteObject, s3op.DeleteObjects, s3op.AbortMultipartUpload},
	} {
		rig.WantEqual(t, "the planned requests of the kind "+kind, plan.ByKind[kind], len(served(j, ops...)))
	}
	// Some reads depend on timing and on a random sample, so the smallest runs get a margin too.
	sent := len(served(j))
	repeated := j.Proxy.Count() - sent // each may have had a look of its own
	if margin := max(sent/100, 2) + repeated; plan.Requests < sent-margin || plan.Requests > sent+margin {
		t.Fatalf("the plan has %d requests (%v), and the run made %d", plan.Requests, plan.ByKind, sent)
	}
	return plan
}

// served leaves out the requests that had to be repeated, as some are while SeaweedFS makes room for a new bucket.
func served(j *rig.Job, ops ...s3op.Op) []rig.Request {
	return j.Proxy.On(ops...).Where(func(r rig.Request) bool { return r.Status != 0 && r.Status < http.StatusInternalServerError }).Requests()
}

func under(dir string, files rig.Files) rig.Files {
	moved := rig.Files{}
	for name, content := range files {
		moved[dir+name] = content
	}
	return moved
}

func TestThePlanIsWhatTheRunSends(t *testing.T) {
	t.Parallel()
	large := rig.Random(1, 2*partSize+1)
	j := rig.NewJob(t, under("old/", rig.RandomFiles(2, 120, 100)), "-D", "partSize=5MiB", "-D", "deletes=mirror", "-D", "maxDeletes=100%")
	j.Source.Write(under("stays/", rig.RandomFiles(3, 100, 100)))
	j.Source.Write(rig.Files{
		"edited": large, "moved": large[:partSize+1], "linked": large[:300*rig.KiB], "small": "one", "gone": "gone",
		"link.rclonelink": "small", "empty/": "", "é": "not ASCII", tooLong("a"): "fails", tooLong("b"): "fails",
	})
	j.Must(os.Link(j.Source.Path("linked"), j.Source.Path("stays/other name")))

	first := wantAsPlanned(j, 3)
	rig.WantEqual(t, "the failures", first.Fail, 2)
	rig.WantEqual(t, "the copies", first.ByKind["copy"], 1)

	j.Source.Rename("old", "renamed")
	j.Source.Rename("moved", "moved on")
	j.Source.Remove("gone")
	j.Source.Write(rig.Files{"edited": large[:partSize] + "edit" + large[partSize+4:], "small": "two", "new": "new"})
	second := wantAsPlanned(j, 3)
	rig.WantEqual(t, "what is replaced", second.Replaced, amount{Files: 2, Bytes: int64(len(large) + 3)})
	rig.WantEqual(t, "the new files", second.New.Files, 122)
	if second.Bytes >= second.Replaced.Bytes+second.New.Bytes-partSize {
		t.Errorf("%d bytes are sent, as if nothing were copied on the server", second.Bytes)
	}

	j.Source.Remove(tooLong("a"))
	j.Source.Remove(tooLong("b"))
	j.Source.Remove(tooLong("")[:200])
	j.Sync().WantExit(0)
	j.WantRestorable()
}

// A server that may ignore conditions gets a look before a write, and others at what it copies.
func TestThePlanCountsTheLooksOfAServerOfUnknownMake(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, under("old/", rig.RandomFiles(1, 10, 100)), "--provider", "generic", "-D", "partSize=5MiB")
	if rig.ServerKind() != s3server.SeaweedFS { // it gives a copy of these their ETag, which spares a look that no plan can foresee
		j.Source.Write(under("old/in parts/", rig.RandomFiles(3, 3, partSize+1)))
	}
	wantAsPlanned(j, 0)
	j.Source.Rename("old", "renamed")
	j.Source.Write(under("new/", rig.RandomFiles(2, 10, 100)))
	if looks := wantAsPlanned(j, 0).ByKind["head"]; looks < 30 {
		t.Errorf("only %d looks", looks)
	}
}

func TestThePlanLeavesOutThePartsThatHaveArrived(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"large": rig.Random(1, partSize+7)}, "-D", "partSize=5MiB")
	lastPart := j.Proxy.On(s3op.UploadPart).Part(2).Hold()
	run := j.StartSync()
	lastPart.Await(1)
	stored := j.Proxy.On(s3op.UploadPart).Where(func(r rig.Request) bool { return r.Status == http.StatusOK })
	run.Eventually("the first part is stored", func() bool { return len(stored.Requests()) == 1 })
	run.Kill()
	lastPart.Drop()

	runForget(j, "--dry-run").WantExit(0).WantStdout("1 unfinished upload")
	rig.WantEqual(t, "the bytes that are left", wantAsPlanned(j, 0).Bytes, 7)
}

func TestThePlanOfARestore(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 10, 100))
	j.Source.Write(rig.Files{"medium": rig.Random(2, 200*rig.KiB), "large": rig.Random(3, 9*rig.MiB)})
	j.WantSync(rig.Counts{OK: 12})
	j.Ends = []string{j.Ends[1], rig.Dir(t) + "/back"}

	plan := planOf(j, 0)
	if _, err := os.Stat(j.Ends[1]); err == nil {
		t.Fatal("the plan made the directory")
	}
	rig.WantEqual(t, "the planned bytes", plan.Bytes, j.WantSync(rig.Counts{OK: 12}).Summary().Bytes)
	rig.WantEqual(t, "the planned looks", plan.ByKind["head"]+plan.ByKind["get"], j.Proxy.Count(s3op.HeadObject, s3op.GetObject, s3op.ReadCatalog))
}

// Some servers cannot be trusted to take a header away in a copy, so the bytes are sent.
func TestThePlanKnowsWhenNewHeadersTakeAnUpload(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a.html": rig.Random(1, 300*rig.KiB)})
	configure := func(headers string) {
		j.Ends = []string{"--config", j.Agent.WriteFile("config.yaml",
			fmt.Sprintf("jobs: [{source: %q, destination: %q, headers: [%s]}]\n", j.Source.Root, j.Bucket.URL(rig.Prefix), headers))}
	}
	configure(`{pattern: "*.html", Cache-Control: no-cache}`)
	j.WantSync(rig.Counts{OK: 1})
	configure("")
	j.Source.Write(rig.Files{"new": "so that the catalog has news"})
	rig.WantEqual(t, "the files that are replaced", wantAsPlanned(j, 0).Replaced.Files, 1)
}

// A run looks at what it has written until the server has shown that it keeps such a header, and always if the text is odd.
func TestThePlanCountsTheLooksAtHeadersAndOddKeys(t *testing.T) {
	t.Parallel()
	files := rig.Files{}
	for i := range 10 {
		files[fmt.Sprint(i, ".html")] = "kept"
		files[fmt.Sprint(i, ".pdf")] = "odd text"
		files[fmt.Sprint(i, ".log")] = "tagged"
		if rig.ServerKind() != s3server.SeaweedFS { // it takes a backslash for a slash
			files[fmt.Sprint(i, `\odd key`)] = "listed"
		}
	}
	j := rig.NewJob(t, files, "--provider", "generic", "-D", "concurrency=1", "-D", "catalog=false")
	j.Ends = []string{"--config", j.Agent.WriteFile("config.yaml", fmt.Sprintf(`jobs: [{source: %q, destination: %q, headers: [
  {pattern: "*.html", Cache-Control: no-cache}, {pattern: "*.pdf", X-Amz-Meta-Odd_name: x}, {pattern: "*.log", tags: {kind: log}}]}]
`, j.Source.Root, j.Bucket.URL(rig.Prefix)))}
	wantAsPlanned(j, 0)

	j.Ends = []string{j.Bucket.URL(rig.Prefix), j.Bucket.URL("copy")}
	wantAsPlanned(j, 0)
}

func TestThePlanCountsTheBatchesOfAMirror(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.EmptyFiles("old", 300), "-D", "deletes=mirror", "-D", "maxDeletes=100%")
	j.Source.Write(rig.Files{"stays": "0", "old/100% odd": "deleted alone"})
	j.WantSync(rig.Counts{OK: 302})
	j.Source.Remove("old")
	rig.WantEqual(t, "the requests that delete", wantAsPlanned(j, 0).ByKind["delete"], 3)
}
