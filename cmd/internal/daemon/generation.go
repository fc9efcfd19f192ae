package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/cmd/internal/report"
)

// generation is the jobs of one reading of the config.
type generation struct {
	jobs   []*job.Job
	stop   context.CancelFunc
	ended  chan struct{} // closed when no job runs any more
	codes  []report.Exit
	failed []atomic.Bool // by job: it has given up
}

// start opens all the jobs or none.
func (d *daemon) start(ctx context.Context, wirings []*job.Wiring, m *monitor.Monitor) (*generation, error) {
	g := &generation{
		ended:  make(chan struct{}),
		codes:  make([]report.Exit, len(wirings)),
		failed: make([]atomic.Bool, len(wirings)),
	}
	for _, wiring := range wirings {
		if m != nil {
			wiring.Page = m.PageAddress()
		}
		opened, err := wiring.Open()
		if err != nil {
			closeAll(wirings)
			return nil, fmt.Errorf("%s: %w", wiring.Config.Name, err)
		}
		g.jobs = append(g.jobs, opened)
	}
	g.showOn(m)
	ctx, g.stop = context.WithCancel(ctx)
	var running sync.WaitGroup
	for i, j := range g.jobs {
		running.Go(func() {
			g.codes[i] = d.serve(ctx, j)
			g.failed[i].Store(g.codes[i] != report.Done)
		})
	}
	go func() {
		running.Wait()
		close(g.ended)
	}()
	return g, nil
}

func (g *generation) close() {
	g.stop()
	<-g.ended
	for _, j := range g.jobs {
		j.Wiring.Close()
	}
}

// keepPaused pauses the next generation's jobs that are paused in this one.
func (g *generation) keepPaused(wirings []*job.Wiring) {
	for _, w := range wirings {
		if slices.ContainsFunc(g.jobs, func(j *job.Job) bool { return j.Wiring.Identity == w.Identity && j.Wiring.Pacing.Pause.IsShut() }) {
			w.Pacing.Pause.Shut()
		}
	}
}
