package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/fleet"
)

func runCommand(app *application) *cobra.Command {
	order := fleet.Order{Action: fleet.Sync}
	var once bool
	command := &cobra.Command{
		Use:   "run [SOURCE DEST]",
		Short: "Have the workers make one pass, and wait for its end",
		Long: `Cut the source into shards, have the workers send them, and print one summary. If the
job is running already, wait for that run. Ctrl-C ends only the waiting.

For a job with a schedule, hand that to Temporal instead, unless --once is given.

Exit codes: 0 all done; 1 could not run; 2 usage; 3 something failed or is still
pending; 130 the run was cancelled, or the waiting interrupted.`,
		Example: `  agent-fleet run --config /etc/sync-agent/config.yaml --temporal temporal.example.com:7233`,
		RunE: func(command *cobra.Command, args []string) error {
			return app.runEach(command.Context(), args, func(f *fleet.Fleet, job target) error {
				if job.config == nil {
					return f.Run(command.Context(), job.fill(order))
				}
				if once || job.config.Schedule.IsZero() {
					return f.Run(command.Context(), job.fill(order))
				}
				return f.Schedule(command.Context(), job.fill(order), &job.config.TimingSettings)
			})
		},
	}
	command.Flags().BoolVar(&once, "once", false, "make a run now, though the job has a schedule")
	addShardFlags(command, &order)
	return command
}

func addShardFlags(command *cobra.Command, order *fleet.Order) {
	command.Flags().IntVar(&order.Shards, "shards", 0,
		"cut the source into `N` shards (default as in the last run, or by its size)")
	command.Flags().BoolVar(&order.Recut, "recut", false, "cut the source anew, as after adding workers")
	command.Args = func(command *cobra.Command, args []string) error {
		if order.Shards < 0 || order.Shards > fleet.MaxShards {
			return fmt.Errorf("--shards takes 1 to %d", fleet.MaxShards)
		}
		return cli.SourceAndDest(command, args)
	}
}

func (t target) fill(order fleet.Order) fleet.Order {
	order.Job = t.name
	if t.config != nil {
		order.Settings = fleet.Digest(t.config)
	}
	return order
}
