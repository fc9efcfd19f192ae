package daemon

import (
	"fmt"
	"net/http"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestDaemonWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		t.Run(fmt.Sprint("killed ", killed), func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, rig.Files{"old": "1"}).Start()
			j.Proxy.SetOutage(true)
			j.Source.Write(rig.RandomFiles(1, 20, 10))
			j.AwaitBacklog(20)
			if killed {
				j.Daemon.Kill()
				if s := j.Status(); s.State != "stopped" || s.Backlog != 20 {
					t.Errorf("status is %+v, want it stopped with 20 waiting", s)
				}
				j.Launch()
			}
			if s := j.AwaitBlocked(""); s.Backlog != 20 || s.Failed != 0 || s.OldestSeconds == 0 {
				t.Errorf("status is %+v, want 20 waiting, their age, and none failed", s)
			}
			j.Proxy.SetOutage(false)
			j.AwaitMirrored()
			j.AwaitIdle()
			j.WantLogged(1, `"level":"ERROR"`)
			j.WantLogged(1, "resumed")
		})
	}
}

func TestDaemonFirstStartsDuringAnOutage(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "1"})
	j.Proxy.SetOutage(true)
	j.Launch()
	j.AwaitBlocked("")
	j.Proxy.SetOutage(false)
	j.AwaitMirrored()
}

func TestDaemonRefillsABucketEmptiedDuringAnOutage(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"old": "1"}).Start()
	j.Proxy.SetOutage(true)
	j.Source.Write(rig.Files{"new": "2"})
	j.AwaitBlocked("")
	j.Bucket.Delete(rig.Key("old"))
	j.Proxy.SetOutage(false)
	j.AwaitMirrored()
}

func TestDaemonAuditRestoresALostObject(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "1"}, "auditInterval=1s").Start()
	j.Bucket.Delete(rig.Key("f"))
	j.AwaitMirrored()
}

// awaitStored waits until the first of the matching requests has succeeded.
func awaitStored(j *rig.Job, match rig.Match) {
	j.T.Helper()
	j.Daemon.Eventually("the server has stored it", func() bool {
		sent := match.Requests()
		return len(sent) > 0 && sent[0].Status == http.StatusOK
	})
}

func TestDaemonResumesWhenExpiredCredentialsAreReplaced(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "partSize=5MiB", "smallFileThreshold=5MiB")
	j.Agent.UseKey(s3server.AccessKey)
	j.Start()
	second := j.Proxy.On(s3op.UploadPart).Part(2).Hold()
	j.Source.Write(rig.Files{"large": rig.Random(1, 6*rig.MiB)})
	second.Await(1)
	first := j.Proxy.On(s3op.UploadPart).Part(1)
	awaitStored(j, first)

	j.Proxy.On().SignedBy(s3server.AccessKey).Do(rig.Fail(400, "ExpiredToken"))
	second.Drop()
	j.Source.Write(rig.Files{"small": "1"})
	if s := j.AwaitBlocked("ExpiredToken"); s.Failed != 0 {
		t.Errorf("%d files have failed, want none", s.Failed)
	}
	j.Proxy.On().SignedBy("renewed").Do(rig.Resign())
	j.Agent.UseKey("renewed")
	j.AwaitIdle()
	j.WantMirrored()
	if sent := len(first.Requests()); sent != 1 {
		t.Errorf("the first part was sent %d times", sent)
	}
	j.WantLogged(1, `"level":"ERROR"`)
	j.WantLogged(0, s3server.SecretKey)
}

func TestDaemonRetriesAFailedFileByItself(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	refusal := j.Puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.Source.Write(rig.Files{"refused": "1"})
	j.Daemon.AwaitOutput("AccessDenied")
	j.Deliver(rig.Files{"other": "2"})
	refusal.Remove()
	j.AwaitMirrored()
}
