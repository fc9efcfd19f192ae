package prune

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestKeptMomentsComeBackAndTheRestIsGone(t *testing.T) {
	t.Parallel()
	const odd = "docs/a b&<c>+%é"
	j := newJob(t, rig.Files{"stays": "1", "mode": "2", "deleted": "3", odd: "4"}, mirror)
	var moments []rig.Moment
	for i, change := range []func(){
		func() {},
		func() { j.Source.Chmod("mode", 0o600); j.Source.Remove("deleted") },
		func() { j.Source.Write(rig.Files{odd: "5"}); j.Source.Rename("stays", "moved") },
		func() { j.Source.Chmod("mode", 0o640) },
	} {
		change()
		j.Source.Write(rig.Files{"f": fmt.Sprint("edit ", i)})
		moments = append(moments, j.StoreMoment())
	}
	// A key's versions are spread over pages.
	j.Proxy.On(s3op.ListObjectVersions).Do(rig.RewriteRequest(func(r *http.Request) { r.URL.RawQuery += "&max-keys=3" }))

	result := pruneThroughProxy(j, "last=2").WantExit(0)
	rig.WantEqual(t, "the kept moments", len(result.KeptMoments()), 2)
	wantMoments(j, moments[2:]...)
	j.WantRestorable()
	wantVersions(j, "f", 2)
	wantVersions(j, odd, 1)
	wantVersions(j, "stays", 0)
	rig.WantEqual(t, "what is left of the deleted file", len(j.Bucket.AllVersions(rig.Key("deleted"))), 0)
	j.Restore("", "--at", moments[1].At()).Run.WantExit(3).WantStderr("have been pruned")

	before := j.Bucket.AllVersions("")
	rig.WantEqual(t, "the kinds that a second prune removes", len(summaryOf(t, j.Prune("last=2").WantExit(0)).Counts), 0)
	wantUnchanged(j, before)
}

func TestSegmentsReallyGoAndTheJobGoesOn(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	storeCompactingEdits(j)
	j.Proxy.ClearLog()
	rig.NewAgent(t, j.Proxy).Run("prune", "--yes", "--keep", "hourly=1", j.Bucket.URL(rig.Prefix)).WantExit(0).
		WantStdout("keep 1 of 4 moments", "hourly, latest", "Removed 3 old versions and 3 catalog objects, which freed")
	j.WantRequests(2, s3op.DeleteObjects)
	j.WantRequests(0, s3op.DeleteObject)
	left := slices.DeleteFunc(j.Bucket.AllVersions(catalogs), func(line string) bool { return strings.Contains(line, "/ ") })
	rig.WantEqual(t, "the catalog's versions, with the record", len(left), 2)

	storeEdits(j, 1)
	wantSoundAudit(j)
	j.Prune("last=1").WantExit(0)
	rig.WantEqual(t, "the records after a second prune", len(j.Bucket.AllVersions(catalogs+"pruned-")), 1)
	j.WantRestorable()
}

func wantSoundAudit(j *rig.Job) {
	j.T.Helper()
	if audit := j.Sync("--set=auditInterval=1ms").WantExit(0); strings.Contains(audit.Stderr, "catalog") || strings.Contains(audit.Stderr, "missing") {
		j.T.Fatalf("the audit finds fault: %s", audit.Stderr)
	}
}

func TestAMassChangeKeepsTheMomentBeforeIt(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"g": "1"}, "--set=acceptSource=true")
	before := storeEdits(j, 2)[1]
	j.Source.Remove("f")
	j.Source.Remove("g")
	thinned := j.StoreMoment()
	j.Run("confirm-deletes").WantExit(0)
	j.Source.Write(rig.RandomFiles(2, 10, 10)) // this head takes in the one that told of the change
	storeEdits(j, 1)

	for range 2 {
		result := j.Prune("last=1", "--deleted").WantExit(0).WantStdout("before a mass change")
		wantMoments(j, before)
		restored := j.Restore("", "--at", thinned.At()).WantExact(before.Tree.Root)
		printed := regexp.MustCompile(`as it was at (\S+)`).FindStringSubmatch(restored.Run.Stderr)
		rig.WantEqual(t, "the printed moment", printed[1], result.KeptMoments()[0])
		wantVersions(j, "f", 2)
		rig.WantEqual(t, "the segments", len(segments(j)), 3)
	}
	j.WantRestorable()
}

func TestAMassOverwriteKeepsTheMomentBeforeIt(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 101, 10)
	j := newJob(t, files)
	for name := range files {
		j.Source.SetModTime(name, time.Now().AddDate(0, -1, 0))
	}
	before := j.StoreMoment()
	j.Source.Write(rig.RandomFiles(2, len(files), 10))
	j.Sync().WantExit(3)

	j.Prune("last=1").WantExit(0).WantStdout("before a mass change")
	wantMoments(j, before)
}

func TestUnknownVersionsStay(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil, "--set=overwrite=always")
	j.Bucket.Put(rig.Key("f"), "from before the job")
	j.Bucket.Put(rig.Key("foreign"), "first")
	j.Bucket.Put(rig.Key("foreign"), "second")
	j.Bucket.Delete(rig.Key("foreign"))
	storeEdits(j, 2)
	j.Source.Remove("f")
	j.Source.Write(rig.Files{"other": "1"})
	j.StoreMoment()

	result := j.Prune("last=1", "--deleted").WantExit(0)
	rig.WantEqual(t, "the unknown versions", planOf(t, result).Unknown, 3)
	rig.WantEqual(t, "the old versions that go", summaryOf(t, result).Counts["old_version"], 1)
	rig.WantEqual(t, "the foreign key's versions and marker", len(j.Bucket.AllVersions(rig.Key("foreign"))), 3)
	rig.WantEqual(t, "the object that hides an unknown one", j.Bucket.Get(rig.Key("f")), "edit 1")
	j.WantRestorable()
}

func TestAnObjectFromBeforeVersioningIsKeptWhileItIsNeeded(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"deleted": "unversioned"}, mirror)
	storeEdits(j, 1)
	j.Source.Write(rig.Files{"other": "1"})
	first := j.StoreMoment()
	j.Bucket.KeepVersions()
	j.Source.Write(rig.Files{"f": "versioned"})
	j.Source.Remove("deleted")
	j.StoreMoment() // with a second head for the deletion

	j.Prune("last=3").WantExit(0)
	wantMoments(j, first)
	j.WantRestorable()
	j.Prune("last=1").WantExit(0)
	rig.WantEqual(t, "what is left of the deleted file", len(j.Bucket.AllVersions(rig.Key("deleted"))), 0)
	wantVersions(j, "f", 1)
	j.WantRestorable()
}

func TestJobsAboveAndBelowCount(t *testing.T) {
	t.Parallel()
	outer := newJob(t, rig.Files{"inner/f": "edit 0", "docs/g": "1"})
	outer.StoreMoment()
	inner := rig.NewJobOn(t, outer.Bucket, nil, "--set=overwrite=always")
	inner.Ends[1] += "inner/"
	storeEdits(inner, 3)

	// The first version is the outer job's, whether or not the inner one has adopted it.
	rig.Prune(t, outer.Bucket, inner.Ends[1], "last=1").WantExit(0)
	wantVersions(outer, "inner/f", 2)
	inner.Source.Write(rig.Files{"f": "the last edit"})
	inner.StoreMoment()
	outer.Prune("last=1").WantExit(0)
	wantVersions(outer, "inner/f", 2)
	rig.WantEqual(t, "the inner file", outer.Bucket.Get(rig.Key("inner/f")), "the last edit")

	rig.Prune(t, outer.Bucket, outer.Bucket.URL(rig.Key("docs")), "last=1").WantExit(1).WantStderr("only a folder of a job", "/p/")
}

func TestJobsSideBySide(t *testing.T) {
	t.Parallel()
	pair := func(t *testing.T) (quiet, busy *rig.Job, at string) {
		t.Parallel()
		quiet = newJob(t, nil)
		busy = rig.NewJobOn(t, quiet.Bucket, nil)
		quiet.Ends[1] += "quiet/"
		busy.Ends[1] += "busy/"
		storeEdits(busy, 2)
		at = storeEdits(quiet, 1)[0].At()
		busy.Source.Write(rig.Files{"f": "later"})
		busy.StoreMoment()
		return quiet, busy, at
	}
	t.Run("a moment of one is kept in both", func(t *testing.T) {
		quiet, _, at := pair(t)
		quiet.Prune("last=1").WantExit(0)
		wantVersions(quiet, "busy/f", 2)
		quiet.Restore("", "--at", at).WantFiles(0, rig.Files{"quiet/f": "edit 0", "busy/f": "edit 1"})
	})
	t.Run("one that was pruned alone is missed", func(t *testing.T) {
		quiet, busy, at := pair(t)
		rig.Prune(t, busy.Bucket, busy.Ends[1], "last=1").WantExit(0)
		quiet.Restore("", "--at", at).WantFiles(3, rig.Files{"quiet/f": "edit 0"}).Run.WantStdout("have been pruned")
		share := rig.NewTree(t, rig.Files{"busy/f": "later"})
		rig.NewAgent(t, quiet.Bucket).Run("restore", "--exact", "--yes", "--at", at, quiet.Bucket.URL(rig.Prefix), share.Root).
			WantStderr("have been pruned")
		share.WantFiles(rig.Files{"busy/f": "later"})
	})
}

func TestALiveAgentKeepsItsChain(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewVersionedBucket(t), rig.Files{"f": "0"}).Start()
	store := func(files rig.Files) {
		j.Source.Write(files)
		j.Run("status", "--wait").WantExit(0)
	}
	store(rig.Files{"f": "1"})
	store(rig.RandomFiles(1, 8, 10))
	store(rig.Files{"f": "2"})
	rig.WantEqual(t, "whether old versions go", summaryOf(t, j.Prune("last=1").WantExit(0)).Counts["old_version"] >= 2, true)
	store(rig.Files{"f": "3"})
	j.WantRestorable()
	j.Daemon.Stop().WantExit(0)
	wantSoundAudit(j)
}

func TestAWriterThatWasTakenUpKeepsItsChain(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stays": "1"}, "--set=jobId=shared")
	storeEdits(j, 2)
	first := j.Agent
	j.Agent = rig.NewAgent(t, j.Proxy)
	j.Source.Write(rig.Files{"second machine": "1"})
	j.StoreMoment()
	j.Prune("last=1").WantExit(0)
	j.Agent = first
	storeEdits(j, 1)
	j.WantRestorable()
}
