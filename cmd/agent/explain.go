package main

import (
	"errors"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/explain"
	"sync-agent/cmd/internal/job"
)

func explainCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "explain PATH [SOURCE DEST]",
		Short: "Say why a path is, or is not, at the destination",
		Long: `Name the rule, the timer or the error that decides a path.

PATH is a file's path on this machine, or its path within the source. The rules are
those of the config file or, without one, those that the job last ran with.`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("expected a PATH")
			}
			return cli.SourceAndDest(command, args[1:])
		},
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.Load(args[1:]...)
			if err != nil {
				return err
			}
			jobs, err := job.Find(command.Context(), config)
			if err != nil {
				return err
			}
			// SOURCE and DEST alone only say which job is meant.
			asLastRun := len(args) > 1 && len(app.Flags.Excludes)+len(app.Flags.Set) == 0
			return explain.Path(app.Console, jobs, args[0], asLastRun)
		},
	}
}
