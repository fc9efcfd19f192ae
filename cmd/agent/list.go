package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/inventory"
)

func listCommand(app *cli.App) *cobra.Command {
	options := inventory.Options{Console: app.Console}
	command := &cobra.Command{
		Use:   "list [SOURCE]",
		Short: "Write a source's inventory, as a list that a later job accepts",
		Long: `Write a line for all that SOURCE holds and the filters let through: where it is,
a tab, and its key. A job whose source is urls:FILE copies just those. With --json
each line is an object, with the size and the time.

Exit codes: 0 all listed; 1 could not list; 2 usage; 3 something had to be left out;
130 interrupted.`,
		Example: `  agent list --exclude '*.tmp' --output projects.list /srv/projects
  agent sync --once urls:projects.list s3://my-bucket/projects
  agent list --json s3://my-bucket/projects`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.LoadSources(args...)
			if err != nil {
				return err
			}
			options.Config = config
			return inventory.Run(command.Context(), options)
		},
	}
	command.Flags().StringVarP(&options.Output, "output", "o", "", "write to `FILE`, which appears only once it is whole")
	return command
}
