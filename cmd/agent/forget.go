package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
)

type forgetting struct {
	app                 *cli.App
	config              *configs.Config
	retire, yes, dryRun bool
}

func forgetCommand(app *cli.App) *cobra.Command {
	f := &forgetting{app: app}
	command := &cobra.Command{
		Use:   "forget [SOURCE DEST]",
		Short: "Remove the state of a job that has ended",
		Long: `Remove one job's state. No file and no object is removed, and a restore needs no
state. It says what is lost, and asks. A job that is running is refused.

With --retire, the catalog also says that the job has ended and claims nothing more:
its objects are no conflict to another job, and that job's deletions count in a restore.`,
		Example: `  agent forget --job projects
  agent forget --retire --yes /srv/projects s3://my-bucket/projects`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			known, err := f.pick(command.Context(), args)
			if err != nil {
				return err
			}
			return app.ReportJob(known.Name, f.run(command.Context(), known)).Err()
		},
	}
	command.Flags().BoolVar(&f.retire, "retire", false, "also have the catalog say that the job has ended")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVarP(&f.dryRun, "dry-run", "n", false, "say what would be lost, and change nothing")
	return command
}

func (f *forgetting) pick(ctx context.Context, locations []string) (_ job.Known, err error) {
	f.config, err = f.app.Load(locations...)
	if name := f.app.Flags.Job; err != nil && name != "" && len(locations) == 0 {
		// A job that has ended may have been taken out of the config already.
		f.app.Flags.Job = ""
		f.config, err = f.app.Load()
		if err == nil {
			f.config.Jobs = nil
			f.config.Picked = name
		}
	}
	if err != nil {
		return job.Known{}, err
	}
	jobs, err := job.Find(ctx, f.config)
	if err != nil {
		return job.Known{}, err
	}
	if len(jobs) == 1 {
		return jobs[0], nil
	}
	var names []string
	for _, known := range jobs {
		names = append(names, fmt.Sprintf("%s (to %s)", known.Name, known.Identity.Destination))
	}
	return job.Known{}, entry.Refusal("there are several jobs: "+strings.Join(names, ", "), "pick one with --job, or give its SOURCE and DEST")
}

func (f *forgetting) run(ctx context.Context, known job.Known) error {
	result := &report.Forgetting{
		Type: "forget", Job: known.Name, Source: entry.Path(known.Identity.Source), Destination: known.Identity.Destination,
		State: known.Dir, Retire: f.retire, DryRun: f.dryRun,
	}
	if err := f.askAndRetire(ctx, known, result); err != nil {
		return err
	}
	if !f.dryRun {
		if err := state.Forget(known.Dir); err != nil {
			return err
		}
	}
	result.PrintOutcome(f.app.Console)
	return nil
}

// askAndRetire holds the job's lock meanwhile, so that what is shown stays true.
func (f *forgetting) askAndRetire(ctx context.Context, known job.Known, result *report.Forgetting) error {
	db, err := state.Reopen(known.Dir)
	if err == nil {
		defer db.Close()
		err = result.AddLosses(db)
	}
	switch {
	case state.IsRunning(err):
		return entry.WithCure(err, "stop it, and take the job out of its config, first")
	case errors.Is(err, state.ErrNoState):
		return entry.Refusal("it has no state in "+f.config.StateDir, "agent status shows the jobs that have one")
	case err != nil && f.retire:
		return entry.WithCure(err, "forget it without --retire")
	case err != nil:
		result.AddUnreadable(err)
	}
	if f.retire {
		if err := f.checkRetirable(db); err != nil {
			return err
		}
	}
	result.Show(f.app.Console)
	if f.dryRun {
		return nil
	}
	if !f.yes {
		if err := f.app.Confirm(ctx, "Forget it?"); err != nil {
			return err
		}
	}
	if !f.retire {
		return nil
	}
	wiring, err := job.Wire(ctx, f.config, &f.config.Jobs[0], job.Options{})
	if err != nil {
		return err
	}
	defer wiring.Close()
	return wiring.Retire(ctx, db)
}

func (f *forgetting) checkRetirable(db *state.DB) error {
	mode, err := db.Mode()
	switch {
	case err != nil:
		return err
	case !mode.Catalog:
		return entry.Refusal("it keeps no catalog that could say so", "forget it without --retire")
	case len(f.config.Jobs) == 0:
		return entry.Refusal("--retire writes to the bucket, and so needs the job's settings", "give its SOURCE and DEST, or its --config")
	}
	return nil
}
