package test

import (
	"net/http"
	"testing"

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
