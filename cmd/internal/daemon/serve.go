package daemon

import (
	"context"

	"sync-agent/cmd/internal/alert"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// serve runs one job until ctx ends or the job cannot go on. The others are not held up by it.
func (d *daemon) serve(ctx context.Context, j *job.Job) report.Exit {
	name := j.Config.Name
	d.log.Info("started", "job", name, "source", j.Wiring.ShownSource(), "destination", j.Wiring.Identity.Destination)
	unmount, err := d.mountView(ctx, j)
	if err != nil {
		d.log.Error("the view cannot be mounted: "+entry.Explain(err), "job", name)
	} else {
		defer unmount()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	notifier := alert.Notifier{Config: j.Config, Note: j.Wiring.Note}
	notifier.Watch(ctx, j)
	j.KeepWindow(ctx)
	// The next pass may be hours away, and a job that watches makes none.
	if _, err := j.Snapshots.ReleaseLeftovers(ctx); err != nil {
		d.log.Error(entry.Explain(err), "job", name)
	}
	var summary syncer.Summary
	if j.Wiring.Scheduled() {
		summary.Err = j.Runner.Serve(ctx, func(run *syncer.Summary) {
			d.summarize(name, run)
			notifier.RunEnded(ctx, run)
		})
	} else {
		summary = j.Engine.Serve(ctx)
	}
	if summary.Err != nil {
		cancel()
		d.log.Error("the job cannot run: "+entry.Explain(summary.Err), "job", name)
		j.Wiring.Close() // so that status shows it as stopped
		notifier.RunEnded(ctx, &summary)
		return report.CouldNotRun
	}
	if j.Wiring.Scheduled() {
		d.log.Info("stopped", "job", name)
		return report.Done
	}
	d.log.Info("stopped: "+report.Tally(&summary.Counts), "job", name)
	if d.console.JSON {
		report.Emit(d.console, report.NewSummaryLine(name, &summary))
	}
	return report.Done
}

// summarize logs the end of a run of a scheduled job.
func (d *daemon) summarize(name string, run *syncer.Summary) {
	log := d.log.Info
	text := "the run is complete: "
	if report.ExitOf(run) != report.Done {
		log = d.log.Error
		text = "the run is incomplete: "
	}
	text += report.Tally(&run.Counts)
	if run.Err != nil {
		text += "; " + entry.Explain(run.Err)
	}
	log(text, "job", name, "execution", run.ID)
	if d.console.JSON {
		report.Emit(d.console, report.NewSummaryLine(name, run))
		_ = d.console.Flush() // the job matters more than a reader that has left
	}
}
