package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/status"
)

func statusCommand(app *cli.App) *cobra.Command {
	view := status.View{Console: app.Console}
	var watch, web bool
	command := &cobra.Command{
		Use:   "status [SOURCE DEST]",
		Short: "Show each job's state, backlog and failures",
		Long: `Show each job of the config file or, without one, each that has a state.

With --wait, have the running agent scan, and return when all that had changed
before the call is at the destination. The exit code is then 3 if anything has
failed or is held, and 1 if no agent is running. A scheduled job makes a run.

With --web, print the address of the running agent's status page. It holds a
token: whoever has it can see the names of files, until the agent stops.`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case watch:
				return view.Watch(command.Context(), app, args)
			case web:
				return status.PrintPages(command.Context(), app, args)
			}
			return app.EachJob(command.Context(), args, view.Show)
		},
	}
	command.Flags().BoolVar(&view.Failed, "failed", false, "list the failed paths, with causes and cures")
	command.Flags().BoolVar(&view.Runs, "runs", false, "list the latest runs")
	command.Flags().BoolVar(&view.Wait, "wait", false, "wait until the agent has caught up")
	command.Flags().BoolVar(&watch, "watch", false, "show the status anew each second, until interrupted")
	command.Flags().BoolVar(&web, "web", false, "print the address of the status page")
	command.MarkFlagsMutuallyExclusive("wait", "watch", "web")
	for _, list := range []string{"failed", "runs"} {
		command.MarkFlagsMutuallyExclusive(list, "watch", "web")
	}
	return command
}
