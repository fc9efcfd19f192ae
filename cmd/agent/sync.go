package main

import (
	"errors"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/daemon"
	"sync-agent/cmd/internal/once"
	"sync-agent/configs"
)

func syncCommand(app *cli.App) *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:        "sync [SOURCE DEST]",
		SuggestFor: []string{"backup", "copy", "cp", "mirror"},
		Short:      "Catch up, then watch until stopped; or make one pass with --once",
		Long: `Put the contents of SOURCE under DEST, and keep them there.

A location is a directory, REMOTE://BUCKET/PREFIX or urls:FILE. Without SOURCE and
DEST the jobs come from the config file. Nothing is deleted unless deletes is set
to mirror.

The file may also be a config.ini of COS Migration, with -Dsection.key=value for
its keys, or an application.yml of Osstransfer.

Exit codes: 0 all done; 1 could not run; 2 usage; 3 something failed or is still
pending; 130 a one-off run was interrupted.`,
		Example: `  agent sync --once /srv/projects s3://my-bucket/projects
  agent sync --once --dry-run --exclude '*.tmp' /srv/projects s3://my-bucket/projects
  agent sync --config /etc/sync-agent/config.yaml
  agent sync --config conf/config.ini -Dcommon.cosPath=/2027/`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			app.SetFromFlags(command, "once", "thaw")
			load := func() (*configs.Config, error) { return app.LoadRunnable(command.Context(), args...) }
			config, err := load()
			if errors.Is(err, configs.ErrListOnly) {
				return cli.RunInstead(command, listCommand(app))
			}
			if err != nil {
				return err
			}
			app.Console.StatusLines = config.StatusLines
			if config.Once || dryRun {
				return once.Run(command.Context(), once.Options{Console: app.Console, Config: config, DryRun: dryRun}).Err()
			}
			app.RunsUntilStopped.Store(true)
			return daemon.Run(command.Context(), daemon.Options{Console: app.Console, Config: config, Reload: load})
		},
	}
	command.Flags().Bool("once", false, "make one pass, print a summary and exit")
	command.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "say what one pass would do, and change nothing anywhere")
	command.Flags().Bool("thaw", false, "ask the source to restore archived objects, so that they can be read")
	// Osstransfer's start command names its file so.
	for _, name := range []string{"spring.config.location", "Dspring.config.location"} {
		command.Flags().StringVar(&app.Flags.File, name, "", "")
		command.Flags().Lookup(name).Hidden = true
	}
	return command
}
