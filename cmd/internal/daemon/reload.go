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
	config  *configs.Config
	wirings []*job.Wiring
	monitor *monitor.Monitor // the running one, unless listen has changed
}

// reload fails only if neither the new config nor the old one can be started.
func (d *daemon) reload(ctx context.Context, old *generation) (*generation, error) {
	next, err := d.prepare(ctx)
	if err != nil {
		d.log.Error("the new config is refused, and the old one keeps running: " + entry.Explain(err))
		return old, nil
	}
	old.close()
	old.keepPaused(next.wirings)
	started, err := d.start(ctx, next.wirings, next.monitor)
	if err == nil {
		d.config = next.config
		d.replaceMonitor(next.monitor)
		d.log.Info("reloaded the config and the credentials")
		return started, nil
	}

	if next.monitor != nil && next.monitor != d.monitor {
		next.monitor.Close()
	}
	d.log.Error("the new config cannot be started, so the old one is: " + entry.Explain(err))
	wirings, err := d.wire(ctx, d.config)
	if err != nil {
		return nil, err
	}
	old.keepPaused(wirings)
	return d.start(ctx, wirings, d.monitor)
}

// prepare does all that can be done while the old jobs still run.
func (d *daemon) prepare(ctx context.Context) (*candidate, error) {
	config, err := d.readConfig()
	if err != nil {
		return nil, err
	}
	wirings, err := d.wire(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := d.checkChangedJobs(ctx, wirings); err != nil {
		closeAll(wirings)
		return nil, err
	}
	next := &candidate{config: config, wirings: wirings, monitor: d.monitor}
	if config.Listen != d.config.Listen {
		next.monitor, err = d.listen(config)
		if err != nil {
			closeAll(wirings)
			return nil, err
		}
	}
	return next, nil
}

// checkChangedJobs tries the ends of the jobs that are new or changed. An outage is not the config's fault.
func (d *daemon) checkChangedJobs(ctx context.Context, wirings []*job.Wiring) error {
	for _, w := range wirings {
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
