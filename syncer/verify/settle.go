package verify

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// comparers is how many pairs are judged at once, unless a deep comparison needs more to fill its link.
const comparers = 128

func (c *comparison) comparersWanted() int {
	if !c.opts.Deep {
		return comparers
	}
	return max(comparers, c.opts.Endpoints.Workers(0))
}

func (c *comparison) comparePairs(ctx context.Context) error {
	group, ctx := errgroup.WithContext(pace.Receiving(ctx))
	pairs := make(chan *pair, 8*comparers)
	settleAll := func() error {
		for p := range pairs {
			if err := c.settle(ctx, p); err != nil {
				return err
			}
		}
		return nil
	}
	group.Go(func() error {
		defer close(pairs)
		started := 0
		return c.eachPair(func(p *pair) error {
			for wanted := min(c.comparersWanted(), started+len(pairs)+1); started < wanted; started++ {
				group.Go(settleAll)
			}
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
	p.evidence.Compared = time.Now()
	p.progress.begin(c.progress, max(p.version.Size, 0))
	if !p.isFolder() {
		defer p.progress.finish()
	}
	isFile := !p.isFolder() && !p.key.Reserved() // a copy of a bucket has the agent's own objects too
	proof, err := c.judge(ctx, p)
	if err == nil && isFile && c.asksVersions && p.object.VersionID == "" {
		err = c.learnVersion(ctx, p)
	}
	if err == nil {
		err = c.checkLive(ctx, p.key)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if entry.ClassOf(err) == entry.ThisEndpoint {
		return err
	}
	finding := Finding{Path: p.version.Path, Key: p.key, Size: max(p.version.Size, 0), Evidence: c.evidenceOf(p)}
	if err != nil {
		finding.Result, finding.Err = c.classify(ctx, p, err)
		return c.report(finding)
	}
	if !isFile && c.opts.Only == nil {
		return nil
	}
	if isFile && c.opts.Deep {
		proven := entry.Object{Key: p.key, Size: p.object.Size, ETag: p.object.ETag}
		if err := c.proven.addObjects([]entry.Object{proven}); err != nil {
			return err
		}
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
	case missing && p.isFolder() && !c.traits.Hierarchical:
		return Missing, errNoMarker
	case missing:
		return Missing, nil
	case errors.Is(err, entry.ErrExcluded):
		return Excluded, err
	case differs:
		return Different, err
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, entry.ErrChanged), errors.Is(err, entry.ErrAbsent):
		return Unverified, changedMeanwhile(err)
	}
	return Unverified, err
}
