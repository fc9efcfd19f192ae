// Package daemon keeps a config's jobs running until it is told to stop.
//
// A reload builds and checks the new jobs before it stops the old ones, so a bad
// config changes nothing. Stopping a job is safe at any instant, which is why a
// reload can simply start every job again.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	// Reload reads the config again.
	Reload func() (*configs.Config, error)
}

type daemon struct {
	Options
	log     *slog.Logger
	monitor *monitor.Monitor // nil unless listen is set
	service service
}

// generation is the jobs of one reading of the config.
type generation struct {
	jobs   []*job.Job
	stop   context.CancelFunc
	ended  chan struct{} // closed when no job runs any more
	codes  []report.Exit
	failed []atomic.Bool // by job: it has given up
}

// Run returns nil when ctx ends, and an error if no job can run.
func Run(ctx context.Context, options Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	d := &daemon{Options: options, log: options.Console.Logger(options.Config.LogFormat == configs.JSONLogs)}
	defer d.service.attend(ctx)()
	wirings, err := d.wire(ctx, d.Config)
	if err != nil {
		return err
	}
	if d.monitor, err = d.listen(d.Config); err != nil {
		closeAll(wirings)
		return err
	}
	defer d.replaceMonitor(nil)
	current, err := d.start(ctx, wirings, d.monitor)
	for err == nil {
		d.service.ready(ctx, current)
		select {
		case <-current.ended:
			current.close()
			if ctx.Err() != nil {
				return nil
			}
			return report.Worst(current.codes...).Err()
		case <-hangups:
			d.service.reloading()
			current, err = d.reload(ctx, current)
		}
	}
	return err
}

func (d *daemon) wire(ctx context.Context, config *configs.Config) ([]*job.Wiring, error) {
	var wirings []*job.Wiring
	for i := range config.Jobs {
		observer := report.Log{Console: d.Console, Logger: d.log, Job: config.Jobs[i].Name}
		wiring, err := job.Wire(ctx, config, &config.Jobs[i], job.Options{Patient: true, Observer: observer})
		if err != nil {
			closeAll(wirings)
			return nil, fmt.Errorf("%s: %w", config.Jobs[i].Name, err)
		}
		wirings = append(wirings, wiring)
	}
	return wirings, nil
}

func closeAll(wirings []*job.Wiring) {
	for _, wiring := range wirings {
		wiring.Close()
	}
}

// start opens all the jobs or none.
func (d *daemon) start(ctx context.Context, wirings []*job.Wiring, m *monitor.Monitor) (*generation, error) {
	g := &generation{ended: make(chan struct{}), codes: make([]report.Exit, len(wirings)), failed: make([]atomic.Bool, len(wirings))}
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
		j.Close()
	}
}

// reload fails only if neither the new config nor the old one can be started.
func (d *daemon) reload(ctx context.Context, old *generation) (*generation, error) {
	config, err := d.Reload()
	var wirings []*job.Wiring
	if err == nil {
		wirings, err = d.wire(ctx, config)
	}
	if err == nil {
		err = d.vet(ctx, wirings)
	}
	m := d.monitor
	if err == nil && config.Listen != d.Config.Listen {
		m, err = d.listen(config)
	}
	if err != nil {
		closeAll(wirings)
		d.log.Error("the new config is refused, and the old one keeps running: " + entry.Explain(err))
		return old, nil
	}
	old.close()
	next, err := d.start(ctx, old.handOver(wirings), m)
	if err == nil {
		d.Config = config
		d.replaceMonitor(m)
		d.log.Info("reloaded the config and the credentials")
		return next, nil
	}
	if m != nil && m != d.monitor {
		m.Close()
	}
	d.log.Error("the new config cannot be started, so the old one is: " + entry.Explain(err))
	if wirings, err = d.wire(ctx, d.Config); err != nil {
		return nil, err
	}
	return d.start(ctx, old.handOver(wirings), d.monitor)
}

// vet tries the ends of the jobs that are new or changed. An outage is not the config's fault.
func (d *daemon) vet(ctx context.Context, wirings []*job.Wiring) error {
	for _, w := range wirings {
		unchanged := slices.ContainsFunc(d.Config.Jobs, func(old configs.Job) bool {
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

// handOver keeps paused jobs paused.
func (g *generation) handOver(wirings []*job.Wiring) []*job.Wiring {
	for _, w := range wirings {
		if slices.ContainsFunc(g.jobs, func(j *job.Job) bool { return j.Identity == w.Identity && j.Pause.IsShut() }) {
			w.Pause.Shut()
		}
	}
	return wirings
}
