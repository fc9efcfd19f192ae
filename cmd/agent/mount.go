package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

func mountCommand(app *cli.App) *cobra.Command {
	var view job.View
	var at string
	command := &cobra.Command{
		Use:   "mount [s3://BUCKET/PREFIX | SOURCE DEST] DIR",
		Short: "Serve a read-only view of a job, or of any bucket",
		Long: `Show what is at a destination as a read-only file system on DIR, until stopped.

A job's view takes names, times, modes and owners from the job's state, so browsing
it makes no request. The job comes from the config file, or from SOURCE and DEST.
The view of a bucket needs no state. It shows what the listings say, with the times,
modes, owners and links of the catalog where there is one.

--at shows the tree of a past moment, and takes what agent restore --at takes. Every
view with a catalog also has past moments in the unlisted folder DIR/.history.

Only the mounting user can enter the view, unless --allow-other is given.`,
		Example: `  agent mount --config /etc/sync-agent/config.yaml --job projects /mnt/projects
  agent mount s3://my-bucket/projects /mnt/bucket
  agent mount --at 3h s3://my-bucket/projects /mnt/earlier
  getfattr -d /mnt/projects/report.pdf`,
		Args: func(command *cobra.Command, args []string) (err error) {
			if len(args) < 1 || len(args) > 3 || args[len(args)-1] == "" {
				return errors.New("expected the DIR to mount on, alone or after a bucket or after SOURCE and DEST")
			}
			if err := configs.CheckLocalPath("the DIR to mount on", args[len(args)-1]); err != nil {
				return err
			}
			if view.Staleness < time.Second {
				return errors.New("--staleness must be 1s or more")
			}
			if at == "now" {
				view.At = time.Now()
			} else if command.Flags().Changed("at") {
				view.At, err = configs.ParseMoment(at, time.Now())
			}
			return err
		},
		RunE: func(command *cobra.Command, args []string) error {
			locations := args[:len(args)-1]
			config, err := app.LoadJobs(locations...)
			if err != nil {
				return err
			}
			view.Dir, _ = filepath.Abs(args[len(args)-1]) // Load has found the working directory
			view.Log = app.Console.Logger(config.LogFormat == configs.JSONLogs)
			view.Mounted = func() { view.Log.Info("mounted", "dir", view.Dir) }
			app.RunsUntilStopped.Store(true)
			if len(locations) == 1 {
				return job.ServeBucket(command.Context(), &config.Jobs[0], view)
			}
			return mountJob(command.Context(), config, view)
		},
	}
	command.Flags().BoolVar(&view.AllowOther, "allow-other", false,
		"let other users in, as far as the original owners and modes allow")
	command.Flags().DurationVar(&view.Staleness, "staleness", job.DefaultStaleness, "believe a bucket's listings and catalog for this `DURATION`")
	command.Flags().StringVar(&at, "at", "", "show the tree as it was at `TIME`")
	return command
}

func mountJob(ctx context.Context, config *configs.Config, view job.View) error {
	if len(config.Jobs) > 1 {
		names := make([]string, len(config.Jobs))
		for i := range config.Jobs {
			names[i] = config.Jobs[i].Name
		}
		return entry.Refusal(fmt.Sprintf("a view shows one job, and there are %d", len(names)),
			"pass --job with one of "+strings.Join(names, ", "))
	}
	wiring, err := job.Wire(ctx, config, &config.Jobs[0], job.Options{})
	if err != nil {
		return err
	}
	defer wiring.Close()
	return wiring.ServeView(ctx, view)
}
