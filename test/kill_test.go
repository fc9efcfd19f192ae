package test

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// killAt kills a pass once the hold has caught one of its requests.
func killAt(hold *rig.Hold, run *rig.Process) {
	hold.Await(1)
	run.Kill()
	hold.Drop()
}

func TestKillLeavesNoOldKeyOfAPathThatChangesType(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "first"}, "-D", "deletes=mirror")
	j.want(rig.Counts{OK: 1})
	j.source.Write(rig.Files{"f": "stored, but never recorded"})
	killAt(j.proxy.On(s3op.PutObject).HoldReply(), j.start())
	// This try takes the place of the last in the state, which then knows nothing of that write.
	j.source.Write(rig.Files{"f.rclonelink": "target"})
	killAt(j.proxy.On(s3op.PutObject).Hold(), j.start())
	j.want(rig.Counts{OK: 1})
	j.wantMirrored()
}

func TestKillLeavesNoUploadWhoseIDWasLost(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*onceJob){
		"stopped while it looks for it": func(j *onceJob) {
			j.proxy.On(s3op.CreateMultipartUpload).Times(1).Do(rig.DropReply())
			hold := j.proxy.On(s3op.ListMultipartUploads).Hold()
			run := j.start()
			hold.Await(1)
			run.Stop()
			hold.Drop()
		},
		"begun long after the first try": func(j *onceJob) {
			initiated := regexp.MustCompile("<Initiated>[^<]*")
			later := []byte("<Initiated>" + time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
			j.proxy.On(s3op.CreateMultipartUpload).Times(1).Do(rig.DropReply())
			j.proxy.On(s3op.ListMultipartUploads).Do(rig.RewriteReply(func(r *rig.Reply) { r.Body = initiated.ReplaceAll(r.Body, later) }))
		},
		"failing to see that it is empty": func(j *onceJob) {
			killAt(j.proxy.On(s3op.CreateMultipartUpload).HoldReply(), j.start())
			j.proxy.On(s3op.ListParts).Times(7).Do(rig.Fail(http.StatusInternalServerError, "InternalError"))
			j.want(rig.Counts{Fail: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newOnceJobOn(t, onceFullBucket(t), rig.Files{"f": "in parts"}, "-D", "smallFileThreshold=1B")
			interrupt(j)
			j.want(rig.Counts{OK: 1})
			j.wantNoOpenUploads()
		})
	}
}

func TestKillLeavesACopyOfABucketKnowingItsOwnObjects(t *testing.T) {
	t.Parallel()
	source, destination := rig.NewBucket(t), rig.NewSecondBucket(t)
	proxy, agent := rig.NewProxy(t, destination), rig.NewAgent(t, nil)
	job := bucketsJob(source, source, proxy, destination, "sync", "--once", "-D", "deletes=mirror")
	source.Put("p/replaced", "first")
	source.Put("p/deleted", "first")
	hold := proxy.On(s3op.PutObject).HoldReply()
	run := agent.Start(job...)
	hold.Await(2)
	killAt(hold, run)

	source.PutWithMetadata("p/replaced", "an older file", map[string]string{"mtime": "1000"})
	source.Delete("p/deleted")
	agent.Run(job...).WantExit(0)
	destination.WantFiles("q", rig.Files{"replaced": "an older file"})
}

// refuseIfMatch stands for AWS, where that header takes the right to read, or for a server without it.
func (j *onceJob) refuseIfMatch(status int, code string) {
	j.proxy.On().Where(func(r rig.Request) bool { return r.Header.Get("If-Match") != "" }).Do(rig.Fail(status, code))
}

func TestKillLetsNoStrangerBeReplacedByCredentialsThatMayOnlyWrite(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*onceJob){
		"at a new key":      func(*onceJob) {},
		"at a recorded key": func(j *onceJob) { j.want(rig.Counts{OK: 2}) },
		"If-Match denied":   func(j *onceJob) { j.refuseIfMatch(http.StatusForbidden, "AccessDenied") },
		"If-Match unknown":  func(j *onceJob) { j.refuseIfMatch(http.StatusNotImplemented, "NotImplemented") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newKillBlindJob(t)
			prepare(j)
			j.source.Write(rig.Files{"whole": "2", "parts": "second"})
			j.bucket.Put("p/whole", "theirs")
			j.bucket.Put("p/parts", "theirs")
			j.killAtBothWrites(j.lastWrites().Hold())
			onceWantFailure(t, j.want(rig.Counts{Fail: 2}), "whole", "conflict")
			j.bucket.WantFiles(oncePrefix, rig.Files{"whole": "theirs", "parts": "theirs"})
		})
	}
}

func TestKillLeavesCredentialsThatMayOnlyWriteKnowingTheirOwnObjects(t *testing.T) {
	t.Parallel()
	j := newKillBlindJob(t)
	j.killAtBothWrites(j.lastWrites().HoldReply())
	j.source.Write(rig.Files{"whole": "2", "parts": "second"})
	j.killAtBothWrites(j.lastWrites().Hold())
	j.want(rig.Counts{OK: 2})
	j.wantMirrored()

	// And where the key is on record, and the server takes no If-Match.
	j.source.Write(rig.Files{"whole": "3", "parts": "third"})
	j.killAtBothWrites(j.lastWrites().HoldReply())
	j.refuseIfMatch(http.StatusForbidden, "AccessDenied")
	j.source.Write(rig.Files{"whole": "4", "parts": "fourth"})
	j.want(rig.Counts{OK: 2})
	j.wantMirrored()
}

func newKillBlindJob(t *testing.T) *onceJob {
	j := newOnceJob(t, rig.Files{"whole": "1", "parts": "first"}, "-D", "smallFileThreshold=2B")
	j.denyReads()
	return j
}

func (j *onceJob) lastWrites() rig.Match {
	return j.proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Where(func(r rig.Request) bool { return r.Key != oncePrefix })
}

func (j *onceJob) killAtBothWrites(hold *rig.Hold) {
	run := j.start()
	hold.Await(2)
	killAt(hold, run)
}
