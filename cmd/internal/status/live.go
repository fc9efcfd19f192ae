package status

import (
	"context"
	"errors"
	"time"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// Watch goes on after a job's errors, so that it can show an agent that reloads or restarts.
func (v *View) Watch(ctx context.Context, app *cli.App, locations []string) error {
	app.RunsUntilStopped.Store(true)
	v.frame = report.NewFrame(v.Console)
	for {
		err := app.EachJob(ctx, locations, func(ctx context.Context, known job.Known) error {
			err := v.Show(ctx, known)
			if err != nil && ctx.Err() == nil {
				v.frame.AddError(known.Name, err)
			}
			return nil
		})
		if ctx.Err() != nil {
			return nil
		}
		if _, isCode := errors.AsType[report.Exit](err); err != nil && !isCode {
			return err
		}
		if err := v.frame.Draw(); err != nil {
			return nil // the last flush reports a failed write
		}
		if pace.Sleep(ctx, time.Second) != nil {
			return nil
		}
	}
}

type pageLine struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// PrintPages prints one address for each agent that listens.
func PrintPages(ctx context.Context, app *cli.App, locations []string) error {
	printed := map[string]bool{}
	missing := entry.WithCure(control.ErrNotRunning, "start it with agent sync, with listen set")
	err := app.EachJob(ctx, locations, func(ctx context.Context, known job.Known) error {
		reply, err := control.Send(ctx, known.Dir, control.Look)
		switch {
		case errors.Is(err, control.ErrNotRunning):
			return nil
		case err != nil:
			return err
		case reply.Page == "":
			missing = entry.Refusal("the agent serves no status page", "set listen: 127.0.0.1:9464 in its config, and reload it")
			return nil
		case printed[reply.Page]:
		case app.Console.JSON:
			report.Emit(app.Console, pageLine{Type: "page", URL: reply.Page})
		default:
			app.Console.Printf("%s", reply.Page)
		}
		printed[reply.Page] = true
		return nil
	})
	if err == nil && len(printed) == 0 {
		return missing
	}
	return err
}
