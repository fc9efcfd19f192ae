package main

import (
	"strings"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/configs"
	"sync-agent/configs/compat"
)

func configCommand(app *cli.App) *cobra.Command {
	command := &cobra.Command{
		Use:   "config",
		Short: "Make a config file",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(configInitCommand(app), configConvertCommand(app))
	return command
}

func configInitCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Print a commented config, or write it to a new FILE that only you can read",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := app.Flags.File
			if len(args) == 1 {
				path = args[0]
			}
			if path == "" {
				app.Console.Printf("%s", strings.TrimSuffix(configs.Example, "\n"))
				return nil
			}
			if err := configs.WriteExample(path); err != nil {
				return err
			}
			app.Console.Logf("wrote %s; edit it, then try: agent check --config %s", path, path)
			return nil
		},
	}
}

func configConvertCommand(app *cli.App) *cobra.Command {
	var from string
	command := &cobra.Command{
		Use:   "convert FILE",
		Short: "Print another tool's config or filter rules as our own, with variables for its secrets",
		Long: `Print FILE as a file of the agent's own:

  rclone.conf                         its S3 remotes, as a config
  filter rules of rclone or rsync     a file for excludeFrom
  COS Migration's config.ini,         the job that agent sync --config FILE would
  Osstransfer's application.yml       run; both files use the same state

A comment at the top names the variables that stand for the secrets.`,
		Example: `  agent config convert ~/.config/rclone/rclone.conf > config.yaml
  agent config convert --from rsync backup.rules > excludes.txt
  agent config convert conf/config.ini -Dcommon.cosPath=/2027/ > config.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dialect, err := compat.ParseDialect(from)
			if err != nil {
				return err
			}
			app.Flags.File = args[0]
			return printConverted(app, dialect)
		},
	}
	command.Flags().StringVar(&from, "from", "", "whose filter rules FILE holds: `TOOL` is rclone or rsync")
	return command
}

func printConverted(app *cli.App, dialect compat.Dialect) error {
	conversion, err := configs.Convert(app.Flags, dialect)
	if err != nil {
		return err
	}
	app.Console.Printf("%s", strings.TrimSuffix(conversion.String(), "\n"))
	for _, warning := range conversion.Warnings {
		app.Console.Logf("note: %s", warning)
	}
	return nil
}
