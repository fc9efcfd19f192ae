package brake

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// watch starts a daemon with metrics and notifications, and returns a way to await one of the latter.
func watch(j *rig.Job) (monitor *rig.Monitor, awaitNotice func(text string)) {
	j.T.Helper()
	notices := rig.NewTree(j.T, nil)
	j.Set("listen=127.0.0.1:0", fmt.Sprintf(`notifyCommand=["tee", "-a", %q]`, notices.Path("log")))
	j.Launch()
	return j.Agent.FindMonitor(j.Daemon), func(text string) {
		j.T.Helper()
		j.Daemon.Eventually("a notice says "+text, func() bool {
			for line := range strings.Lines(notices.Files()["log"]) {
				if strings.Contains(line, `"event":"mass_change"`) && strings.Contains(line, text) {
					return true
				}
			}
			return false
		})
	}
}

func series(j *rig.Job, metric string) string {
	return fmt.Sprintf("%s{job_name=%q}", metric, filepath.Base(j.Source.Root))
}

func awaitBlocked(j *rig.Job) {
	j.T.Helper()
	j.AwaitStatus("the job is blocked", func(s rig.Status) bool { return s.State == "blocked" })
}

func TestARestartedDaemonLosesNoGoodCopy(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t))
	j.Set("scanRate=100") // the first damaged files are found long before the last
	j.Source.Write(numbered("evil", 0, many))
	monitor, awaitNotice := watch(j)
	monitor.AwaitMetrics(map[string]float64{series(j, "held_overwrites"): many, series(j, "failed_files"): many})
	awaitNotice("confirm-overwrites")
	j.Deliver(rig.Files{"new": "1"})
	j.Run("status", "--wait").WantExit(3).WantStdout("blocked")
	rig.WantEqual(t, "the replaced objects", damagedObjects(j), 0)

	j.Daemon.Kill()
	j.Launch()
	awaitBlocked(j)
	j.Run("confirm-overwrites").WantExit(0).WantStdout("110 files")
	j.AwaitIdle()
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()
}

func TestAnEditOfAnOldFileTakesNoMoreRequestsThanAnyOther(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t)).Start()
	j.Deliver(rig.Files{"recent": "first"})
	j.Run("status", "--wait").WantExit(0)
	j.Proxy.ClearLog()
	j.Deliver(rig.Files{"recent": "edited", name(0): "edited"})
	j.AwaitIdle()
	requests := func(name string) int {
		return len(j.Proxy.On(s3op.PutObject, s3op.HeadObject, s3op.GetObject).Key(rig.Key(name)).Requests())
	}
	rig.WantEqual(t, "the old file's requests", requests(name(0)), requests("recent"))
	j.WantRequests(0, s3op.GetBucketVersioning)
}

func TestAWatchingDaemonLosesNoMoreThanTheCap(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t)).Start()
	j.Deliver(numbered("evil", 0, few-5))
	j.Source.Write(numbered("evil", few-5, shareSize))
	j.Run("status", "--wait").WantExit(3)
	lost := damagedObjects(j)
	if lost > few {
		t.Errorf("%d good copies are lost", lost)
	}
	rig.WantEqual(t, "the held files", statusOf(j).Held, shareSize-lost)

	for name, content := range j.Bucket.Files(rig.Prefix) {
		if strings.HasPrefix(content, "good") {
			writeOld(j.Source, rig.Files{name: content})
		}
	}
	j.AwaitIdle()
	j.Run("status", "--wait").WantExit(0)
}

func TestADaemonNamesTheLastGoodMoment(t *testing.T) {
	t.Parallel()
	for what, damage := range map[string]func(*rig.Tree){
		"overwritten": func(tree *rig.Tree) { tree.Write(numbered("evil", 0, many)) },
		"deleted":     func(tree *rig.Tree) { tree.Remove("docs") },
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			j := newShare(t, rig.NewVersionedBucket(t))
			monitor, awaitNotice := watch(j)
			j.AwaitIdle()
			j.Source.Write(rig.Files{"today": "1"})
			j.Run("status", "--wait").WantExit(0)
			good := j.Source.Snapshot()

			damage(j.Source)
			j.Run("status", "--wait").WantExit(3)
			moment := wantWayBack(j, good)
			awaitNotice("--at " + moment)
			j.Daemon.AwaitOutput("--at " + moment)
			monitor.AwaitMetrics(map[string]float64{series(j, "mass_change"): 1, series(j, "held_overwrites"): 0})
			if _, metrics := monitor.Get("/metrics"); !strings.Contains(metrics, `moment="`+moment+`"`) {
				t.Errorf("no metric names %s", moment)
			}
			j.Restore("", "--at", "now").WantExact(j.Source.Root)
		})
	}
}
