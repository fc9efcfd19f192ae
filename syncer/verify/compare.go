// Package verify checks what the engine otherwise takes on trust: that the
// destination still holds what the record says (audit.go), and that it equals the source.
//
// A comparison lists both sides into one table on disk (sides.go), and so trusts
// the order of neither listing. It then pairs each path with its object (pairs.go),
// and looks for the cheapest proof that the two are the same (judge.go, proofs.go).
// People wipe servers on its word: whatever has no proof is a fault.
package verify

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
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
	// Index may be nil. It spares requests, and knows which disks should be mounted.
	Index *state.Reader
	// Deep reads every byte of both sides, and compares attributes too.
	Deep bool
	// Partial is for a Selection: nothing is extra, and its directories count as files do.
	Partial bool
	// Span is what both sides were opened with.
	Span entry.Span
	// Found hears of every path, from many goroutines. Its error ends the run.
	Found func(Finding) error
}

// comparers is enough to fill a far link with requests for small objects.
const comparers = 128

type comparison struct {
	Options
	limits store.Limits
	// sides has both listings, under the destination's keys.
	sides *state.Groups
	// strays has the objects that no path had in sides, and what may yet explain them.
	strays *state.Groups

	mu     sync.Mutex
	counts Counts
}

// Compare holds the source against the destination, and changes neither. If either
// listing breaks off it fails, and calls nothing missing or extra.
func Compare(ctx context.Context, opts Options) (_ Counts, err error) {
	c := &comparison{Options: opts, limits: opts.Destination.Limits(), counts: Counts{Proofs: map[Proof]int64{}}}
	for _, table := range []**state.Groups{&c.sides, &c.strays} {
		if *table, err = state.NewGroups(); err != nil {
			return c.counts, err
		}
		defer (*table).Close()
	}
	if err = c.list(ctx); err == nil {
		err = c.join(ctx)
	}
	if err == nil && !c.Partial {
		err = c.findExtra(ctx)
	}
	return c.counts, err
}

func (c *comparison) join(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	pairs := make(chan *pair, 8*comparers)
	for range comparers {
		group.Go(func() error {
			for p := range pairs {
				if err := cmp.Or(context.Cause(ctx), c.settle(ctx, p)); err != nil {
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
	finding := Finding{Result: Same, Path: p.Path, Key: p.key, Size: max(p.Size, 0), Proof: proof}
	_, differs := errors.AsType[difference](err)
	switch {
	case err == nil:
	case ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint:
		return err
	case (differs || errors.Is(err, errMissing)) && c.heldBack(ctx, p):
		finding.Result, finding.Err = TooYoung, errTooYoung
	case errors.Is(err, errMissing):
		if finding.Result = Missing; p.Path.IsDir() && !c.Destination.Traits().Hierarchical {
			finding.Err = errNoMarker
		}
	case errors.Is(err, entry.ErrExcluded):
		finding.Result = Excluded
	case differs:
		finding.Result, finding.Err = Different, err
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, entry.ErrChanged), errors.Is(err, entry.ErrAbsent):
		finding.Result, finding.Err = Unverified, changedMeanwhile(err)
	default:
		finding.Result, finding.Err = Unverified, err
	}
	if finding.Result != Same {
		finding.Proof = ""
	} else if p.Path.IsDir() && !c.Partial {
		return nil
	}
	return c.report(finding)
}

func (c *comparison) report(finding Finding) error {
	c.mu.Lock()
	c.counts.count(&finding)
	c.mu.Unlock()
	return c.Found(finding)
}
