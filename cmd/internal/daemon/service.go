package daemon

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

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
			for _, supervisor := range g.jobs {
				if j := supervisor.job.Load(); j != nil {
					j.Live() // a deadlocked job blocks here
				}
			}
		}
		notify(systemd.SdNotifyWatchdog)
	}
}

func (s *service) reloading() { notify(systemd.SdNotifyReloading) }

func (s *service) ready() { notify(systemd.SdNotifyReady) }
