// Package probe measures the way to a bucket. It has the engine itself send waves of made-up
// files, so the rates include all that this machine and the server do for a real one.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/plan"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Scratch is a destination for test objects.
type Scratch interface {
	store.Destination
	// Wipe removes all that has been written.
	Wipe(context.Context) error
}

type Options struct {
	Scratch   Scratch
	Endpoints pace.Endpoints
	Budget    *pace.Budget
	// Load is the run's. No wave is larger, unless it is the first of its kind.
	Load store.Load
}

// Run removes what it has written, also after a failure.
func Run(ctx context.Context, opts Options) (plan.Link, error) {
	samples, err := os.MkdirTemp("", "sync-agent-")
	if err != nil {
		return plan.Link{}, fmt.Errorf("make a folder for the probe's files: %w", err)
	}
	defer func() { _ = os.RemoveAll(samples) }() // they only take room
	db, err := state.OpenBlank(state.Options{})
	if err != nil {
		return plan.Link{}, err
	}
	defer db.Close()

	p := &prober{opts: opts}
	p.source = newSource(ctx, samples, p.measure)
	engine := syncer.New(syncer.Options{
		Settings:    syncer.Settings{Policy: reconcile.Policy{Overwrite: reconcile.Safe}},
		Source:      p.source,
		Filter:      &filter.Filter{},
		Destination: opts.Scratch,
		State:       db,
		Endpoints:   opts.Endpoints,
		Budget:      opts.Budget,
		Observer:    p,
	})
	// An interruption only ends the waves: a write that was cut could land after the wipe.
	lasting := context.WithoutCancel(ctx)
	summary := engine.Once(lasting, syncer.Pass{By: state.ByHand})
	wipeErr := opts.Scratch.Wipe(pace.Impatient(lasting))
	return p.link, errors.Join(cmp.Or(summary.Err, p.failure()), wipeErr)
}

type prober struct {
	opts   Options
	source *source
	link   plan.Link
	failed atomic.Pointer[error]
}

func (p *prober) Note(events.Note) {}

func (p *prober) File(event events.File) {
	if event.Err != nil {
		p.failed.CompareAndSwap(nil, &event.Err)
	}
}

func (p *prober) failure() error {
	if err := p.failed.Load(); err != nil {
		return *err
	}
	return nil
}

const (
	smallestBody = 64 << 10
	largestBody  = 4 * hashing.MiB
	fileInParts  = 4 * hashing.DefaultPartSize
	mostBytes    = 1 << 30
	mostFiles    = 4096
	// growth is from each wave to the next.
	growth = 4
)

func (p *prober) measure(ctx context.Context) error {
	// The first object opens the connection, and shows that the others can be removed too.
	if _, err := p.source.send(ctx, 1, 1); err != nil {
		return err
	}
	if err := p.opts.Scratch.Wipe(ctx); err != nil {
		return err
	}
	if err := p.measureRoundTrip(ctx); err != nil {
		return err
	}
	if err := p.measureRequests(ctx); err != nil {
		return err
	}
	size, err := p.measureConnection(ctx)
	if err != nil {
		return err
	}
	p.link.Probed = true
	return p.measureTotal(ctx, size)
}

// wave returns the seconds that it took besides its round trips.
func (p *prober) wave(ctx context.Context, count, size int64) (seconds float64, err error) {
	took, err := p.source.send(ctx, count, size)
	roundTrips := 1.0
	if size > hashing.DefaultPartSize {
		roundTrips += plan.PartsRoundTrips
	}
	// A quicker round trip than the usual one must not make a wave seem to take no time.
	return max(took.Seconds()-roundTrips*p.link.RoundTrip, took.Seconds()/10), cmp.Or(err, p.failure())
}

func (p *prober) measureRoundTrip(ctx context.Context) (err error) {
	times := make([]float64, 5)
	for i := range times {
		times[i], err = p.wave(ctx, 1, 1)
		if err != nil {
			return err
		}
	}
	slices.Sort(times)
	p.link.RoundTrip = times[len(times)/2]
	return nil
}

func (p *prober) measureRequests(ctx context.Context) error {
	const longEnough = 0.5 // seconds
	most := min(p.opts.Load.AllRequests(), mostFiles)
	for count := int64(16); ; count = min(count*growth, most) {
		seconds, err := p.wave(ctx, count, 1)
		p.link.Requests = float64(count) / seconds
		if err != nil || seconds >= longEnough || count >= most {
			return err
		}
	}
}

// measureConnection returns a size that one connection sends in a moment.
func (p *prober) measureConnection(ctx context.Context) (size int64, err error) {
	const longEnough = 0.25 // seconds
	for size = smallestBody; ; size *= growth {
		seconds, err := p.wave(ctx, 1, size)
		p.link.PerConnection = float64(size) / seconds
		if err != nil || seconds >= longEnough || size >= min(largestBody, p.opts.Load.AllBodies().Bytes) {
			return size, err
		}
	}
}

// measureTotal sends its larger waves in parts if most of the run's bytes go so, which takes less of the CPU.
func (p *prober) measureTotal(ctx context.Context, size int64) error {
	const longEnough = 1.0 // seconds
	load := &p.opts.Load
	mostlyParts := load.PartBytes > load.AllBodies().Bytes/2
	most := min(load.AllBodies().Bytes, mostBytes, mostFiles*size)
	for bytes := growth * size; ; bytes = min(bytes*growth, most) {
		if mostlyParts && size == largestBody && bytes >= 2*fileInParts {
			size = fileInParts
		}
		count := bytes / size
		seconds, err := p.wave(ctx, count, size)
		p.link.Total = float64(count*size) / seconds
		if err != nil || seconds >= longEnough || bytes >= most {
			return err
		}
	}
}
