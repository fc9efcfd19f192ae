package kill

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// killAt begins a run, and kills it once the hold has one of its requests.
func killAt(j *rig.Job, hold *rig.Hold) { j.StartSync().KillAt(hold, 1) }

func TestKillLeavesNoOldKeyOfAPathThatChangesType(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "first"}, "-D", "deletes=mirror")
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"f": "stored, but never recorded"})
	killAt(j, j.Proxy.On(s3op.PutObject).HoldReply())
	// This run's intent replaces the earlier one in the state, which then knows nothing of the first write.
	j.Source.Write(rig.Files{"f.rclonelink": "target"})
	killAt(j, j.Proxy.On(s3op.PutObject).Hold())
	j.WantSync(rig.Counts{OK: 1, Deleted: 1})
	j.WantMirrored()
}

func TestKillLeavesNoUploadWhoseIDWasLost(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*rig.Job){
		"stopped while it looks for it": func(j *rig.Job) {
			j.Proxy.On(s3op.CreateMultipartUpload).Times(1).Do(rig.DropReply())
			hold := j.Proxy.On(s3op.ListMultipartUploads).Hold()
			run := j.StartSync()
			hold.Await(1)
			run.Stop()
			hold.Drop()
		},
		"begun long after the first try": func(j *rig.Job) {
			initiated := regexp.MustCompile("<Initiated>[^<]*")
			later := []byte("<Initiated>" + time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
			j.Proxy.On(s3op.CreateMultipartUpload).Times(1).Do(rig.DropReply())
			j.Proxy.On(s3op.ListMultipartUploads).
				Do(rig.RewriteReply(func(r *rig.Reply) { r.Body = initiated.ReplaceAll(r.Body, later) }))
		},
		"failing to see that it is empty": func(j *rig.Job) {
			killAt(j, j.Proxy.On(s3op.CreateMultipartUpload).HoldReply())
			j.Proxy.On(s3op.ListParts).Times(7).Do(rig.Fail(http.StatusInternalServerError, "InternalError"))
			j.WantSync(rig.Counts{Fail: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJobOn(t, rig.NewFullFeaturedBucket(t), rig.Files{"f": "in parts"}, "-D", "smallFileThreshold=1B")
			interrupt(j)
			j.WantSync(rig.Counts{OK: 1})
			j.Bucket.WantNoOpenUploads()
		})
	}
}

func TestKillLeavesACopyOfABucketKnowingItsOwnObjects(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	proxy := rig.NewProxy(t, destination)
	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(source, source, proxy, destination, "sync", "--once", "-D", "deletes=mirror")
	source.Put("p/replaced", "first")
	source.Put("p/deleted", "first")
	hold := proxy.On(s3op.PutObject).HoldReply()
	run := agent.Start(job...)
	run.KillAt(hold, 2)

	source.PutWithMetadata("p/replaced", "an older file", map[string]string{"mtime": "1000"})
	source.Delete("p/deleted")
	agent.Run(job...).WantExit(0)
	destination.WantFiles("q", rig.Files{"replaced": "an older file"})
}

func TestKillLeavesNoUnrecordedCopyOfAFileThatThenBecomesALink(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	proxy := rig.NewProxy(t, destination)
	agent := rig.NewAgent(t, nil)
	command := func(args ...string) []string {
		return rig.CopyArgs(source, source, proxy, destination, append(args, "-D", "deletes=mirror")...)
	}
	source.Put("p/f", "first")
	agent.Run(command("sync", "--once")...).WantExit(0)
	source.Put("p/f", "stored, but never recorded")
	hold := proxy.On(s3op.PutObject).HoldReply()
	agent.Start(command("sync", "--once")...).KillAt(hold, 1)

	// The file's departure is committed while the link's task is about to displace its object.
	source.Delete("p/f")
	source.Put("p/f.rclonelink", "target")
	fileIsAsked := proxy.On(s3op.HeadObject).Key("q/f").Nth(2).HoldReply() // the first is the spot check
	linkIsAsked := proxy.On(s3op.HeadObject).Key("q/f.rclonelink").HoldReply()
	run := agent.Start(command("sync", "--once")...)
	linkIsAsked.Await(1)
	fileIsAsked.Release()
	run.Eventually("the file has left", func() bool {
		return strings.Contains(agent.Run(command("status", "--json")...).Stdout, `"orphans":1`)
	})
	linkIsAsked.Release()
	run.Wait().WantExit(0)
	destination.WantFiles("q", rig.Files{"f.rclonelink": "target"})
}

func TestKillLetsNoForeignObjectBeReplacedByCredentialsThatMayOnlyWrite(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rig.Job){
		"at a new key":      func(*rig.Job) {},
		"at a recorded key": func(j *rig.Job) { j.WantSync(rig.Counts{OK: 2}) },
		"If-Match denied":   func(j *rig.Job) { j.RefuseIfMatch(http.StatusForbidden, "AccessDenied") },
		"If-Match unknown":  func(j *rig.Job) { j.RefuseIfMatch(http.StatusNotImplemented, "NotImplemented") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newWriteOnlyJob(t)
			prepare(j)
			j.Source.Write(rig.Files{"whole": "2", "parts": "second"})
			j.Bucket.Put("p/whole", "theirs")
			j.Bucket.Put("p/parts", "theirs")
			killAtBothWrites(j, lastWrites(j).Hold())
			j.WantSync(rig.Counts{Fail: 2}).WantFailure("whole", "conflict")
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"whole": "theirs", "parts": "theirs"})
		})
	}
}

func TestKillLeavesCredentialsThatMayOnlyWriteKnowingTheirOwnObjects(t *testing.T) {
	t.Parallel()
	j := newWriteOnlyJob(t)
	killAtBothWrites(j, lastWrites(j).HoldReply())
	j.Source.Write(rig.Files{"whole": "2", "parts": "second"})
	killAtBothWrites(j, lastWrites(j).Hold())
	j.WantSync(rig.Counts{OK: 2})
	j.WantMirrored()

	// And where the key is on record, and the server takes no If-Match.
	j.Source.Write(rig.Files{"whole": "3", "parts": "third"})
	killAtBothWrites(j, lastWrites(j).HoldReply())
	j.RefuseIfMatch(http.StatusForbidden, "AccessDenied")
	j.Source.Write(rig.Files{"whole": "4", "parts": "fourth"})
	j.WantSync(rig.Counts{OK: 2})
	j.WantMirrored()
}

func newWriteOnlyJob(t *testing.T) *rig.Job {
	j := rig.NewJob(t, rig.Files{"whole": "1", "parts": "first"}, "-D", "smallFileThreshold=2B")
	j.DenyReads()
	return j
}

func lastWrites(j *rig.Job) rig.Match {
	return j.Proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Where(func(r rig.Request) bool { return r.Key != rig.Prefix })
}

func killAtBothWrites(j *rig.Job, hold *rig.Hold) { j.StartSync().KillAt(hold, 2) }
