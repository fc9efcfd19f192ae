package daemon

import (
	"context"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
)

// serve runs one job until ctx ends or the job cannot go on. The others are not held up by it.
func (d *daemon) serve(ctx context.Context, j *job.Job) report.Exit {
	name := j.Config.Name
	d.log.Info("started", "job", name, "source", j.Identity.Source, "destination", j.Identity.Destination)
	unmount, err := d.mountView(ctx, j)
	if err != nil {
		d.log.Error("the view cannot be mounted: "+entry.Explain(err), "job", name)
	} else {
		defer unmount()
	}
	summary := j.Engine.Serve(ctx)
	if summary.Err != nil {
		d.log.Error("the job cannot run: "+entry.Explain(summary.Err), "job", name)
		j.Close() // so that status shows it as stopped
		return report.CouldNotRun
	}
	d.log.Info("stopped: "+report.Tally(&summary.Counts), "job", name)
	if d.Console.JSON {
		report.Emit(d.Console, report.NewSummaryLine(name, &summary))
	}
	return report.Done
}
