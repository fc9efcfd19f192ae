package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/fleet"
)

func workerCommand(app *application) *cobra.Command {
	return &cobra.Command{
		Use:   "worker [SOURCE DEST]",
		Short: "Work on the jobs' shards until stopped",
		Long: `Take shards of the config's jobs, one of each job at a time. Start one worker on each
machine, all with the same jobs. A worker that is stopped hands its shard back.`,
		Example: `  agent-fleet worker --config /etc/sync-agent/config.yaml --temporal temporal.example.com:7233`,
		Args:    cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.cli.LoadRunnable(command.Context(), args...)
			if err != nil {
				return err
			}
			if err := fleet.RefuseSnapshots(config); err != nil {
				return err
			}
			connected, err := fleet.Connect(command.Context(), app.server, app.cli.Console)
			if err != nil {
				return err
			}
			defer connected.Close()
			app.cli.RunsUntilStopped.Store(true)
			return connected.Work(command.Context(), config)
		},
	}
}
