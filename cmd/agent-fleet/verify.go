package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/fleet"
)

func verifyCommand(app *application) *cobra.Command {
	order := fleet.Order{Action: fleet.Verify}
	command := &cobra.Command{
		Use:   "verify [SOURCE DEST]",
		Short: "Have the workers compare the source and the destination",
		Long:  `Do what agent verify does, shard by shard, with its summary and its exit codes.`,
		RunE: func(command *cobra.Command, args []string) error {
			return app.runEach(command.Context(), args, func(f *fleet.Fleet, job target) error {
				return f.Run(command.Context(), job.fill(order))
			})
		},
	}
	command.Flags().BoolVar(&order.Deep, "deep", false, "read every byte of both sides, and compare attributes")
	command.Flags().BoolVar(&order.Repair, "repair", false, "send the missing and different files again, and check them")
	addShardFlags(command, &order)
	return command
}
