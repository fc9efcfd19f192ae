// Package daemon keeps a config's jobs running until it is told to stop.
//
// A reload builds and checks the new jobs before it stops the old ones, so a bad
// config changes nothing. Stopping a job is safe at any instant, which is why a
// reload can simply start every job again. Their views stay mounted meanwhile, and commands wait.
//
// Each job has a supervisor, so one that cannot run keeps trying beside the others.
package daemon

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"sync-agent/cmd/internal/hook"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	// Reload reads the config again.
	Reload func() (*configs.Config, error)
}

type daemon struct {
	console    *report.Console
	config     *configs.Config
	readConfig func() (*configs.Config, error)
	log        *slog.Logger
	monitor    *monitor.Monitor // nil unless listen is set
	service    service
	desks      desks
	// notices bounds the notices of failed jobs that are under way, since all may fail for lack of descriptors.
	notices   *semaphore.Weighted
	anyJobRan atomic.Bool
}

// Run returns nil when ctx ends, and an error if not one job can start.
func Run(ctx context.Context, options Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	// A reader of the output that leaves must not end the process. Ignoring the signal would pass on to hooks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	d := &daemon{
		console:    options.Console,
		config:     options.Config,
		readConfig: options.Reload,
		log:        options.Console.SpoolDaemon(options.Config.LogFormat == configs.JSONLogs),
		desks:      desks{byDir: map[string]*desk{}},
		notices:    semaphore.NewWeighted(8),
	}
	if log := d.console.PipedLog(); log != nil {
		stopRelay, err := hook.Relay(log)
		if err != nil {
			return err
		}
		defer stopRelay()
	}
	stopWatchdog := d.service.startWatchdog(ctx)
	defer stopWatchdog()
	first, err := d.wire(ctx, d.config)
	if err != nil {
		return err
	}
	d.monitor, err = d.listen(d.config)
	if err != nil {
		first.discard()
		return err
	}
	defer d.replaceMonitor(nil)
	first.open(d.monitor)
	first.start(ctx, d.monitor)
	return d.supervise(ctx, first, hangups)
}

// supervise runs one generation after another.
func (d *daemon) supervise(ctx context.Context, current *generation, hangups <-chan os.Signal) (err error) {
	defer func() {
		current.stop()
		d.desks.closeVacant(anyDir)
		current.unmountViews()
	}()
	for {
		d.service.current.Store(current)
		if err := d.awaitHangup(ctx, current, hangups); err != nil || ctx.Err() != nil {
			return err
		}
		d.service.reloading()
		current, err = d.reload(ctx, current)
		if err != nil {
			return err
		}
		d.desks.closeVacant(anyDir)
	}
}

// startLimit ends the wait for a job whose endpoint is slow to answer.
const startLimit = 10 * time.Second

// awaitHangup also returns when ctx ends, or no job has ever started and each has failed. Meanwhile it
// tells systemd once the jobs are under way, so that systemctl start fails for a wrong key or
// bucket, and units that come after this one find the views mounted.
func (d *daemon) awaitHangup(ctx context.Context, current *generation, hangups <-chan os.Signal) error {
	tried := current.tried
	overdue := time.After(startLimit)
	ready := sync.OnceFunc(d.service.ready)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
			return nil
		case <-overdue:
			ready()
		case <-tried:
			if !d.anyJobRan.Load() && ctx.Err() == nil {
				current.reportOpenErrors(d.console)
				return report.CouldNotRun
			}
			tried = nil
			ready()
		}
	}
}
