// Command agent keeps a file server's trees in S3-compatible object storage.
//
// Each subcommand has a file, which holds its flags and its help.
package main

import (
	"os"

	"sync-agent/cmd/internal/cli"
)

var version = "development" // set by the build

func main() {
	os.Exit(int(newApp().Run()))
}

func newApp() *cli.App {
	app := cli.New("agent", version, "Keep a file server's trees in S3-compatible object storage")
	app.Root.AddCommand(
		syncCommand(app),
		restoreCommand(app),
		pruneCommand(app),
		historyCommand(app),
		statusCommand(app),
		explainCommand(app),
		verifyCommand(app),
		listCommand(app),
		mountCommand(app),
		checkCommand(app),
		configCommand(app),
		distcpCommand(app),
		manCommand(app),
	)
	app.Root.AddCommand(steeringCommands(app)...)
	return app
}
