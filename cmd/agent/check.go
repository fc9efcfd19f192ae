package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/check"
	"sync-agent/cmd/internal/cli"
)

func checkCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "check [[SOURCE] DEST]",
		Short: "Test the config, the credentials and what the endpoint supports",
		Long: `Try all that a job needs, and name the setting to change where something is amiss.

A few small objects and one of 5 MiB are written to a folder of their own under
DEST, some with a wrong checksum or condition to see whether the server minds, and
are removed again. The source is only read. Without arguments the jobs come from
the config file.

Exit codes: 0 the jobs can run, perhaps with warnings; 1 a job could not run at all;
2 usage; 3 a test failed; 130 interrupted.`,
		Example: `  agent check s3://my-bucket/projects
  agent check --endpoint https://s3.example.com /srv/projects s3://my-bucket/projects
  agent check --config /etc/sync-agent/config.yaml --json`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.LoadRunnable(command.Context(), args...)
			if err != nil {
				return err
			}
			options := check.Options{Console: app.Console, Config: config, DestinationOnly: len(args) == 1}
			return check.Run(command.Context(), options).Err()
		},
	}
}
