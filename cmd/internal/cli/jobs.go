package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/collision"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// SetFromFlags has the command's flags of these names set the settings of the same names, as a last -D would.
func (app *App) SetFromFlags(command *cobra.Command, names ...string) {
	for _, name := range names {
		if flag := command.Flag(name); flag.Changed {
			app.Flags.Set = append(app.Flags.Set, name+"="+flag.Value.String())
		}
	}
}

// Load reads the config, with the command's locations in place of the file's jobs.
func (app *App) Load(locations ...string) (*configs.Config, error) {
	flags := app.Flags
	flags.Locations = locations
	return configs.Load(flags)
}

// LoadJobs is Load for a command that cannot do without a job.
func (app *App) LoadJobs(locations ...string) (*configs.Config, error) {
	config, err := app.Load(locations...)
	if err == nil && len(config.Jobs) == 0 {
		return nil, app.NoJobsError()
	}
	return config, err
}

// NoJobsError says how to give a job to a command that has none.
func (app *App) NoJobsError() error {
	if app.Flags.File != "" {
		return entry.Refusal(app.Flags.File+" has no jobs", "add one under jobs:, as agent config init shows")
	}
	return fmt.Errorf("%w: %s", errUsage, configs.OrAsRoot("give SOURCE and DEST, or --config FILE"))
}

// LoadRunnable is LoadJobs for a command that runs or checks the jobs. It refuses two that would write the same keys.
func (app *App) LoadRunnable(ctx context.Context, locations ...string) (*configs.Config, error) {
	config, err := app.LoadJobs(locations...)
	if err != nil {
		return nil, err
	}
	if err := collision.Check(ctx, config); err != nil {
		return nil, err
	}
	return config, nil
}

// LoadSources is LoadJobs for a command that needs no destination.
func (app *App) LoadSources(locations ...string) (*configs.Config, error) {
	app.Flags.SourcesOnly = true
	return app.LoadJobs(locations...)
}

// RunInstead carries out another command's work, with the common flags as they are.
func RunInstead(running, other *cobra.Command) error {
	other.SetContext(running.Context())
	return other.RunE(other, nil)
}

// SourceAndDest accepts both or neither.
func SourceAndDest(_ *cobra.Command, args []string) error {
	if len(args) != 0 && len(args) != 2 {
		return errors.New("expected both SOURCE and DEST, or neither; to pick a job by its name, pass --job")
	}
	return nil
}

// EachJob is for the commands that ask about jobs. It goes on after a job's error, and returns the worst exit code.
func (app *App) EachJob(ctx context.Context, locations []string, do func(context.Context, job.Known) error) error {
	config, err := app.Load(locations...)
	if err != nil {
		return err
	}
	jobs, err := job.Find(ctx, config)
	if err != nil {
		return err
	}
	worst := report.Done
	for _, known := range jobs {
		err := known.Err
		if err == nil {
			err = do(ctx, known)
		}
		if ctx.Err() != nil {
			return report.Interrupted
		}
		worst = report.Worst(worst, app.ReportJob(known.Name, err))
	}
	return worst.Err()
}

// ReportJob returns the exit code for one job's error, and prints the error unless it is only a code.
func (app *App) ReportJob(name string, err error) report.Exit {
	if err == nil {
		return report.Done
	}
	if code, isCode := errors.AsType[report.Exit](err); isCode {
		return code
	}
	app.Console.Error(name, err)
	return report.CouldNotRun
}
