package process

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAFrozenEndpointIsNamedBeforeAnyRequestIsCut(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "stallTimeout=20s").Start()
	frozen := j.Proxy.On().Hold()
	j.Source.Write(rig.Files{"a": "1"})
	j.AwaitBlocked("has not answered")
	j.Daemon.AwaitOutput("paused until " + j.Bucket.URL(""))
	frozen.Release()
	j.Daemon.AwaitOutput("answers again")
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()
}

// MinIO gives this answer to the uploads that are under way when it is stopped.
func TestAServerThatStopsInMidUploadIsAnOutage(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	upload := j.Proxy.On(s3op.PutObject).Times(1).Hold()
	j.Proxy.On(s3op.PutObject).Times(1).Do(rig.Fail(499, "ClientDisconnected"))
	j.Source.Write(rig.Files{"a": "1"})
	upload.Await(1)
	stopped := j.Proxy.On().Do(rig.Cut())
	upload.Release()
	j.AwaitBlocked("connection")
	stopped.Remove()
	j.Run("status", "--wait").WantExit(0)
	j.Daemon.Stop().WantExit(0).WantCounts(rig.Counts{OK: 1})
	j.WantRestorable()
}
