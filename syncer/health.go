package syncer

import (
	"time"

	"sync-agent/syncer/health"
)

// Progress is what the run under way has to show, or nil between runs.
func (e *Engine) Progress() *health.Run {
	r := e.current.Load()
	if r == nil {
		return nil
	}
	run := &health.Run{
		Activities: r.tracker.Activities(),
		Began:      r.workers.Began,
		Continuous: r.follower != nil,
		Crawling:   e.opts.Endpoints.Crawling(time.Now().Add(-time.Minute)),
	}
	if run.Continuous {
		run.ScannedUntil = r.follower.ScannedUntil()
	}
	return run
}
