package test

import (
	"fmt"
	"net/http"
	"strings"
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
			j := newDaemonJob(t, rig.Files{"old": "1"}).start()
			j.proxy.SetOutage(true)
			j.source.Write(rig.RandomFiles(1, 20, 10))
			j.awaitBacklog(20)
			if killed {
				j.Kill()
				if s := j.status(); s.State != "stopped" || s.Backlog != 20 {
					t.Errorf("status is %+v, want it stopped with 20 waiting", s)
				}
				j.launch()
			}
			if s := j.awaitBlocked(""); s.Backlog != 20 || s.Failed != 0 || s.OldestSeconds == 0 {
				t.Errorf("status is %+v, want 20 waiting, their age, and none failed", s)
			}
			j.proxy.SetOutage(false)
			j.awaitMirror()
			j.awaitIdle()
			j.wantLogged(1, `"level":"ERROR"`)
			j.wantLogged(1, "resumed")
		})
	}
}

func TestDaemonFirstStartsDuringAnOutage(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"f": "1"})
	j.proxy.SetOutage(true)
	j.launch()
	j.awaitBlocked("")
	j.proxy.SetOutage(false)
	j.awaitMirror()
}

func TestDaemonRefillsABucketEmptiedDuringAnOutage(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"old": "1"}).start()
	j.proxy.SetOutage(true)
	j.source.Write(rig.Files{"new": "2"})
	j.awaitBlocked("")
	j.bucket.Delete(daemonKey("old"))
	j.proxy.SetOutage(false)
	j.awaitMirror()
}

func TestDaemonAuditRestoresALostObject(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"f": "1"}, "auditInterval=1s").start()
	j.bucket.Delete(daemonKey("f"))
	j.awaitMirror()
}

// useKey has the agent sign with a key from its credentials file. The proxy signs anew for the server.
func (j *daemonJob) useKey(id string) {
	j.agent.Setenv("AWS_ACCESS_KEY_ID", "").Setenv("AWS_SECRET_ACCESS_KEY", "")
	j.agent.WriteFile(".aws/next", fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n", id, s3server.SecretKey))
	rig.TreeAt(j.t, j.agent.Home).Rename(".aws/next", ".aws/credentials")
}

func (j *daemonJob) signedBy(id string) rig.Match {
	return j.proxy.On().Where(func(r rig.Request) bool { return strings.Contains(r.Header.Get("Authorization"), "="+id+"/") })
}

func TestDaemonResumesWhenExpiredCredentialsAreReplaced(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil, "partSize=5MiB", "smallFileThreshold=5MiB")
	j.useKey(s3server.AccessKey)
	j.start()
	second := j.proxy.On(s3op.UploadPart).Part(2).Hold()
	j.source.Write(rig.Files{"large": rig.Random(1, 6*rig.MiB)})
	second.Await(1)
	first := j.proxy.On(s3op.UploadPart).Part(1)
	j.Eventually("the first part is stored", func() bool { sent := first.Requests(); return len(sent) > 0 && sent[0].Status == http.StatusOK })

	j.signedBy(s3server.AccessKey).Do(rig.Fail(400, "ExpiredToken"))
	second.Drop()
	j.source.Write(rig.Files{"small": "1"})
	if s := j.awaitBlocked("ExpiredToken"); s.Failed != 0 {
		t.Errorf("%d files have failed, want none", s.Failed)
	}
	j.signedBy("renewed").Do(rig.RewriteRequest(func(*http.Request) {}))
	j.useKey("renewed")
	j.awaitIdle()
	j.bucket.WantTree(daemonPrefix, j.source)
	if sent := len(first.Requests()); sent != 1 {
		t.Errorf("the first part was sent %d times", sent)
	}
	j.wantLogged(1, `"level":"ERROR"`)
	j.wantLogged(0, s3server.SecretKey)
}

func TestDaemonRetriesAFailedFileByItself(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	refusal := j.puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.source.Write(rig.Files{"refused": "1"})
	j.AwaitOutput("AccessDenied")
	j.deliver(rig.Files{"other": "2"})
	refusal.Remove()
	j.awaitMirror()
}
