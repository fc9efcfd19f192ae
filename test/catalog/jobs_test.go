package catalog

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestARestoreMergesTheCatalogsAboveAndBelowItsPrefix(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	inner := onAnotherServer(j, rig.NewTree(t, rig.Files{"stays": "4", "deleted": "5"}))
	inner.Ends[1] = j.Bucket.URL(rig.Key("docs/inner"))
	store(inner)
	inner.Source.Remove("deleted")
	store(inner)

	wantLeftOut(j.Restore("docs/inner").WantExact(inner.Source.Root), 1)
	wantLeftOut(j.Restore("docs").WantFiles(0, rig.Files{"stays": "2", "inner/stays": "4"}), 2)
	whole := rig.Restore(t, j.Bucket, j.Bucket.URL(""))
	wantLeftOut(whole.WantFiles(0, rig.Files{"p/top": "1", "p/docs/stays": "2", "p/docs/inner/stays": "4"}), 2)
	rig.WantSameTree(t, inner.Source.Root, whole.Tree.Path("p/docs/inner"))
}

func TestAReaderThatMayNotLookForACatalogSaysSo(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	confinedTo := func(prefix string) *rig.Proxy {
		proxy := rig.NewProxy(t, j.Bucket)
		proxy.On().Where(func(r rig.Request) bool { return !strings.HasPrefix(r.Key+r.Query.Get("prefix"), prefix) }).Do(denied)
		return proxy
	}
	below := rig.Restore(t, confinedTo("p/docs/"), j.Bucket.URL("p/docs")).WantFiles(0, rig.Files{"stays": "2", "deleted": "3"})
	wantSaid(t, below.Run, "may not look for a catalog in p/"+catalogFolder)
	rig.Restore(t, confinedTo(rig.Prefix), j.Ends[1]).WantExact(j.Source.Root)
}

func TestAFileLeavesOnlyWhenNoJobOnThePrefixHasIt(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{"first": "1", "shared": "2", "first.deleted": "3"})
	second := onAnotherServer(first, rig.NewTree(t, rig.Files{"second": "4", "shared": "2", "second.deleted": "5"}))
	store(first)
	wantSaid(t, store(second), "has a catalog here too")
	first.Source.Remove("first.deleted")
	first.Source.Remove("shared")
	second.Source.Remove("second.deleted")
	store(second)
	store(first)
	first.Restore("").WantFiles(0, rig.Files{"first": "1", "shared": "2", "second": "4"})

	second.Source.Remove("shared")
	store(second)
	wantLeftOut(first.Restore("").WantFiles(0, rig.Files{"first": "1", "second": "4"}), 3)
}

func TestTheCatalogFollowsAChangeOfJobID(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	for i, flags := range [][]string{{namedJob}, {"--set=jobId=other"}, {namedJob}, nil} {
		name := strings.Repeat("x", i+1)
		j.Source.Remove(name[1:] + "file")
		j.Source.Write(rig.Files{name + "file": name})
		store(j, flags...)
		wantLeftOut(j.WantRestorable(), i+1)
	}
}

// A new server's first run without jobId advises setting it.
func TestAJobIsTakenUpWhenJobIDIsSetAfterAFirstRun(t *testing.T) {
	t.Parallel()
	old := newJobWithADeletion(t, namedJob)
	j := onAnotherServer(old, old.Source.Snapshot())
	j.Source.Remove("top")
	wantSaid(t, store(j), "set jobId: files")

	j.Set("jobId=files")
	wantSaid(t, store(j), "confirm-deletes")
	j.Restore("").WantFiles(0, old.Source.Files())
	j.Run("confirm-deletes").WantExit(0)
	store(j)
	wantLeftOut(j.WantRestorable(), 2)
}

// successors give a job that has the same source as before, or a restore of it, and no state.
var successors = map[string]func(*rig.Job) *rig.Job{
	"a lost state": func(j *rig.Job) *rig.Job {
		j.LoseState()
		return j
	},
	"a new machine": func(j *rig.Job) *rig.Job { return onAnotherServer(j, j.WantRestorable().Tree, j.Flags...) },
}

func wantNothingSent(j *rig.Job) {
	j.T.Helper()
	j.WantRequests(0, s3op.PutObject, s3op.CopyObject, s3op.CreateMultipartUpload, s3op.DeleteObject, s3op.DeleteObjects)
}

func TestAJobIsTakenUpWithNothingSent(t *testing.T) {
	t.Parallel()
	for name, succeed := range successors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobWithADeletion(t, namedJob)
			addEveryKind(t, j.Source)
			store(j)
			j = succeed(j)
			wantSaid(t, j.WantSync(rig.Counts{Skip: len(j.Source.Files())}), "taken up")
			wantNothingSent(j)
			wantLeftOut(j.WantRestorable(), 1)

			j.Source.Remove("top") // this source has been seen to have it, so it needs no confirmation
			store(j)
			wantLeftOut(j.WantRestorable(), 2)
		})
	}
}

func TestWhatASuccessorLacksHasNotLeftUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	for name, succeed := range successors {
		for _, deletes := range []string{"keep", "mirror"} {
			t.Run(name+" under "+deletes, func(t *testing.T) {
				t.Parallel()
				files := rig.Files{"stays": "1", "lacking": "2", "folder/lacking": "3"}
				j := rig.NewJob(t, files, namedJob, "--set=deletes="+deletes)
				store(j)
				j = succeed(j)
				j.Source.Remove("lacking")
				j.Source.Remove("folder")
				for range 2 {
					wantSaid(t, j.Sync(), "confirm-deletes")
					wantNothingSent(j)
					j.Restore("").WantFiles(0, files)
				}

				j.Run("confirm-deletes").WantExit(0).WantStdout("2 files")
				store(j)
				j.WantRestorable()
				if deletes == "mirror" {
					files = j.Source.Files()
				}
				j.Bucket.WantFiles(rig.Prefix, files)
			})
		}
	}
}

func TestADaemonTakesAJobUp(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "1", "lacking": "2"})
	store(j)
	stored := j.Source.Files()
	j.LoseState()
	j.Source.Remove("lacking")
	j.Proxy.ClearLog()
	j.Launch()
	j.AwaitOrphans(1)
	j.Run("status", "--wait")
	wantNothingSent(j)
	j.Restore("").WantFiles(0, stored)

	j.Run("confirm-deletes").WantExit(0)
	j.Run("status", "--wait").WantExit(0)
	j.WantMirrored()
	j.WantRestorable()
}

func TestASuccessorsOlderFileReplacesNothing(t *testing.T) {
	t.Parallel()
	for name, succeed := range successors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := rig.Files{"stays": "1", "report": "final"}
			j := rig.NewJob(t, files, namedJob)
			store(j)
			j = succeed(j)
			j.Source.Write(rig.Files{"report": "draft"})
			j.Source.SetModTime("report", rig.LongAgo)
			for range 2 {
				j.Sync().WantExit(3).WantFailure("report", "older")
				j.Restore("").WantFiles(0, files)
			}

			j.Run("confirm-overwrites").WantExit(0)
			store(j)
			j.WantRestorable()
		})
	}
}
