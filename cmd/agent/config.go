package main

import (
	"strings"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/configs"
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
	return &cobra.Command{
		Use:   "convert FILE",
		Short: "Print another tool's config as our own, with variables for its secrets",
		Long: `Print the job that agent sync --config FILE would run, for a config.ini of COS
Migration or an application.yml of Osstransfer. A comment at the top names the
variables that stand for the secrets. Both files use the same state.`,
		Example: "  agent config convert conf/config.ini -Dcommon.cosPath=/2027/ > config.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			app.Flags.File = args[0]
			return printConverted(app)
		},
	}
}

func printConverted(app *cli.App) error {
	text, err := configs.Convert(app.Flags)
	if err != nil {
		return err
	}
	app.Console.Printf("%s", strings.TrimSuffix(text, "\n"))
	return nil
}
