// Package verify compares a source and a destination themselves, and trusts no record unchecked.
//
// It lists both sides into one table on disk (sides.go), and so relies on the order of
// neither listing. It then pairs each path with its object (pairs.go), and has package
// identity find the cheapest proof that the two are the same (judge.go).
// People wipe servers on its word: whatever has no proof is a fault.
package verify

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

type Options struct {
	Source      store.Source
	Destination store.Destination
	Filter      *filter.Filter
	MinAge      filter.MinAge
	Budget      *pace.Budget
	// Index may be nil. It spares requests, and knows which disks should be mounted and how names are folded.
	Index *state.Reader
	// Deep reads every byte of both sides, and compares attributes too.
	Deep bool
	// Inspect, if set, opens the destination's catalog. It returns nil if the job keeps none.
	Inspect func(*state.Reader) (*catalog.Inspection, error)
	// Only is set if the source is that Selection. Only the objects that it has picked are extra, and its directories count as files do.
	Only *Selection
	// Span is what both sides were opened with.
	Span entry.Span
	// Found hears of every path, from many goroutines. Its error ends the run.
	Found func(Finding) error
	// Warn, if set, hears what is no fault, but must be known before a restore.
	Warn func(error)
}

// comparers is enough to fill a far link with requests for small objects.
const comparers = 128

type comparison struct {
	opts     Options
	traits   store.Traits // the destination's
	folding  entry.Folding
	comparer *identity.Comparer
	catalog  *catalog.Inspection // nil if there is none
	// sides has both listings, under the destination's keys as it folds them.
	sides *state.Groups
	// unpaired has the objects that no path had in sides, and what may yet explain them.
	unpaired *state.Groups

	mu     sync.Mutex
	counts Counts
}

// Compare holds the source against the destination, and changes neither. If either
// listing breaks off it fails, and calls nothing missing or extra.
func Compare(ctx context.Context, opts Options) (Counts, error) {
	c := &comparison{opts: opts, traits: opts.Destination.Traits(), counts: Counts{Proofs: map[identity.Proof]int64{}}}
	c.comparer = &identity.Comparer{Destination: opts.Destination, Traits: c.traits, Budget: opts.Budget}
	err := c.run(ctx)
	return c.counts, err
}

func (c *comparison) run(ctx context.Context) (err error) {
	if index := c.opts.Index; index != nil {
		job, err := index.Job()
		if err != nil {
			return err
		}
		c.folding = job.Folding
		c.comparer.Index = index
	}
	c.sides, err = state.NewGroups()
	if err != nil {
		return err
	}
	defer c.sides.Close()
	c.unpaired, err = state.NewGroups()
	if err != nil {
		return err
	}
	defer c.unpaired.Close()

	if c.opts.Inspect != nil {
		c.catalog, err = c.opts.Inspect(c.opts.Index)
		if err != nil {
			return err
		}
	}
	if c.catalog != nil {
		defer c.catalog.Close()
	}

	if err := c.list(ctx); err != nil {
		return err
	}
	if err := c.loadCatalog(ctx); err != nil {
		return err
	}
	if err := c.comparePairs(ctx); err != nil {
		return err
	}
	return c.findExtra(ctx)
}

func (c *comparison) comparePairs(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	pairs := make(chan *pair, 8*comparers)
	for range comparers {
		group.Go(func() error {
			for p := range pairs {
				if err := c.settle(ctx, p); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(pairs)
		return c.eachPair(func(p *pair) error {
			select {
			case pairs <- p:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	return group.Wait()
}

// settle turns every trouble with one file into a finding.
func (c *comparison) settle(ctx context.Context, p *pair) error {
	proof, err := c.judge(ctx, p)
	if err == nil {
		err = c.checkLive(ctx, p.key)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if entry.ClassOf(err) == entry.ThisEndpoint {
		return err
	}
	finding := Finding{Path: p.version.Path, Key: p.key, Size: max(p.version.Size, 0)}
	if err != nil {
		finding.Result, finding.Err = c.classify(ctx, p, err)
		return c.report(finding)
	}
	isFile := !p.version.Path.IsDir() && !p.key.Reserved() // a copy of a bucket has the agent's own objects too
	if !isFile && c.opts.Only == nil {
		return nil
	}
	finding.Result = Same
	finding.Proof = proof
	return c.report(finding)
}

// classify returns a cause only where the result does not say it all.
func (c *comparison) classify(ctx context.Context, p *pair, err error) (Result, error) {
	_, differs := errors.AsType[difference](err)
	missing := errors.Is(err, errMissing)
	switch {
	case (differs || missing) && c.isHeldBack(ctx, p.version.Path):
		return TooYoung, errTooYoung
	case missing && p.version.Path.IsDir() && !c.traits.Hierarchical:
		return Missing, errNoMarker
	case missing:
		return Missing, nil
	case errors.Is(err, entry.ErrExcluded):
		return Excluded, nil
	case differs:
		return Different, err
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, entry.ErrChanged), errors.Is(err, entry.ErrAbsent):
		return Unverified, changedMeanwhile(err)
	}
	return Unverified, err
}

func (c *comparison) report(finding Finding) error {
	c.mu.Lock()
	c.counts.count(&finding)
	c.mu.Unlock()
	return c.opts.Found(finding)
}
