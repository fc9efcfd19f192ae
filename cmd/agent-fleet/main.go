// Command agent-fleet runs one of the agent's jobs on many machines, through Temporal.
//
// It is a binary of its own, so that agent carries none of Temporal's libraries.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/fleet"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

var version = "development" // set by the build

type application struct {
	*cli.App
	server fleet.Server
}

func main() {
	app := &application{App: cli.New("agent-fleet", version, "Run one job on many machines, through Temporal")}
	app.Root.Long = app.Root.Short + ".\n\nAn API key for Temporal is read from TEMPORAL_API_KEY."
	app.server.APIKey = os.Getenv("TEMPORAL_API_KEY") // a flag would show in ps
	flags := app.Root.PersistentFlags()
	flags.StringVar(&app.server.Address, "temporal", cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), "localhost:7233"), "the Temporal server, as `HOST:PORT`")
	flags.StringVar(&app.server.Namespace, "temporal-namespace", cmp.Or(os.Getenv("TEMPORAL_NAMESPACE"), "default"), "Temporal's namespace, by `NAME`")
	flags.BoolVar(&app.server.Plaintext, "temporal-plaintext", false, "do without TLS, as is the default only on loopback")
	flags.StringVar(&app.server.CAFile, "temporal-ca", "", "trust the authorities in this PEM `FILE` for Temporal")
	flags.StringVar(&app.server.CertFile, "temporal-cert", "", "show Temporal the certificate in this PEM `FILE`")
	flags.StringVar(&app.server.KeyFile, "temporal-key", "", "the certificate's key, in a PEM `FILE`")
	app.Root.MarkFlagsRequiredTogether("temporal-cert", "temporal-key")
	app.Root.AddCommand(workerCommand(app), runCommand(app), verifyCommand(app), statusCommand(app), cancelCommand(app))
	os.Exit(int(app.Run()))
}

// target is a job that a command is about. It has no config if it was only named.
type target struct {
	name   string
	config *configs.Job
}

// targets lets --job do without a config, so that steering a fleet takes no credentials of the stores.
func (app *application) targets(locations []string) (targets []target, err error) {
	config, err := app.Load(locations...)
	if err == nil && len(config.Jobs) == 0 && config.Picked != "" {
		if f := &app.Flags; len(f.Excludes)+len(f.Set) > 0 || f.Endpoint+f.Provider+f.Region != "" {
			return nil, entry.Refusal("a job's settings come from the workers' config, and these would be ignored", "change them there")
		}
		return []target{{name: config.Picked}}, nil
	} else if err == nil && len(config.Jobs) == 0 {
		_, err = app.LoadJobs(locations...) // for its message
	}
	if err != nil {
		return nil, err
	}
	for i := range config.Jobs {
		targets = append(targets, target{name: config.Jobs[i].Name, config: &config.Jobs[i]})
	}
	return targets, nil
}

// forEach does something for all the jobs side by side, so that one without workers holds up no other.
func (app *application) forEach(ctx context.Context, locations []string, do func(*fleet.Fleet, target) error) error {
	targets, err := app.targets(locations)
	if err != nil {
		return err
	}
	connected, err := fleet.Connect(ctx, app.server, app.Console)
	if err != nil {
		return err
	}
	defer connected.Close()
	codes := make([]report.Exit, len(targets))
	var running sync.WaitGroup
	for i, job := range targets {
		running.Go(func() {
			if err := do(connected, job); err != nil && !errors.As(err, &codes[i]) {
				codes[i] = report.CouldNotRun
				app.Console.Error(job.name, err)
			}
		})
	}
	running.Wait()
	return report.Worst(codes...).Err()
}
