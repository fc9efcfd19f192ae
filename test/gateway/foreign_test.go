package gateway

import (
	"net/http"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func isFile(r rig.Request) bool { return r.Key != rig.Prefix }

func TestAForeignReplyReplacesNoLocalFile(t *testing.T) {
	forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
		files := rig.Files{"small": "good", "large": rig.Random(1, 200*rig.KiB)}
		j, tree := rig.NewRestoredJob(t, files, shortWait)
		newer := rig.Files{"small": "better", "large": rig.Random(2, 200*rig.KiB)}
		j.Bucket.PutFiles(rig.Prefix, newer)
		rule := j.Proxy.On(s3op.GetObject, s3op.HeadObject).Where(isFile).Do(gateway)

		wantOutage(t, j.Sync())
		rig.WantEqual(t, "the change to the tree", files.Diff(tree.Files()), "")

		rule.Remove()
		j.WantSync(rig.Counts{OK: 2})
		rig.WantEqual(t, "the difference from the bucket", newer.Diff(tree.Files()), "")
	})
}

func TestAForeignReplyToARangeReplacesNoLocalFile(t *testing.T) {
	forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
		files := rig.Files{"large": rig.Random(1, 200*rig.KiB)}
		j, tree := rig.NewRestoredJob(t, files, shortWait)
		j.Bucket.Put(rig.Key("large"), rig.Random(2, 200*rig.KiB))
		j.Proxy.On(s3op.GetObject).Do(gateway)

		wantOutage(t, j.Sync())
		rig.WantEqual(t, "the change to the tree", files.Diff(tree.Files()), "")
	})
}

func TestAForeignReplyStoresNothing(t *testing.T) {
	for op, threshold := range map[s3op.Op]string{
		s3op.PutObject:               "1MiB",
		s3op.CreateMultipartUpload:   "1B",
		s3op.UploadPart:              "1B",
		s3op.CompleteMultipartUpload: "1B",
	} {
		t.Run(string(op), func(t *testing.T) {
			forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
				j := rig.NewJob(t, rig.Files{"f": "content"})
				j.Set(shortWait, "smallFileThreshold="+threshold)
				rule := j.Proxy.On(op).Where(isFile).Do(gateway)
				wantOutage(t, j.Sync())

				rule.Remove()
				j.WantSync(rig.Counts{OK: 1})
				j.WantMirrored()
			})
		})
	}
}

func TestAForeignReplyCopiesNothing(t *testing.T) {
	forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
		from, to := rig.NewBucket(t), rig.NewBucket(t)
		from.Put("p/f", "content")
		proxy := rig.NewProxy(t, from)
		proxy.On(s3op.CopyObject).Do(gateway)
		wantOutage(t, rig.NewAgent(t, proxy).Sync("-D", shortWait, from.URL("p"), to.URL("q")))
	})
}

func TestAForeignReplyDeletesNothing(t *testing.T) {
	forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
		j := rig.NewJob(t, rig.Files{"stays": "1", "leaves": "2"})
		j.Set(shortWait, "deletes=mirror")
		j.WantSync(rig.Counts{OK: 2})
		j.Source.Remove("leaves")
		rule := j.Proxy.On(s3op.DeleteObject).Do(gateway)
		wantOutage(t, j.Sync())

		rule.Remove()
		j.WantSync(rig.Counts{Skip: 1, Deleted: 1})
		j.WantMirrored()
	})
}

func TestAForeignListingIsNoEmptyBucket(t *testing.T) {
	forEachAnswer(t, func(t *testing.T, gateway rig.Action) {
		files := rig.Files{"a": "1", "b": "2"}
		j, tree := rig.NewRestoredJob(t, files, shortWait)
		isNoProbe := func(r rig.Request) bool { return !r.Query.Has("max-keys") }
		j.Proxy.On(s3op.ListObjects).Where(isNoProbe).Do(gateway)

		wantOutage(t, j.Sync())
		rig.WantEqual(t, "the change to the tree", files.Diff(tree.Files()), "")
	})
}

func TestAForeignNotFoundFromASourceBucketDeletesNothingAtAnother(t *testing.T) {
	t.Parallel()
	from, to := rig.NewBucket(t), rig.NewSecondBucket(t)
	files := rig.Files{"changes": "1", "stays": "2"}
	from.PutFiles("p", files)
	proxy := rig.NewProxy(t, from)
	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(proxy, from, to, to, "-D", shortWait, "-D", "deletes=mirror")
	agent.Sync(job...).WantExit(0)

	from.Put("p/changes", "three")
	proxy.On(s3op.GetObject, s3op.HeadObject).Do(answer{status: http.StatusNotFound}.action())
	wantOutage(t, agent.Sync(job...))
	to.WantFiles("q", files)
}

func TestAGatewayThatBlocksOneFileLetsTheOthersArrive(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 20, 10)
	j := rig.NewJob(t, files, "-D", "outageTimeout=3s")
	j.Source.Write(rig.Files{"a.php": "blocked"})
	j.Puts("a.php").Do(answer{status: http.StatusForbidden}.action())
	j.WantSync(rig.Counts{OK: 20, Pending: 1}).WantStderr(foreignEnd, "p/a.php")
	j.Bucket.WantFiles(rig.Prefix, files)
}

func TestABodyTooLargeForTheGatewayFailsOnlyItsFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"large": "1", "small": "2"})
	j.Puts("large").Do(answer{status: http.StatusRequestEntityTooLarge}.action())
	j.WantSync(rig.Counts{OK: 1, Fail: 1}).WantFailure("large", "413").WantStdout("partSize")
}
