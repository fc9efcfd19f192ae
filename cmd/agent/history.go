package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/history"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
)

func historyCommand(app *cli.App) *cobra.Command {
	options := history.Options{Console: app.Console}
	var since string
	command := &cobra.Command{
		Use:   "history [PATH | s3://BUCKET/PREFIX[/PATH]]",
		Short: "Show what has changed by hour or day, or a file's versions",
		Long: `For a job or a folder, count the files that were added, changed and deleted in each
hour or day, and mark mass changes. For a file, list its versions, also under the
names that it had before. Each row has a moment to give to agent restore --at.

Only the bucket is read. With a config, PATH is a file's path on this machine, or its
path within the source.

Exit codes: 0 all is shown; 1 could not run, or no moment has the path; 2 usage;
3 part of the catalog cannot be read; 130 interrupted.`,
		Example: `  agent history s3://my-bucket/projects
  agent history s3://my-bucket/projects/2026/plan.odt
  agent history --job projects --by hour --since 7d`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			switch {
			case len(args) > 1:
				return errors.New("expected one PATH or bucket, or none")
			case !slices.Contains([]history.Step{history.HoursThenDays, history.Hours, history.Days}, options.By):
				return errors.New("--by must be hour or day")
			case options.Limit < 0:
				return errors.New("--limit must be 0 or more")
			case since != "":
				options.Since, err = configs.ParseMoment(since, time.Now())
			}
			return err
		},
		RunE: func(command *cobra.Command, args []string) error {
			targets, err := historyTargets(command.Context(), app, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return showHistories(command.Context(), app, options, targets)
		},
	}
	command.Flags().StringVar((*string)(&options.By), "by", "", "one row for each `PERIOD`: hour or day (default recent hours, then days)")
	command.Flags().StringVar(&since, "since", "", "go back to `TIME`, or by an age such as 90d (default 30 days of a timeline)")
	command.Flags().IntVar(&options.Limit, "limit", 100, "show at most this `NUMBER` of a file's versions; 0 for all")
	return command
}

func historyTargets(ctx context.Context, app *cli.App, written string) ([]history.Target, error) {
	if localpath.LooksRemote(written) {
		config, err := app.LoadJobs(written)
		if err != nil {
			return nil, err
		}
		target, err := history.TargetAt(config, written)
		return []history.Target{target}, err
	}
	config, err := app.Load()
	if err != nil {
		return nil, err
	}
	if len(config.Jobs) == 0 {
		return nil, entry.Refusal("there is no job to ask about", configs.OrAsRoot("give REMOTE://BUCKET/PREFIX, or pass --config FILE"))
	}
	return history.TargetsIn(ctx, config, written)
}

// showHistories goes on after a job's error. A relative path need only be in one of the jobs.
func showHistories(ctx context.Context, app *cli.App, options history.Options, targets []history.Target) error {
	worst := report.Done
	lacking := 0
	for _, target := range targets {
		err := history.Show(ctx, options, target)
		if ctx.Err() != nil {
			return report.Interrupted
		}
		if errors.Is(err, history.ErrUnknownPath) {
			lacking++
			if lacking < len(targets) {
				continue
			}
		}
		worst = report.Worst(worst, app.ReportJob(target.Job, err))
	}
	return worst.Err()
}
