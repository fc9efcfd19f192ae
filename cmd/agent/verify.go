package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/proof"
)

func verifyCommand(app *cli.App) *cobra.Command {
	options := proof.Options{Console: app.Console}
	command := &cobra.Command{
		Use:   "verify [SOURCE DEST]",
		Short: "Compare the source and the destination themselves",
		Long: `List both sides, and report what is missing, different or extra, and what could not
be compared. It needs no state, and may run beside the agent.

Every local file is read and held against a checksum of its object; a size or a time
is never taken as proof. --deep reads the objects too, and compares modes, owners,
times and extended attributes.

--repair sends again what is missing or different. It replaces even a newer object,
unless overwrite is never or newer, and it deletes nothing.

Exit codes: 0 every file is the same at the destination; 1 could not run; 2 usage;
3 something is missing, different, unverified or too young to have been sent, or is
extra and deletes is mirror; 130 interrupted.`,
		Example: `  agent verify /srv/projects s3://my-bucket/projects
  agent verify --deep --report proof.jsonl --config /etc/sync-agent/config.yaml
  agent verify --repair --job projects`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.LoadRunnable(command.Context(), args...)
			if err != nil {
				return err
			}
			options.Config = config
			return proof.Run(command.Context(), options)
		},
	}
	command.Flags().BoolVar(&options.Deep, "deep", false, "read every byte of both sides, and compare attributes")
	command.Flags().BoolVar(&options.Repair, "repair", false, "send again what is missing or different")
	command.Flags().StringVar(&options.Report, "report", "", "save the findings and the summary in `FILE`, as JSON lines")
	return command
}
