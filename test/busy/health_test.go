package busy

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// startMonitored starts a daemon to which work is overdue after four seconds.
func startMonitored(j *rig.Job) *rig.Monitor {
	j.T.Helper()
	j.Set("maxLag=1s", "listen=127.0.0.1:0")
	return j.Agent.FindMonitor(j.Start().Daemon)
}

func awaitOverdue(j *rig.Job, name, reason string, fault bool) {
	j.T.Helper()
	j.AwaitStatus(name+" is overdue as "+reason, func(s rig.Status) bool {
		return len(s.Overdue) == 1 && s.Overdue[0].Path == name && strings.Contains(s.Overdue[0].Reason, reason) && s.Overdue[0].Fault == fault
	})
}

func TestAFileThatIsAlwaysTooYoungIsNamedEverywhere(t *testing.T) {
	t.Parallel()
	notices := filepath.Join(rig.Dir(t), "notices")
	j := rig.NewDaemonJob(t, nil, "ignoreModifiedTimeLessThanSeconds=3", `notifyCommand=["tee", "-a", "`+notices+`"]`)
	monitor := startMonitored(j)
	// Its object cannot arrive, should a slow machine let the file come of age.
	refusal := j.Puts("app.log").Optional().Hold()
	j.Source.Write(rig.Files{"app.log": ""})
	stop := keepAppending(j, 20*time.Millisecond)

	monitor.AwaitHealth(http.StatusServiceUnavailable, "files_overdue")
	monitor.AwaitMetrics(map[string]float64{
		`fault{job_name="` + filepath.Base(j.Source.Root) + `",kind="files_overdue"}`: 1,
	})
	j.Run("status").WantStdout("app.log has had no current copy since")
	j.Daemon.Eventually("a notice names the file", func() bool {
		sent, _ := os.ReadFile(notices) // it may not be there yet
		return strings.Contains(string(sent), "app.log has had no current copy")
	})
	j.WantLogged(1, `"msg":"app.log has had no current copy`)
	j.Agent.Run("explain", j.Source.Path("app.log")).WantStdout("it is not stored for as long as it changes that often")

	stop()
	refusal.Release()
	j.AwaitSource()
	monitor.AwaitHealth(http.StatusOK, "ok")
}

func TestAFileThatIsAlwaysBeingRewrittenIsAFault(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "smallFileThreshold=1KiB")
	monitor := startMonitored(j)
	var round atomic.Uint64
	rewrite := func() error {
		return os.WriteFile(j.Source.Path("db"), []byte(rig.Random(round.Add(1), 2*rig.KiB)), 0o644)
	}
	rewriting := j.Proxy.On(s3op.UploadPart).Do(rig.Call(func(rig.Request) {
		if err := rewrite(); err != nil {
			t.Error(err)
		}
	}))
	j.Must(rewrite())

	awaitOverdue(j, "db", "it is rewritten each time", true)
	monitor.AwaitHealth(http.StatusServiceUnavailable, "files_overdue")
	rewriting.Remove()
	monitor.AwaitHealth(http.StatusOK, "ok")
	j.AwaitSource()
}

func TestOneStuckWorkerIsAFaultThoughOtherFilesArrive(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"app.log": ""}, "stallTimeout=1h")
	monitor := startMonitored(j)
	keepAppending(j, 200*time.Millisecond)
	stuck := j.Puts("plan").Hold()
	j.Source.Write(rig.Files{"plan": "1"})

	j.Daemon.AwaitOutput("the work on plan has not advanced")
	monitor.AwaitHealth(http.StatusServiceUnavailable, "stuck")
	stuck.Release()
	monitor.AwaitHealth(http.StatusOK, "ok")
}

func TestAPauseIsNoFaultAndSaysWhatItIs(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	monitor := startMonitored(j)
	j.Run("pause").WantExit(0)
	j.Source.Write(rig.Files{"plan": "1"})

	awaitOverdue(j, "plan", "the job is paused", false)
	status, body := monitor.Get("/healthz")
	rig.WantEqual(t, "the answer "+body, status, http.StatusOK)
}

func TestAScanThatHangsIsAFault(t *testing.T) {
	t.Parallel()
	j, _ := rig.NewRestoredJob(t, rig.Files{"plan": "1"}, "stallTimeout=1h")
	monitor := startMonitored(j)
	listing := j.Proxy.On(s3op.ListObjects).Where(func(r rig.Request) bool { return r.Query.Get("prefix") == rig.Prefix }).Hold()
	j.Run("rescan").WantExit(0)

	monitor.AwaitHealth(http.StatusServiceUnavailable, "scan_stuck")
	j.Run("status").WantStdout("unhealthy")
	listing.Release()
	monitor.AwaitHealth(http.StatusOK, "ok")
}

func TestStatusNamesAFileThatOneOffRunsKeepLeaving(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"app.log": ""})
	j.Set("maxLag=1s", "ignoreModifiedTimeLessThanSeconds=3")
	keepAppending(j, 20*time.Millisecond)
	rig.Eventually(t, "the file is overdue", func() bool {
		time.Sleep(500 * time.Millisecond) // between runs, to spare the machine
		j.Sync().WantExit(0)
		return len(j.Status().Overdue) > 0
	})
	j.Run("status").WantStdout("app.log has had no current copy since", "younger than")
}
