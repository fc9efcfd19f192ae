package main

import (
	"context"
	"errors"
	"fmt"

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
	always := func(text string) func(int64) string { return func(int64) string { return text } }
	rescan := steeringCommand(app, control.Rescan, "Have the running agent scan the whole source now", always("scanning"))
	rescan.Flags().Bool(string(control.AcceptSource), false, "take the file systems that are at the source now for the right ones")
	return []*cobra.Command{
		steeringCommand(app, control.Pause, "Stop the running agent's transfers; it still records changes", always("paused")),
		steeringCommand(app, control.Resume, "Let a paused agent go on", always("resumed")),
		steeringCommand(app, control.Retry, "Have the running agent try the failed paths again now",
			func(count int64) string { return fmt.Sprintf("trying %d failed paths again", count) }),
		rescan,
		steeringCommand(app, control.ConfirmDeletes, "Say that the files which have gone were meant to go; a mirror then deletes them",
			describeConfirmation),
		steeringCommand(app, control.ConfirmOverwrites, "Let files replace the newer versions in a catalog that the job was taken up from",
			func(count int64) string { return report.Files(count) + " may now replace newer versions" }),
	}
}

// steeringCommand sends the action to each job. Describe words the result, from the number of paths concerned.
func steeringCommand(app *cli.App, action control.Command, short string, describe func(count int64) string) *cobra.Command {
	return &cobra.Command{
		Use:   string(action) + " [SOURCE DEST]",
		Short: short,
		Args:  cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			// Only rescan has this flag.
			if accept, _ := command.Flags().GetBool(string(control.AcceptSource)); accept {
				action = control.AcceptSource
			}
			return app.EachJob(command.Context(), args, func(ctx context.Context, known job.Known) error {
				count, err := steer(ctx, known, action)
				if err != nil {
					return err
				}
				if app.Console.JSON {
					report.Emit(app.Console, steeredLine{Type: action, Job: known.Name, Count: count})
				} else {
					app.Console.Printf("%s: %s", entry.Printable(known.Name), describe(count))
				}
				return nil
			})
		},
	}
}

func describeConfirmation(count int64) string {
	if count == 0 {
		return "no deletions of files are waiting, so none was confirmed"
	}
	return "confirmed the deletion of " + report.Files(count)
}

// steer writes a confirmation to the state itself if no agent is running, as between two one-off runs.
func steer(ctx context.Context, known job.Known, command control.Command) (int64, error) {
	reply, err := control.Send(ctx, known.Dir, command)
	if err == nil {
		return reply.Count, nil
	}
	isConfirmation := command == control.ConfirmDeletes || command == control.ConfirmOverwrites
	if !isConfirmation || !errors.Is(err, control.ErrNotRunning) {
		return 0, err
	}
	db, err := state.Reopen(known.Dir)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if command == control.ConfirmOverwrites {
		return db.ConfirmOverwrites()
	}
	return db.ConfirmDeletions()
}
