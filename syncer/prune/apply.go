package prune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store"
)

// Observer hears what becomes of each removal, from one goroutine.
type Observer interface {
	Removed(*Removal)
	Refused(*Removal, error)
	// Spared is for one whose key has been written since the survey, or has an older version that was refused.
	Spared(*Removal)
}

// Apply goes on past a refusal. It may be cut short at any point.
func (p *Plan) Apply(ctx context.Context, observer Observer) error {
	for _, r := range p.records {
		key, content, err := catalog.NewThinning(r.ledger.Base, r.ledger.Job, &r.thinning)
		if err == nil {
			err = p.opts.Bucket.Put(ctx, key, content)
		}
		if err != nil {
			return fmt.Errorf("nothing is removed: record the kept moments: %w", err)
		}
	}
	_, err := p.walk(ctx, func(page []*keyPlan) error {
		for s := range stages {
			if err := p.removeStage(ctx, page, s, observer); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// attempt is a removal on its way.
type attempt struct {
	*Removal
	key     *keyPlan
	spared  bool
	refusal error
}

func (p *Plan) removeStage(ctx context.Context, page []*keyPlan, s stage, observer Observer) error {
	var attempts []*attempt
	for _, k := range page {
		isReady := k.isReadyFor(s)
		for i := range k.removals {
			if k.removals[i].stage() == s {
				attempts = append(attempts, &attempt{Removal: &k.removals[i], key: k, spared: !isReady})
			}
		}
	}
	if err := p.try(ctx, attempts); err != nil {
		return err
	}
	for _, a := range attempts {
		switch {
		case a.spared:
			observer.Spared(a.Removal)
		case a.refusal != nil:
			observer.Refused(a.Removal, a.refusal)
		default:
			a.key.gone[a.VersionID] = true
			observer.Removed(a.Removal)
		}
	}
	return nil
}

const checkers = 16

// try sends old versions in batches. A file's current version goes by itself, right after a last look at its key.
func (p *Plan) try(ctx context.Context, attempts []*attempt) error {
	var batch []*attempt
	singles, checking := errgroup.WithContext(ctx)
	singles.SetLimit(checkers)
	for _, a := range attempts {
		switch {
		case a.spared:
		case a.Current && a.Kind != CatalogPart:
			singles.Go(func() error { return p.removeIfUnchanged(checking, a) })
		default:
			batch = append(batch, a)
		}
	}
	if err := singles.Wait(); err != nil {
		return err
	}
	return p.remove(ctx, batch...)
}

func (p *Plan) remove(ctx context.Context, attempts ...*attempt) error {
	versions := make([]entry.Ref, len(attempts))
	for i, a := range attempts {
		versions[i] = a.Ref()
	}
	refusals, err := p.opts.Bucket.Remove(ctx, versions)
	if err != nil {
		return err
	}
	for i, a := range attempts {
		a.refusal = refusals[i]
	}
	return nil
}

func (p *Plan) removeIfUnchanged(ctx context.Context, a *attempt) error {
	unchanged, err := p.isAlone(ctx, a.Removal)
	if unchanged && err == nil && !a.DeleteMarker {
		unchanged, err = p.isUntouched(ctx, a.Removal)
	}
	switch {
	case ctx.Err() != nil, entry.ClassOf(err) == entry.ThisEndpoint:
		return errors.Join(err, context.Cause(ctx))
	case err != nil:
		a.refusal = fmt.Errorf("look at it once more: %w", err)
	case !unchanged:
		a.spared = true
	default:
		return p.remove(ctx, a)
	}
	return nil
}

// isAlone reports whether the key has no other version, not even one that the survey's listing passed over.
func (p *Plan) isAlone(ctx context.Context, r *Removal) (bool, error) {
	if p.versioning == store.Unversioned {
		return true, nil
	}
	var ids []string
	err := p.opts.Bucket.ListVersions(ctx, r.Key, func(page []entry.ObjectVersion) bool {
		for _, v := range page {
			if v.Key == r.Key {
				ids = append(ids, v.VersionID)
			}
		}
		return !slices.ContainsFunc(page, func(v entry.ObjectVersion) bool { return v.Key != r.Key })
	})
	return slices.Equal(slices.Compact(ids), []string{r.VersionID}), err
}

// isUntouched looks for a write that has kept the version's ID, as when a deleted file has come back with the same bytes.
func (p *Plan) isUntouched(ctx context.Context, r *Removal) (bool, error) {
	head, err := p.opts.Bucket.Head(ctx, r.Key)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	hasReturned := r.Kind == Deleted && head.Meta.Returned().After(r.Release.Gone)
	isSame := entry.SameETag(head.ETag, r.ETag) && head.Size == r.Size && head.Modified.Unix() <= r.Release.AsOf.Unix()
	return isSame && !hasReturned, nil
}
