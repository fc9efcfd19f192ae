package daemon

import (
	"context"

	"sync-agent/cmd/internal/alert"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

func (s *supervisor) notifier() alert.Notifier {
	return alert.Notifier{Config: s.wiring.Config, Note: s.wiring.Note}
}

// serve runs the job until ctx ends, which is no error, or the job cannot go on.
func (s *supervisor) serve(ctx context.Context, j *job.Job) syncer.Summary {
	d := s.daemon
	name := j.Config.Name
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	notifier := s.notifier()
	notifier.Watch(ctx, j)
	j.KeepWindow(ctx)
	j.WarnOfDelays(ctx)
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
		return summary
	}
	if j.Wiring.Scheduled() {
		d.log.Info("stopped", "job", name)
		return summary
	}
	d.log.Info("stopped: "+report.Tally(&summary.Counts), "job", name)
	if d.console.JSON {
		report.Emit(d.console, report.NewSummaryLine(name, &summary))
	}
	return summary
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
