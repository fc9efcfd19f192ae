package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// confirmation is a user's word that a mass change of one kind was meant.
type confirmation struct {
	command control.Command
	short   string
	list    func(*state.Reader, func(entry.Path)) error
	confirm func(*state.DB) (count int64, err error)
}

func confirmationCommands(app *cli.App) []*cobra.Command {
	deletes := confirmation{
		command: control.ConfirmDeletes,
		short:   "Say that the files which have gone were meant to go; a mirror then deletes them",
		list:    (*state.Reader).EachUnconfirmedDeletion,
		confirm: (*state.DB).ConfirmDeletions,
	}
	overwrites := confirmation{
		command: control.ConfirmOverwrites,
		short:   "Say that the files which have been rewritten were meant to be; the held ones then replace their stored versions",
		list:    (*state.Reader).EachHeldOverwrite,
		confirm: (*state.DB).ConfirmOverwrites,
	}
	return []*cobra.Command{deletes.newCommand(app), overwrites.newCommand(app)}
}

func (c confirmation) newCommand(app *cli.App) *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   string(c.command) + " [SOURCE DEST]",
		Short: c.short,
		Args:  cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			return app.EachJob(command.Context(), args, func(ctx context.Context, known job.Known) error {
				result := &report.Confirmation{Type: c.command, Job: known.Name, DryRun: dryRun}
				if err := c.run(ctx, app.Console, known, result); err != nil {
					return err
				}
				result.Print(app.Console)
				return nil
			})
		},
	}
	command.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "list the files that would be confirmed, and confirm nothing")
	return command
}

func (c confirmation) run(ctx context.Context, console *report.Console, known job.Known, result *report.Confirmation) error {
	reader, err := state.OpenReader(known.Dir)
	if err != nil {
		return err
	}
	defer reader.Close()
	brake, err := syncer.ReadBrake(reader)
	if err != nil {
		return err
	}
	mode, err := reader.Mode()
	if err != nil {
		return err
	}
	result.Before = brake.MassChange
	result.KeepsCatalog = mode.Catalog
	if result.DryRun {
		return c.list(reader, func(path entry.Path) { result.AddPath(console, path) })
	}

	reply, err := control.Send(ctx, known.Dir, c.command)
	if errors.Is(err, control.ErrNotRunning) {
		result.WaitsForRun = true
		result.Count, err = c.confirmInState(known)
	} else if err == nil {
		result.WaitsForRun = reply.Run == nil || !reply.Run.Daemon
		result.Count = reply.Count
	}
	return err
}

// confirmInState is for a job that no agent is running, as between two one-off runs.
func (c confirmation) confirmInState(known job.Known) (int64, error) {
	db, err := state.Reopen(known.Dir)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return c.confirm(db)
}
