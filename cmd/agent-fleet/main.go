// Command agent-fleet runs one of the agent's jobs on many machines, through Temporal.
//
// It is a binary of its own, so that agent carries none of Temporal's libraries.
package main

import (
	"cmp"
	"context"
	"os"
	"sync"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/collision"
	"sync-agent/cmd/internal/fleet"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

var version = "development" // set by the build

type application struct {
	cli    *cli.App
	server fleet.Server
}

func main() {
	app := &application{cli: cli.New("agent-fleet", version, "Run one job on many machines, through Temporal")}
	root := app.cli.Root
	root.Long = root.Short + ".\n\nAn API key for Temporal is read from TEMPORAL_API_KEY."
	app.server.APIKey = os.Getenv("TEMPORAL_API_KEY") // a flag would show in ps
	address := cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), "localhost:7233")
	namespace := cmp.Or(os.Getenv("TEMPORAL_NAMESPACE"), "default")
	flags := root.PersistentFlags()
	flags.StringVar(&app.server.Address, "temporal", address, "the Temporal server, as `HOST:PORT`")
	flags.StringVar(&app.server.Namespace, "temporal-namespace", namespace, "Temporal's namespace, by `NAME`")
	flags.BoolVar(&app.server.Plaintext, "temporal-plaintext", false, "do without TLS, as is the default only on loopback")
	flags.StringVar(&app.server.CAFile, "temporal-ca", "", "trust the authorities in this PEM `FILE` for Temporal")
	flags.StringVar(&app.server.CertFile, "temporal-cert", "", "show Temporal the certificate in this PEM `FILE`")
	flags.StringVar(&app.server.KeyFile, "temporal-key", "", "the certificate's key, in a PEM `FILE`")
	root.MarkFlagsRequiredTogether("temporal-cert", "temporal-key")
	root.AddCommand(workerCommand(app), runCommand(app), verifyCommand(app), statusCommand(app), cancelCommand(app), confirmDeletesCommand(app))
	os.Exit(int(app.cli.Run()))
}

// target is a job that a command is about. It has no config if it was only named.
type target struct {
	name   string
	config *configs.Job
}

// load lets --job do without a config, so that steering a fleet takes no credentials of the stores.
func (app *application) load(locations []string) (*configs.Config, error) {
	config, err := app.cli.Load(locations...)
	if err != nil {
		return nil, err
	}
	if len(config.Jobs) > 0 {
		return config, fleet.RefuseSnapshots(config)
	}
	if config.Picked == "" {
		return nil, app.cli.NoJobsError()
	}
	flags := &app.cli.Flags
	givesSettings := len(flags.Excludes)+len(flags.Set) > 0 || flags.Endpoint+flags.Provider+flags.Region != ""
	if givesSettings {
		return nil, entry.Refusal("a job's settings come from the workers' config, and these would be ignored", "change them there")
	}
	return config, nil
}

func targetsOf(config *configs.Config) []target {
	if len(config.Jobs) == 0 {
		return []target{{name: config.Picked}}
	}
	targets := make([]target, len(config.Jobs))
	for i := range config.Jobs {
		targets[i] = target{name: config.Jobs[i].Name, config: &config.Jobs[i]}
	}
	return targets
}

// steerEach is for the commands that ask about runs or end them.
func (app *application) steerEach(ctx context.Context, locations []string, do func(*fleet.Fleet, target) error) error {
	config, err := app.load(locations)
	if err != nil {
		return err
	}
	return app.forEach(ctx, targetsOf(config), do)
}

// runEach is for the commands that start runs. It refuses two jobs that would write the same keys.
func (app *application) runEach(ctx context.Context, locations []string, do func(*fleet.Fleet, target) error) error {
	config, err := app.load(locations)
	if err != nil {
		return err
	}
	if err := collision.Check(ctx, config); err != nil {
		return err
	}
	return app.forEach(ctx, targetsOf(config), do)
}

// forEach does something for all the jobs side by side, so that one without workers holds up no other.
func (app *application) forEach(ctx context.Context, targets []target, do func(*fleet.Fleet, target) error) error {
	connected, err := fleet.Connect(ctx, app.server, app.cli.Console)
	if err != nil {
		return err
	}
	defer connected.Close()
	codes := make([]report.Exit, len(targets))
	var running sync.WaitGroup
	for i, job := range targets {
		running.Go(func() {
			codes[i] = app.cli.ReportJob(job.name, do(connected, job))
		})
	}
	running.Wait()
	return report.Worst(codes...).Err()
}
