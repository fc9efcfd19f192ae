package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
)

type steeredLine struct {
	Type  control.Command `json:"type"`
	Job   string          `json:"job"`
	Count int64           `json:"count"`
}

func steeringCommands(app *cli.App) []*cobra.Command {
	var acceptSource bool
	steering := func(command control.Command, short string, done func(count int64) string) *cobra.Command {
		return &cobra.Command{
			Use: string(command) + " [SOURCE DEST]", Short: short, Args: cli.SourceAndDest,
			RunE: func(c *cobra.Command, args []string) error {
				if acceptSource {
					command = control.AcceptSource
				}
				return app.EachJob(c.Context(), args, func(ctx context.Context, known job.Known) error {
					count, err := steer(ctx, known, command)
					if err == nil && app.Console.JSON {
						report.Emit(app.Console, steeredLine{Type: command, Job: known.Name, Count: count})
					} else if err == nil {
						app.Console.Printf("%s: %s", entry.Printable(known.Name), done(count))
					}
					return err
				})
			},
		}
	}
	say := func(text string) func(int64) string { return func(int64) string { return text } }
	rescan := steering(control.Rescan, "Have the running agent scan the whole source now", say("scanning"))
	rescan.Flags().BoolVar(&acceptSource, "accept-source", false, "take the file systems that are at the source now for the right ones")
	return []*cobra.Command{
		steering(control.Pause, "Stop the running agent's transfers; it still records changes", say("paused")),
		steering(control.Resume, "Let a paused agent go on", say("resumed")),
		steering(control.Retry, "Have the running agent try the failed paths again now",
			func(count int64) string { return fmt.Sprintf("trying %d failed paths again", count) }),
		rescan,
		steering(control.ConfirmDeletes, "Let the deletions that are waiting go ahead, where deletes is mirror",
			func(count int64) string { return fmt.Sprintf("confirmed the deletion of %s", report.Files(count)) }),
	}
}

// steer goes to the state itself for a confirmation, which one-off runs need between two of them.
func steer(ctx context.Context, known job.Known, command control.Command) (int64, error) {
	reply, err := control.Send(ctx, known.Dir, command)
	if err == nil {
		return reply.Count, nil
	}
	if command != control.ConfirmDeletes || !errors.Is(err, control.ErrNotRunning) {
		return 0, err
	}
	db, err := state.Reopen(known.Dir)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return db.ConfirmDeletions(time.Now())
}
