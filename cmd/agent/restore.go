package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/inplace"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/once"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

func restoreCommand(app *cli.App) *cobra.Command {
	options := once.Options{Console: app.Console}
	var at string
	var exact, yes bool
	command := &cobra.Command{
		Use:   "restore [s3://BUCKET/PREFIX] DIR",
		Short: "Bring a tree, a folder or a file back from a bucket",
		Long: `Put the tree that was stored under the prefix into DIR, as it last was. A longer
prefix picks one folder or one file. Without a prefix, it is that of the config's job.

Files that had been deleted are left out, unless --deleted is given or all that is
asked for was deleted. Run it again to resume.

Only --exact replaces newer files in DIR and removes later ones. It shows the counts
and asks, and sets aside what the bucket has no lasting copy of.

--at takes "now", a time such as 2027-01-02T14:00:00Z or "2027-01-02 14:00", or an
age such as 3h. Replaced files come from the bucket's versions. See agent history.

Exit codes: 0 all done; 1 could not run; 2 usage; 3 something could not be
restored, or a choice is needed; 130 interrupted.`,
		Example: `  agent restore s3://my-bucket/projects /srv/projects
  agent restore s3://my-bucket/projects/2026/plan.odt /tmp/recovered
  agent restore --deleted --job projects /srv/everything
  agent restore --at 3h --exact s3://my-bucket/projects /srv/projects`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			onlyABucket := len(args) == 1 && strings.Contains(args[0], "://") && !strings.HasPrefix(args[0], "hdfs:")
			if len(args) < 1 || len(args) > 2 || onlyABucket {
				return errors.New("expected the DIR to restore into, alone or after a bucket")
			}
			if yes && !exact {
				return errors.New("--yes is for --exact; no other restore asks")
			}
			options.Choice.Now = at == "now"
			if at != "" && at != "now" {
				options.Choice.At, err = configs.ParseMoment(at, time.Now())
			}
			return err
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			app.SetFromFlags(command, "thaw")
			options.Config, err = loadRestore(app, args)
			if err != nil {
				return err
			}
			if exact && options.Config.Jobs[0].To.Kind == configs.HDFS {
				return entry.Refusal("--exact is only for a directory of this machine", "restore into a new folder of HDFS, and rename that into place")
			}
			ctx := command.Context()
			options.Choice.File, err = job.PickFile(ctx, &options.Config.Jobs[0], options.Choice.At)
			switch {
			case err != nil:
				return err
			case !exact:
				return once.Run(ctx, options).Err()
			case yes:
				return inplace.Run(ctx, options, func() error { return nil })
			}
			return inplace.Run(ctx, options, func() error { return app.Confirm(ctx, "Change "+entry.Printable(options.Config.Jobs[0].To.Path)+"?") })
		},
	}
	command.Flags().BoolVar(&options.Choice.Deleted, "deleted", false, "also restore the files that had been deleted")
	command.Flags().StringVar(&at, "at", "", "restore the tree as it was at `TIME`")
	command.Flags().BoolVar(&exact, "exact", false, "make DIR equal to the tree: also replace newer files, and remove later ones")
	command.Flags().BoolVar(&yes, "yes", false, "with --exact, go ahead without asking")
	command.Flags().BoolVarP(&options.DryRun, "dry-run", "n", false, "say what would be restored, and change nothing")
	command.Flags().Bool("thaw", false, "ask the bucket to restore archived objects, so that they can be read")
	return command
}

// loadRestore gives a config whose one job is the restore.
func loadRestore(app *cli.App, args []string) (*configs.Config, error) {
	if len(args) == 1 {
		from, err := destinationOfJob(app)
		if err != nil {
			return nil, err
		}
		args = []string{from, args[0]}
		app.Flags.Job = ""
	}
	config, err := app.LoadJobs(args...)
	if err != nil {
		return nil, err
	}
	restore := &config.Jobs[0]
	if restore.From.Kind != configs.Bucket || !restore.To.IsTree() {
		return nil, entry.Refusal("a restore goes from a bucket to a directory or to HDFS",
			"write agent restore REMOTE://BUCKET/PREFIX DIR, or use agent sync --once for any other copy")
	}
	// These may come from a file or a variable that is meant for the way there.
	restore.Deletes = configs.Keep
	restore.MinAge = 0
	restore.SnapshotSettings = configs.SnapshotSettings{}
	restore.Headers = nil
	restore.StorageClass = ""
	restore.ServerSideEncryption = ""
	return config, nil
}

func destinationOfJob(app *cli.App) (string, error) {
	config, err := app.Load()
	switch {
	case err != nil:
		return "", err
	case len(config.Jobs) == 0:
		return "", entry.Refusal("there is no job to restore", "give REMOTE://BUCKET/PREFIX before DIR, or pass --config FILE")
	case len(config.Jobs) > 1:
		return "", entry.Refusal("the config has several jobs or destinations", "pick one with --job, or give REMOTE://BUCKET/PREFIX before DIR")
	}
	return config.Jobs[0].To.String(), nil
}
