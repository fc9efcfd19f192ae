package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// candidate is a new config that is ready to be started.
type candidate struct {
	config     *configs.Config
	generation *generation
	monitor    *monitor.Monitor // the running one, unless listen has changed
}

// reload returns the generation that runs afterwards. It fails only if neither the new config nor the old one can be wired.
func (d *daemon) reload(ctx context.Context, old *generation) (*generation, error) {
	next, err := d.prepare(ctx)
	if err != nil {
		d.log.Error("the new config is refused, and the old one keeps running: " + entry.Explain(err))
		return old, nil
	}
	old.stop()
	next.generation.open(next.monitor)
	err = next.generation.newFailure(old)
	if err == nil {
		next.generation.takeOver(old)
		next.generation.start(ctx, next.monitor)
		d.config = next.config
		d.replaceMonitor(next.monitor)
		d.log.Info("reloaded the config and the credentials")
		return next.generation, nil
	}

	next.generation.discard()
	if next.monitor != nil && next.monitor != d.monitor {
		next.monitor.Close()
	}
	d.log.Error("the new config cannot be started, so the old one is: " + entry.Explain(err))
	again, err := d.wire(ctx, d.config)
	if err != nil {
		return old, err
	}
	again.open(d.monitor)
	again.takeOver(old)
	again.start(ctx, d.monitor)
	return again, nil
}

// newFailure is the first job that cannot be opened, unless it could not run under the old config either.
// A new job for which there is no room is no fault of the config.
func (g *generation) newFailure(old *generation) error {
	for i, err := range g.openErrors {
		wiring := g.jobs[i].wiring
		former := old.find(wiring)
		failedBefore := former != nil && former.failure != nil
		onlyLacksRoom := former == nil && errors.Is(err, job.ErrNoRoom)
		if err != nil && !failedBefore && !onlyLacksRoom {
			return fmt.Errorf("%s: %w", wiring.Config.Name, err)
		}
	}
	return nil
}

// prepare does all that can be done while the old jobs still run.
func (d *daemon) prepare(ctx context.Context) (*candidate, error) {
	config, err := d.readConfig()
	if err != nil {
		return nil, err
	}
	next, err := d.wire(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := d.checkChangedJobs(ctx, next); err != nil {
		next.discard()
		return nil, err
	}
	m := d.monitor
	if config.Listen != d.config.Listen {
		m, err = d.listen(config)
		if err != nil {
			next.discard()
			return nil, err
		}
	}
	return &candidate{config: config, generation: next, monitor: m}, nil
}

// checkChangedJobs tries the ends of the jobs that are new or changed. An outage is not the config's fault.
func (d *daemon) checkChangedJobs(ctx context.Context, next *generation) error {
	for _, s := range next.jobs {
		w := s.wiring
		unchanged := slices.ContainsFunc(d.config.Jobs, func(old configs.Job) bool {
			return old.From == w.Config.From && old.To == w.Config.To
		})
		if unchanged {
			continue
		}
		for _, check := range []func(context.Context) error{w.CheckSource, w.Destination.Check} {
			if err := check(ctx); err != nil && !errors.Is(err, pace.ErrUnreachable) {
				return fmt.Errorf("%s: %w", w.Config.Name, err)
			}
		}
	}
	return nil
}
