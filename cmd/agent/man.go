package main

import (
	"strings"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/manpage"
)

// manCommand is for make install and make package.
func manCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use: "man", Short: "Print the man page, in roff", Hidden: true, Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			app.Console.Printf("%s", strings.TrimSuffix(manpage.Page(app.Root), "\n"))
		},
	}
}
