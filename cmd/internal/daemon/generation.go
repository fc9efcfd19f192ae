package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
)

// generation is the jobs of one reading of the config.
type generation struct {
	jobs       []*supervisor
	openErrors []error // by job
	cancel     context.CancelFunc
	running    sync.WaitGroup
	// tried is closed once each job has got under way or failed.
	tried chan struct{}
}

// wire fails for what is wrong with the config itself.
func (d *daemon) wire(ctx context.Context, config *configs.Config) (*generation, error) {
	g := &generation{tried: make(chan struct{})}
	for i := range config.Jobs {
		s := d.newSupervisor(i, config.Jobs[i].Name)
		if err := s.wire(ctx, config); err != nil {
			g.discard()
			return nil, fmt.Errorf("%s: %w", config.Jobs[i].Name, err)
		}
		g.jobs = append(g.jobs, s)
	}
	return g, nil
}

func (s *supervisor) wire(ctx context.Context, config *configs.Config) error {
	wiring, err := job.Wire(ctx, config, &config.Jobs[s.place], job.Options{Patient: true, Observer: s.events})
	if err == nil {
		s.wiring = wiring
	}
	return err
}

func (g *generation) open(m *monitor.Monitor) {
	for _, s := range g.jobs {
		g.openErrors = append(g.openErrors, s.open(m))
	}
}

// discard is for a generation that has not been started.
func (g *generation) discard() {
	for _, s := range g.jobs {
		s.close()
	}
}

// start comes after open.
func (g *generation) start(ctx context.Context, m *monitor.Monitor) {
	g.showOn(m)
	ctx, g.cancel = context.WithCancel(ctx)
	for i, s := range g.jobs {
		g.running.Go(func() { s.run(ctx, m, g.openErrors[i]) })
	}
	go func() {
		for _, s := range g.jobs {
			select {
			case <-s.tried:
			case <-ctx.Done():
				return
			}
		}
		close(g.tried)
	}()
}

// stop leaves the views mounted.
func (g *generation) stop() {
	g.cancel()
	g.running.Wait()
}

// unmountViews comes after stop. A view that is in use takes a second, so they go side by side.
func (g *generation) unmountViews() {
	var unmounting sync.WaitGroup
	for _, s := range g.jobs {
		if s.view != nil {
			unmounting.Go(s.view.unmount)
			s.view = nil
		}
	}
	unmounting.Wait()
}

// find returns the job with the same ends, or nil.
func (g *generation) find(w *job.Wiring) *supervisor {
	i := slices.IndexFunc(g.jobs, func(s *supervisor) bool { return s.wiring.Identity == w.Identity })
	if i < 0 {
		return nil
	}
	return g.jobs[i]
}

// takeOver keeps the pauses of a stopped generation, and those of its views whose settings are the same.
func (g *generation) takeOver(old *generation) {
	for _, s := range g.jobs {
		former := old.find(s.wiring)
		if former == nil {
			continue
		}
		keepPaused(former.wiring, s.wiring)
		if former.view != nil && former.view.suits(s.wiring) {
			s.view = former.view
			former.view = nil
		}
	}
	old.unmountViews()
}

// reportOpenErrors is for scripts, which get an error line for each job if none could be run.
func (g *generation) reportOpenErrors(console *report.Console) {
	for i, err := range g.openErrors {
		if err != nil && console.JSON {
			console.Error(g.jobs[i].events.Job, err)
		}
	}
}
