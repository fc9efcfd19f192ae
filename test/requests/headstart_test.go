package requests

import (
	"net/http"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// On Amazon S3, a first run sends a lone small file while it checks the bucket.

type asAmazon struct{ *rig.Proxy }

func (asAmazon) Provider() string { return "aws" }

// newAmazonJob has a server that enforces conditions, whichever the other tests use.
func newAmazonJob(t *testing.T, files rig.Files) *rig.Job {
	t.Helper()
	j := rig.NewJobOn(t, rig.NewBucketOn(t, s3server.Versity), files)
	j.Agent.Target = asAmazon{j.Proxy}
	return j
}

func TestOneFileTakesTwoRoundTrips(t *testing.T) {
	t.Parallel()
	holds := map[string]func(rig.Match) *rig.Hold{"the probe comes first": rig.Match.HoldReply, "the write comes first": rig.Match.Hold}
	for order, holdProbe := range holds {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			j := newAmazonJob(t, rig.Files{"a": small})
			listing := holdProbe(j.Proxy.On(s3op.ListObjects))
			write := j.Puts("a").Hold()
			run := j.StartSync()
			listing.Await(1)
			write.Await(1) // both are under way, and neither has an answer
			write.Release()
			rig.Eventually(t, "the object is there", func() bool { return len(j.Bucket.Keys("p/a")) == 1 })
			listing.Release()

			run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
			wantRequests(t, j.Proxy, transcript{"p/*": {probe}, "p/a": {"PutObject if-none-match"}})
			j.WantRequests(1, s3op.PutCatalog)
			j.WantRequests(0, s3op.ListCatalog, s3op.ReadCatalog)
			rig.Restore(t, j.Bucket, j.Ends[1]).WantFiles(0, rig.Files{"a": small})
		})
	}
}

func TestAHeadStartBesideOtherObjectsIsSentOnce(t *testing.T) {
	t.Parallel()
	j := newAmazonJob(t, rig.Files{"a": small})
	j.Bucket.Put("p/b", "1")
	j.Bucket.Put("p/c", "2")
	j.WantSync(rig.Counts{OK: 1})
	wantRequests(t, j.Proxy, transcript{"p/*": {probe, "ListObjects"}, "p/a": {"PutObject if-none-match"}})
}

func TestAHeadStartReplacesNothing(t *testing.T) {
	t.Parallel()
	j := newAmazonJob(t, rig.Files{"a": small})
	j.WantSync(rig.Counts{OK: 1})
	j.LoseState()
	j.WantSync(rig.Counts{Skip: 1})

	// Only the catalog shows that an older file must not replace the job's own object.
	j.LoseState()
	j.Source.Write(rig.Files{"a": "from an earlier backup"})
	rig.Exec(t, "touch", "--date=2001-02-03", j.Source.Path("a"))
	j.WantSync(rig.Counts{Fail: 1})
	rig.Restore(t, j.Bucket, j.Ends[1]).WantFiles(0, rig.Files{"a": small})
}

func TestNoHeadStartForWhatCouldBeSentInVain(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]rig.Files{"a larger file": {"a": medium}, "two files": {"a": small, "b": small}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newAmazonJob(t, files)
			j.WantSync(rig.Counts{OK: len(files)})
			j.LoseState()
			j.WantSync(rig.Counts{Skip: len(files)})
			j.WantRequests(0, s3op.PutObject)
		})
	}
}

func TestAFileThatChangesAfterItsHeadStartIsSentAgain(t *testing.T) {
	t.Parallel()
	j := newAmazonJob(t, rig.Files{"a": small})
	write := j.Puts("a").HoldReply()
	run := j.StartSync()
	write.Await(1)
	j.Source.Write(rig.Files{"a": "edited"})
	write.Release()
	run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
	rig.Restore(t, j.Bucket, j.Ends[1]).WantFiles(0, rig.Files{"a": "edited"})
}

func TestAFileThatLeavesAfterItsHeadStartIsNotRestored(t *testing.T) {
	t.Parallel()
	for name, killed := range map[string]bool{"in the same run": false, "after a kill": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newAmazonJob(t, rig.Files{"a": small})
			write := j.Puts("a").HoldReply()
			run := j.StartSync()
			write.Await(1)
			j.Source.Remove("a")
			j.Source.Write(rig.Files{"b": small})
			if killed {
				run.KillAt(write, 1)
				run = j.StartSync()
			}
			write.Release()
			run.Wait().WantExit(0)
			rig.Restore(t, j.Bucket, j.Ends[1]).WantFiles(0, rig.Files{"b": small})
		})
	}
}

func TestAHeadStartIntoAMistypedBucketLeavesNoState(t *testing.T) {
	t.Parallel()
	j := newAmazonJob(t, rig.Files{"a": small})
	j.Proxy.On().Do(rig.Fail(http.StatusNotFound, "NoSuchBucket"))
	j.Sync().WantExit(1)
	states, err := os.ReadDir(j.Agent.State)
	j.Must(err)
	rig.WantEqual(t, "the number of states", len(states), 0)
}

func TestNoHeadStartWhereAFileWouldHideAFolder(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewBucketOn(t, s3server.Versity), rig.Files{"a": small})
	j.Bucket.Put("p/a/theirs", "1")
	j.WantSync(rig.Counts{Fail: 1})
	j.WantRequests(0, s3op.PutObject)
}
