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
	"sync-agent/state/entry"
	"sync-agent/syncer/prune"
)

type pruneFlags struct {
	keep        prune.Policy
	takes       prune.Takes
	yes, dryRun bool
}

func pruneCommand(app *cli.App) *cobra.Command {
	var flags pruneFlags
	var keep []string
	command := &cobra.Command{
		Use:   "prune --keep RULES [s3://BUCKET/PREFIX]",
		Short: "Remove old versions for good, but for those of the moments to keep",
		Long: `Thin the past of the jobs under the prefix. Without a prefix, it is that of the
config's job. It needs no state, and may run beside the agent.

--keep takes last=N, hourly=N, daily=N and monthly=N: the last N moments, and the last
moment of each of the last N hours, days and months that have one. The latest tree and
the moment before a mass change are always kept, and so is what no catalog knows.

It shows what it would remove, and asks. With -v it names each object.

Exit codes: 0 all done; 1 could not run, or the answer was no; 2 usage; 3 the server
refused some removals, as under Object Lock; 130 interrupted.`,
		Example: `  agent prune --keep hourly=24,daily=30,monthly=12 s3://my-bucket/projects
  agent prune --keep daily=90 --deleted --yes --job projects`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 1 {
				return errors.New("expected one bucket, or none")
			}
			flags.keep, err = prune.ParsePolicy(strings.Join(keep, ","))
			if err != nil {
				return entry.WithCure(fmt.Errorf("--keep: %w", err), "write, for example, --keep hourly=24,daily=30,monthly=12")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return runPrune(command.Context(), app, args, &flags)
		},
	}
	command.Flags().StringArrayVar(&keep, "keep", nil, "keep the moments that the `RULES` choose, such as hourly=24,daily=30,monthly=12")
	command.Flags().BoolVar(&flags.takes.Deleted, "deleted", false, "also remove the objects of deleted files that no kept moment has")
	command.Flags().BoolVar(&flags.takes.Excluded, "excluded", false, "also remove the objects that their job now excludes, if no kept moment has them")
	command.Flags().BoolVar(&flags.yes, "yes", false, "go ahead without asking")
	command.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "say what would be removed, and change nothing")
	return command
}

func runPrune(ctx context.Context, app *cli.App, args []string, flags *pruneFlags) error {
	config, location, err := loadPrune(app, args)
	if err != nil {
		return err
	}
	bucket, err := job.OpenForPrune(ctx, config, location)
	if err != nil {
		return err
	}
	defer bucket.Close()
	plan, err := prune.Survey(ctx, prune.Options{Bucket: bucket.Whole(), Prefix: bucket.Prefix(), Keep: flags.keep, Takes: flags.takes})
	if err != nil {
		return err
	}
	defer plan.Close()
	hasWork, err := app.Console.ShowPrune(ctx, location.String(), plan)
	if err != nil || flags.dryRun {
		return err
	}
	if hasWork && !flags.yes {
		if err := app.Confirm(ctx, "Remove these for good?"); err != nil {
			return err
		}
		plan, err = plan.Again(ctx) // the answer may have been hours in coming
		if err != nil {
			return err
		}
		defer plan.Close()
	}
	pruning := report.NewPruning(app.Console)
	if hasWork {
		err = plan.Apply(ctx, pruning)
	}
	return pruning.End(err)
}

// loadPrune returns the job whose settings apply, and the place to prune.
func loadPrune(app *cli.App, args []string) (*configs.Job, configs.Location, error) {
	const cure = "give REMOTE://BUCKET/PREFIX, or pick a job with --config FILE and --job NAME"
	config, err := app.Load(args...)
	switch {
	case err != nil:
		return nil, configs.Location{}, err
	case len(app.Flags.Excludes) > 0:
		return nil, configs.Location{}, entry.Refusal("--exclude does not narrow a prune, which thins whole moments", "leave it out")
	case len(config.Jobs) == 0:
		return nil, configs.Location{}, entry.Refusal("there is no job to prune", cure)
	case len(config.Jobs) > 1:
		return nil, configs.Location{}, entry.Refusal("the config has several jobs or destinations", cure)
	}
	chosen := &config.Jobs[0]
	location := chosen.To
	if len(args) == 1 {
		location = chosen.From
	}
	if location.Kind != configs.Bucket {
		return nil, location, entry.Refusal(location.String()+" is not a bucket", cure)
	}
	return chosen, location, nil
}
