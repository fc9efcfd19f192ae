// Command agent keeps a file server's trees in S3-compatible object storage.
//
// Each subcommand has a file, which holds its flags and its help.
package main

import (
	"os"
	"runtime"

	"sync-agent/cmd/internal/cli"
)

var version = "development" // set by the build

// Linux hands a signal to the process's first thread, even while that waits for a hung mount and
// cannot take it. So that thread is kept for main, which does nothing else.
func init() { runtime.LockOSThread() }

func main() {
	exit := make(chan int)
	go func() { exit <- int(newApp().Run()) }()
	os.Exit(<-exit)
}

func newApp() *cli.App {
	app := cli.New("agent", version, "Keep a file server's trees in S3-compatible object storage")
	app.Root.AddCommand(
		planCommand(app),
		syncCommand(app),
		restoreCommand(app),
		pruneCommand(app),
		historyCommand(app),
		statusCommand(app),
		explainCommand(app),
		verifyCommand(app),
		forgetCommand(app),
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
