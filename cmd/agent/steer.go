package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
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
	commands := []*cobra.Command{
		steeringCommand(app, control.Pause, "Stop the running agent's transfers; it still records changes", always("paused")),
		steeringCommand(app, control.Resume, "Let a paused agent go on", always("resumed")),
		steeringCommand(app, control.Retry, "Have the running agent try the failed paths again now",
			func(count int64) string { return fmt.Sprintf("trying %d failed paths again", count) }),
		rescan,
	}
	return append(commands, confirmationCommands(app)...)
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
				reply, err := control.Send(ctx, known.Dir, action)
				if err != nil {
					return err
				}
				if app.Console.JSON {
					report.Emit(app.Console, steeredLine{Type: action, Job: known.Name, Count: reply.Count})
				} else {
					app.Console.Printf("%s: %s", entry.Printable(known.Name), describe(reply.Count))
				}
				return nil
			})
		},
	}
}
