package daemon

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/pace"
)

// The delays between the tries of a job that cannot run.
const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// supervisor keeps one job running, and starts it anew for as long as it cannot run.
type supervisor struct {
	daemon *daemon
	place  int // among the config's jobs
	events report.Log
	log    *slog.Logger

	wiring *job.Wiring             // of the latest try
	job    atomic.Pointer[job.Job] // nil unless it is open
	desk   *desk                   // nil unless it is open
	view   *view                   // may be nil
	// failure is why the job does not run, until a later try is under way.
	failure error
	// tried is closed once the first try is under way or has failed.
	tried     chan struct{}
	markTried func()
}

func (d *daemon) newSupervisor(place int, name string) *supervisor {
	tried := make(chan struct{})
	return &supervisor{
		daemon:    d,
		place:     place,
		events:    report.NewLog(d.console, d.log, name),
		log:       d.log.With("job", name),
		tried:     tried,
		markTried: sync.OnceFunc(func() { close(tried) }),
	}
}

// open closes the wiring if it fails.
func (s *supervisor) open(m *monitor.Monitor) error {
	if err := job.CheckRoom(s.place, len(s.wiring.Agent.Jobs)); err != nil {
		s.close()
		return err
	}
	if m != nil {
		s.wiring.Page = m.PageAddress()
	}
	opened, err := s.wiring.Open()
	if err == nil {
		s.desk, err = s.daemon.desks.attach(opened)
	}
	if err != nil {
		s.close()
		return err
	}
	s.job.Store(opened)
	return nil
}

// close gives up the job's lock, so that status shows it as stopped and other commands can run it.
func (s *supervisor) close() {
	if s.desk != nil {
		s.desk.detach()
		s.desk = nil
	}
	s.job.Store(nil)
	s.wiring.Close()
	s.events.Flush()
	s.dropStaleView()
}

// run goes on from a first call of open, which gave openErr, until ctx ends.
func (s *supervisor) run(ctx context.Context, m *monitor.Monitor, openErr error) {
	defer s.close()
	defer s.withdrawSetback()
	delays := pace.Backoff(firstRetry, longestRetry)
	for {
		began := time.Now()
		summary := syncer.Summary{Err: openErr}
		if openErr == nil {
			summary = s.try(ctx, m)
		}
		if summary.Err == nil {
			return
		}
		s.close()
		s.daemon.desks.closeVacant(func(dir string) bool { return dir == s.wiring.StateDir() })
		s.fail(ctx, m, &summary)
		if time.Since(began) > longestRetry {
			delays.Reset()
		}
		if pace.Sleep(ctx, delays.NextBackOff()) != nil {
			return
		}
		openErr = s.reopen(ctx, m)
	}
}

// reopen wires the job anew, and so reads its credentials again.
func (s *supervisor) reopen(ctx context.Context, m *monitor.Monitor) error {
	former := s.wiring
	if err := s.wire(ctx, former.Agent); err != nil {
		return err
	}
	keepPaused(former, s.wiring)
	s.dropStaleView()
	return s.open(m)
}

// try serves the open job until it ends. One that has failed before counts as failed until it is under way.
func (s *supervisor) try(ctx context.Context, m *monitor.Monitor) syncer.Summary {
	j := s.job.Load()
	isRetry := s.failure != nil
	if !isRetry {
		s.begin(ctx, m)
	}
	serving, stop := context.WithCancel(ctx)
	ended := make(chan syncer.Summary, 1)
	go func() {
		defer stop()
		ended <- s.serve(ctx, j)
	}()
	if !comesTrue(serving, func() bool { return j.Wiring.Scheduled() || j.Engine.Live() != nil }) {
		return <-ended
	}
	s.desk.admit(serving)
	if !comesTrue(serving, func() bool { return underWay(j) }) {
		return <-ended
	}
	if isRetry {
		s.begin(ctx, m)
	}
	s.daemon.anyJobRan.Store(true)
	s.markTried()
	return <-ended
}

// comesTrue waits for the condition until ctx ends.
func comesTrue(ctx context.Context, condition func() bool) bool {
	for !condition() {
		if pace.Sleep(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

func (s *supervisor) begin(ctx context.Context, m *monitor.Monitor) {
	s.withdrawSetback()
	s.failure = nil
	s.showOn(m)
	s.log.Info("started", "source", s.wiring.ShownSource(), "destination", s.wiring.Identity.Destination)
	if s.view != nil {
		return
	}
	var err error
	s.view, err = mountView(ctx, s.wiring, s.log)
	if err != nil {
		s.log.Error("the view cannot be mounted: " + entry.Explain(err))
	}
}

// fail tells of a cause once, however often it is met.
func (s *supervisor) fail(ctx context.Context, m *monitor.Monitor, summary *syncer.Summary) {
	defer s.markTried()
	if summary.Started {
		s.daemon.anyJobRan.Store(true)
	}
	isNews := s.failure == nil || s.failure.Error() != summary.Err.Error()
	s.failure = summary.Err
	_ = control.PostSetback(s.wiring.StateDir(), s.failure) // the state's disk may be the cause; the log has it too
	s.showOn(m)
	if !isNews {
		return
	}
	s.log.Error("the job cannot run: " + entry.Explain(summary.Err))
	if s.daemon.notices.Acquire(ctx, 1) == nil {
		defer s.daemon.notices.Release(1)
		s.notifier().RunEnded(ctx, summary)
	}
}

func (s *supervisor) withdrawSetback() {
	if s.failure != nil {
		control.WithdrawSetback(s.wiring.StateDir())
	}
}

func (s *supervisor) dropStaleView() {
	if s.view != nil && s.view.isStale() {
		s.view.unmount()
		s.view = nil
	}
}

func keepPaused(former, next *job.Wiring) {
	if former.Pacing.Pause.IsShut() {
		next.Pacing.Pause.Shut()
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
