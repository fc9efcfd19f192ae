// Package daemon keeps a config's jobs running until it is told to stop.
//
// A reload builds and checks the new jobs before it stops the old ones, so a bad
// config changes nothing. Stopping a job is safe at any instant, which is why a
// reload can simply start every job again.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"sync-agent/cmd/internal/job"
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
}

// Run returns nil when ctx ends, and an error if no job can run.
func Run(ctx context.Context, options Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	d := &daemon{
		console:    options.Console,
		config:     options.Config,
		readConfig: options.Reload,
		log:        options.Console.Logger(options.Config.LogFormat == configs.JSONLogs),
	}
	stopWatchdog := d.service.startWatchdog(ctx)
	defer stopWatchdog()
	wirings, err := d.wire(ctx, d.config)
	if err != nil {
		return err
	}
	d.monitor, err = d.listen(d.config)
	if err != nil {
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
		observer := report.Log{Console: d.console, Logger: d.log, Job: config.Jobs[i].Name}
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
