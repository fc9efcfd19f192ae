package past

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const (
	mirror  = "--set=deletes=mirror"
	inParts = "--set=smallFileThreshold=100KiB"
)

func newJob(t *testing.T, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	return rig.NewJobOn(t, rig.NewVersionedBucket(t), files, flags...)
}

func readsAVersion(request rig.Request) bool { return request.Query.Has("versionId") }

// restoreThroughProxy is Job.Restore under the job's faults.
func restoreThroughProxy(j *rig.Job, flags ...string) rig.Restored {
	j.T.Helper()
	return rig.Restore(j.T, j.Proxy, j.Bucket.URL(rig.Prefix), flags...)
}

func TestEachMomentComesBackExactly(t *testing.T) {
	t.Parallel()
	for _, deletes := range []string{"keep", "mirror"} {
		t.Run(deletes, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{
				"edited": "first", "large": rig.Random(1, 300*rig.KiB), "docs/deleted": "bytes", "docs/empty/": "",
				"link" + rig.LinkSuffix: "edited", "nothing": "", "mode": "stays",
			}, inParts, "--set=deletes="+deletes)
			j.Must(os.Link(j.Source.Path("edited"), j.Source.Path("docs/other name")))
			j.Must(unix.Setxattr(j.Source.Path("large"), "user.large", []byte(rig.Random(1, 3000)), 0))
			moments := []rig.Moment{j.StoreMoment()}
			for _, change := range []func(){
				func() { j.Must(rig.Append(j.Source.Path("edited"), " and more")) },
				func() { j.Source.Chmod("mode", 0o600); j.Source.Chmod("large", 0o600); j.Source.Chmod("docs", 0o700) },
				func() { j.Source.Write(rig.Files{"large": rig.Random(2, 300*rig.KiB), "nothing": "something"}) },
				func() { j.Source.Remove("link"); j.Source.Write(rig.Files{"link": "now a file", "later/new": "new"}) },
				func() { j.Source.Rename("docs", "papers") },
				func() { j.Source.Remove("papers"); j.Source.Write(rig.Files{"docs/deleted": "back"}) },
			} {
				change()
				moments = append(moments, j.StoreMoment())
			}
			for _, moment := range moments {
				restoreThroughProxy(j, "--at", moment.At()).WantExact(moment.Tree.Root)
			}
			j.WantRequests(0, s3op.ListObjectVersions)
		})
	}
}

func TestOneFolderOrFileOfAMomentComesBack(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stays": "1", "docs/plan": "first", "docs/q3/figures": "2", "note": "3"}, mirror)
	before := j.StoreMoment()
	j.Source.Remove("docs/q3")
	j.Source.Remove("note")
	j.Source.Write(rig.Files{"docs/plan": "second"})
	j.StoreMoment()
	j.Restore("docs/q3", "--at", before.At()).WantExact(before.Tree.Path("docs/q3"))
	j.Restore("docs/plan", "--at", before.At()).WantFiles(0, rig.Files{"plan": "first"})
	j.Restore("note", "--at", before.At()).WantFiles(0, rig.Files{"note": "3"})
}

func TestAnEmptyFolderThatAMirrorHasDeletedStaysAway(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stays": "1", "empty/": ""}, mirror)
	before := j.StoreMoment()
	j.Source.Remove("empty")
	after := j.StoreMoment()
	j.WantRestorable()
	j.Restore("", "--at", before.At()).WantExact(before.Tree.Root)
	j.Restore("", "--at", after.At()).WantExact(after.Tree.Root)
}

func TestThePrintedMomentGivesTheSameTree(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "second"})
	j.StoreMoment()
	printed := regexp.MustCompile(`as it was at (\S+)`).FindStringSubmatch(j.Restore("", "--at", before.At()).Run.Stderr)
	if printed == nil {
		t.Fatal("no moment is printed")
	}
	j.Restore("", "--at", printed[1]).WantExact(before.Tree.Root)
}

func TestAnExpiredVersionIsANamedFailure(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"small": "first", "large": rig.Random(1, 300*rig.KiB), "stays": "1"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"small": "second", "large": rig.Random(2, 300*rig.KiB)})
	j.StoreMoment()
	for _, name := range []string{"small", "large"} {
		j.Bucket.Expire(rig.Key(name), j.Bucket.Versions(rig.Key(name))[1])
	}
	run := j.Restore("", "--at", before.At()).WantFiles(3, rig.Files{"stays": "1"}).Run
	run.WantFailure("small", "has expired").WantFailure("large", "has expired")
}

func TestAVersionFromBeforeVersioningWasOnComesBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "first"})
	before := j.StoreMoment()
	j.Bucket.KeepVersions()
	j.Source.Write(rig.Files{"f": "second"})
	j.StoreMoment()
	j.Restore("", "--at", before.At()).WantExact(before.Tree.Root)
}

func TestWhatHasNotChangedSinceNeedsNoRightToReadVersions(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"edited": "first", "stays": "1"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"edited": "second"})
	j.StoreMoment()
	j.Proxy.On().Where(readsAVersion).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	run := restoreThroughProxy(j, "--at", before.At()).WantFiles(3, rig.Files{"stays": "1"}).Run
	run.WantStdout("s3:GetObjectVersion")
}

func TestAServersClockDoesNotDecideWhichFilesAMomentHad(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"early": "1"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"late": "2"})
	j.StoreMoment()
	year := regexp.MustCompile(`<LastModified>\d{4}`)
	j.Proxy.On(s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) { r.Body = year.ReplaceAll(r.Body, []byte("<LastModified>2001")) }))
	restoreThroughProxy(j, "--at", before.At()).WantExact(before.Tree.Root)
}

func TestAnArchivedVersionThaws(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "second"})
	j.StoreMoment()
	archived := j.Proxy.On(s3op.GetObject).Where(readsAVersion).Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
	restoreThroughProxy(j, "--at", before.At()).Run.WantExit(3).WantFailure("f", "InvalidObjectState")

	j.Proxy.On(s3op.RestoreObject).Where(readsAVersion).Do(func(*rig.Exchange) *rig.Reply {
		archived.Remove()
		return &rig.Reply{Status: http.StatusAccepted, Header: http.Header{}}
	})
	restoreThroughProxy(j, "--at", before.At(), "--thaw").WantExact(before.Tree.Root)
}

func TestRequestsDoNotGrowWithTheHistory(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"a": "first", "b": "first"})
	before := j.StoreMoment()
	requestsAfter := func(edits int) int {
		for i := range edits {
			j.Source.Write(rig.Files{"a": fmt.Sprint(edits, "-", i), "b": fmt.Sprint(edits, "+", i)})
			j.StoreMoment()
		}
		proxy := rig.NewProxy(t, j.Bucket)
		rig.Restore(t, proxy, j.Bucket.URL(rig.Prefix), "--at", before.At()).WantExact(before.Tree.Root)
		return len(proxy.Requests()) - len(proxy.Requests(s3op.ReadCatalog)) // those follow the chain, which rises and falls
	}
	short := requestsAfter(1)
	rig.WantEqual(t, "the requests after a longer history", requestsAfter(9), short)
}

func TestACopyThatKeepsVersionsGoesBackToo(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), rig.Files{"plan": "first"})
	copied := rig.NewVersionedBucket(t)
	copier := rig.NewAgent(t, j.Bucket)
	before := j.StoreMoment()
	copier.Run("sync", "--once", j.Bucket.URL(rig.Prefix), copied.URL(rig.Prefix)).WantExit(0)
	rig.Must(t, os.WriteFile(j.Source.Path("plan"), []byte("the second"), 0o644))
	j.StoreMoment()
	copier.Run("sync", "--once", j.Bucket.URL(rig.Prefix), copied.URL(rig.Prefix)).WantExit(0)

	rig.Restore(t, copied, copied.URL(rig.Prefix), "--at", before.At()).WantExact(before.Tree.Root)
}
