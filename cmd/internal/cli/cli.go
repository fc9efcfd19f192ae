// Package cli is what all commands share: the common flags, signals, and the one
// place where an error becomes a message and an exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

type App struct {
	Root    *cobra.Command
	Flags   configs.Flags
	Console *report.Console
	// RunsUntilStopped is set by a command for which a signal is the proper end.
	RunsUntilStopped atomic.Bool

	parsed bool // the command line was in order
}

func New(name, version, short string) *App {
	app := &App{Console: report.NewConsole(name)}
	app.Root = &cobra.Command{
		Use: name, Version: version, Short: short, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			app.parsed = err == nil
			return err
		},
	}
	app.Root.SetFlagErrorFunc(pointToSetting)
	flags := app.Root.PersistentFlags()
	flags.StringVarP(&app.Flags.File, "config", "c", "", "read jobs and remotes from `FILE` (default "+configs.DefaultFile+", if it exists)")
	flags.StringVar(&app.Flags.Job, "job", "", "only the job with this `NAME`")
	flags.StringVar(&app.Flags.StateDir, "state", "", "keep the state in `DIR`")
	flags.StringVar(&app.Flags.Endpoint, "endpoint", "", "the S3 server's `URL`")
	flags.StringVar(&app.Flags.Provider, "provider", "", "the provider's `NAME`, which sets the endpoint, checksums and limits")
	flags.StringVar(&app.Flags.Region, "region", "", "the bucket's region, by `NAME`")
	flags.StringArrayVar(&app.Flags.Excludes, "exclude", nil, "leave out what matches the `PATTERN`, in gitignore syntax; may be repeated")
	flags.StringArrayVarP(&app.Flags.Set, "set", "D", nil, "change any setting, as `KEY=VALUE`; may be repeated")
	flags.BoolVar(&app.Console.JSON, "json", false, "print one JSON object a line")
	flags.BoolVarP(&app.Console.Verbose, "verbose", "v", false, "tell of every file")
	// These fail only for a flag that does not exist.
	_ = app.Root.MarkPersistentFlagDirname("state")
	_ = app.Root.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(s3.ProviderNames(), cobra.ShellCompDirectiveNoFileComp))
	_ = app.Root.RegisterFlagCompletionFunc("set", cobra.FixedCompletions(configs.Assignable(), cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp))
	_ = app.Root.RegisterFlagCompletionFunc("job", app.completeJob)
	return app
}

// pointToSetting is for --bandwidth, --delete and the like, which other tools have as flags.
func pointToSetting(_ *cobra.Command, err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		name := strings.ToLower(strings.ReplaceAll(unknown.GetSpecifiedName(), "-", ""))
		for _, setting := range configs.Assignable() {
			if lower := strings.ToLower(setting); lower == name+"=" || lower == name+"s=" {
				return fmt.Errorf("%w; there is a setting, which is given as -D %sVALUE", err, setting)
			}
		}
	}
	return err
}

func (app *App) completeJob(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	flags := app.Flags
	flags.Job = ""
	if config, err := configs.Load(flags); err == nil {
		for i := range config.Jobs {
			names = append(names, config.Jobs[i].Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// Run carries out the command line.
func (app *App) Run() report.Exit {
	command, err := app.Root.ExecuteContextC(app.untilSignal())
	code, said := errors.AsType[report.Exit](err)
	switch {
	case err == nil || said:
	case !app.parsed || errors.Is(err, errUsage):
		code = report.Usage
		message := strings.TrimSpace(err.Error())
		if entry.CureOf(err) != "" {
			message = entry.Explain(err)
		}
		app.Console.Logf("%s: %s\nSee %s --help.", app.Root.Name(), message, command.CommandPath())
	case errors.Is(err, report.ErrInterrupted) || command.Context().Err() != nil:
		code = report.Interrupted
	default:
		code = report.CouldNotRun
		app.Console.Error("", err)
	}
	if err := app.Console.Flush(); err != nil {
		app.Console.Logf("%s: write the output: %v", app.Root.Name(), err)
		return report.Worst(code, report.CouldNotRun)
	}
	return code
}

// stopLimit is how long a command may take to wind down. Work is safe to cut at
// any instant, so a read stuck on a dead disk need not hold up a shutdown.
const stopLimit = 4 * time.Second

// untilSignal ends with report.ErrInterrupted. A second signal ends the process.
func (app *App) untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(report.ErrInterrupted)
		select {
		case <-signals:
		case <-time.After(stopLimit):
		}
		if app.RunsUntilStopped.Load() {
			os.Exit(int(report.Done))
		}
		os.Exit(int(report.Interrupted))
	}()
	return ctx
}

var errUsage = errors.New("usage")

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
	switch {
	case err != nil || len(config.Jobs) > 0:
		return config, err
	case app.Flags.File != "":
		return nil, entry.Refusal(app.Flags.File+" has no jobs", "add one under jobs:, as agent config init shows")
	}
	return nil, fmt.Errorf("%w: %s", errUsage, configs.OrAsRoot("give SOURCE and DEST, or --config FILE"))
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
		if err = known.Err; err == nil {
			err = do(ctx, known)
		}
		code, said := errors.AsType[report.Exit](err)
		if ctx.Err() != nil {
			return report.Interrupted
		} else if err != nil && !said {
			code = report.CouldNotRun
			app.Console.Error(known.Name, err)
		}
		worst = report.Worst(worst, code)
	}
	return worst.Err()
}
