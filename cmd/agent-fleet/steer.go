package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/fleet"
)

func statusCommand(app *application) *cobra.Command {
	return &cobra.Command{
		Use:   "status [SOURCE DEST]",
		Short: "Tell how far each job's latest run has got",
		Args:  cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			return app.steerEach(command.Context(), args, func(f *fleet.Fleet, job target) error {
				return f.Status(command.Context(), job.name)
			})
		},
	}
}

func cancelCommand(app *application) *cobra.Command {
	var schedule bool
	command := &cobra.Command{
		Use:   "cancel [SOURCE DEST]",
		Short: "End each job's run; the next one carries on from there",
		Args:  cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			return app.steerEach(command.Context(), args, func(f *fleet.Fleet, job target) error {
				if schedule {
					if err := f.Unschedule(command.Context(), job.name); err != nil {
						return err
					}
				}
				return f.Cancel(command.Context(), job.name)
			})
		},
	}
	command.Flags().BoolVar(&schedule, "schedule", false, "remove the job's schedule too")
	return command
}

func confirmDeletesCommand(app *application) *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   "confirm-deletes [SOURCE DEST]",
		Short: "Say that the files which the last run found gone were meant to go; a mirror's next run then deletes them",
		Args:  cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			return app.steerEach(command.Context(), args, func(f *fleet.Fleet, job target) error {
				return f.ConfirmDeletes(command.Context(), job.name, dryRun)
			})
		},
	}
	command.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "list the files that would be confirmed, and confirm nothing")
	return command
}
