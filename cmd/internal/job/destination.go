package job

import (
	"context"

	"sync-agent/configs"
	"sync-agent/state/entry"
)

// WireDestination takes the one location of a job that was given alone for its
// destination. The wiring has no source.
func WireDestination(ctx context.Context, agent *configs.Config, lone *configs.Job, options Options) (*Wiring, error) {
	if lone.From.Kind == configs.List {
		return nil, entry.Refusal("a list of URLs cannot be a destination", "give DEST after it")
	}
	config := *lone
	config.To, config.Destination = lone.From, []string{lone.Source}
	config.From, config.Source = configs.Location{Kind: configs.List}, "" // which overlaps nothing
	w := &Wiring{Agent: agent, Config: &config, options: options, Traffic: &Traffic{}}
	if err := w.wireDestination(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}
