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
	"sync-agent/cmd/internal/snapshot"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/localfs"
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
		Use:           name,
		Version:       version,
		Short:         short,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			if err != nil {
				return err
			}
			app.parsed = true
			return job.KeepWithinCgroup()
		},
	}
	app.Root.SetFlagErrorFunc(pointToSetting)
	app.addCommonFlags()
	return app
}

func (app *App) addCommonFlags() {
	flags := app.Root.PersistentFlags()
	flags.StringVarP(&app.Flags.File, "config", "c", "",
		"read jobs and remotes from `FILE` (default "+configs.DefaultFile+", if it exists)")
	flags.StringVar(&app.Flags.Job, "job", "", "only the job with this `NAME`")
	flags.StringVar(&app.Flags.StateDir, "state", "", "keep the state in `DIR`")
	flags.StringVar(&app.Flags.Endpoint, "endpoint", "", "the S3 server's `URL`")
	flags.StringVar(&app.Flags.Provider, "provider", "", "the provider's `NAME`, which sets the endpoint, checksums and limits")
	flags.StringVar(&app.Flags.Region, "region", "", "the bucket's region, by `NAME`")
	flags.StringArrayVar(&app.Flags.Excludes, "exclude", nil,
		"leave out what matches the `PATTERN`, in gitignore syntax; may be repeated")
	flags.StringArrayVarP(&app.Flags.Set, "set", "D", nil, "change any setting, as `KEY=VALUE`; may be repeated")
	flags.BoolVar(&app.Console.JSON, "json", false, "print one JSON object a line")
	flags.BoolVarP(&app.Console.Verbose, "verbose", "v", false, "tell of every file")

	providers := cobra.FixedCompletions(s3.ProviderNames(), cobra.ShellCompDirectiveNoFileComp)
	settings := cobra.FixedCompletions(configs.Assignable(), cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp)
	// These fail only for a flag that does not exist.
	_ = app.Root.MarkPersistentFlagDirname("state")
	_ = app.Root.RegisterFlagCompletionFunc("provider", providers)
	_ = app.Root.RegisterFlagCompletionFunc("set", settings)
	_ = app.Root.RegisterFlagCompletionFunc("job", app.completeJob)
}

// pointToSetting is for --bandwidth, --delete and the like, which other tools have as flags.
func pointToSetting(_ *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown {
		return err
	}
	name := strings.ReplaceAll(unknown.GetSpecifiedName(), "-", "")
	for _, setting := range configs.Assignable() {
		if strings.EqualFold(setting, name+"=") || strings.EqualFold(setting, name+"s=") {
			return fmt.Errorf("%w; there is a setting, which is given as -D %sVALUE", err, setting)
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
	defer localfs.LeaveHungFilesBehind()
	ctx := app.untilSignal()
	command, err := app.Root.ExecuteContextC(ctx)
	code, isCode := errors.AsType[report.Exit](err)
	switch {
	case err == nil || isCode:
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
	return app.Console.Finish(ctx, code)
}

// stopLimit is how long a command may take to stop. Work is safe to interrupt at
// any instant, so a read stuck on a dead disk need not hold up a shutdown.
const stopLimit = 4 * time.Second

// untilSignal returns a context that a signal ends with report.ErrInterrupted. A second signal ends the process.
func (app *App) untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(report.ErrInterrupted)
		localfs.CutWaitsShort()
		overdue := make(chan struct{})
		time.AfterFunc(stopLimit, func() {
			snapshot.AwaitReleases()
			close(overdue)
		})
		select {
		case <-signals:
		case <-overdue:
		}
		localfs.LeaveHungFilesBehind()
		if app.RunsUntilStopped.Load() {
			os.Exit(int(report.Done))
		}
		os.Exit(int(report.Interrupted))
	}()
	return ctx
}

var errUsage = errors.New("usage")
