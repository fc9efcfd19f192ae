package daemon

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"sync-agent/cmd/internal/job"
	"sync-agent/syncer/pace"
)

// service keeps systemd informed, if that started the process.
type service struct {
	current atomic.Pointer[generation]
}

func notify(state string) { _, _ = systemd.SdNotify(false, state) } // systemd's own time-outs deal with a lost notice

// startWatchdog feeds the watchdog for as long as every job answers. It does not ask for
// progress: a restart cures a deadlock, but no outage.
func (s *service) startWatchdog(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopping := sync.OnceFunc(func() { notify(systemd.SdNotifyStopping) })
	context.AfterFunc(ctx, stopping)
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		go s.feedWatchdog(ctx, limit/4)
	}
	return func() {
		cancel()
		stopping() // before the process ends
	}
}

func (s *service) feedWatchdog(ctx context.Context, interval time.Duration) {
	for pace.Sleep(ctx, interval) == nil {
		if g := s.current.Load(); g != nil {
			for _, j := range g.jobs {
				j.Live() // a deadlocked job blocks here
			}
		}
		notify(systemd.SdNotifyWatchdog)
	}
}

func (s *service) reloading() { notify(systemd.SdNotifyReloading) }

// startLimit ends the wait for a job whose endpoint is slow to answer.
const startLimit = 10 * time.Second

// ready waits until the jobs are under way, so that systemctl start fails for a
// wrong key or bucket, and units that come after this one find the views mounted.
func (s *service) ready(ctx context.Context, g *generation) {
	s.current.Store(g)
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return
	}
	anyRuns := false
	deadline := time.Now().Add(startLimit)
	for i, j := range g.jobs {
		for !g.failed[i].Load() && !underWay(j) && time.Now().Before(deadline) {
			if pace.Sleep(ctx, 20*time.Millisecond) != nil {
				return
			}
		}
		anyRuns = anyRuns || !g.failed[i].Load()
	}
	if anyRuns {
		notify(systemd.SdNotifyReady)
	}
}

// underWay is true once a job has passed its first checks, or needs none because it has worked before.
func underWay(j *job.Job) bool {
	run := j.Engine.Live()
	if run == nil {
		return j.Wiring.Scheduled()
	}
	recorded, err := j.State.Job()
	scannedBefore := err == nil && !recorded.Scanned.IsZero()
	return run.Scanning || scannedBefore
}
