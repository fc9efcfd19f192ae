package reconcile

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// parallelClaims is how many unrecorded objects are looked at side by side.
const parallelClaims = 32

// ClaimOrphans gives a record to each object that this job wrote under another state, and whose path has left the source.
// Where objects bear no ID, there is no telling: with unproven, all get inherited records, which only a user can release.
// It follows a pass that has stored everything, so that no unrecorded object is a live path's.
func (r *Reconciler) ClaimOrphans(ctx context.Context, unproven bool) error {
	if !r.Destination.Traits().KeepsMetadata && !unproven {
		return nil
	}
	return r.Index.WalkUnrecorded(func(objects []entry.Object) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelClaims)
		for i := range objects {
			group.Go(func() error { return r.claimOrphan(ctx, objects[i].Key) })
		}
		return group.Wait()
	})
}

func (r *Reconciler) claimOrphan(ctx context.Context, key entry.Key) error {
	traits := r.Destination.Traits()
	if traits.Hierarchical && entry.Path(key).IsDir() {
		return nil // a folder goes with the last of its files
	}
	head, err := r.headIfVisible(ctx, key)
	if head == nil {
		return err
	}
	if traits.KeepsMetadata && r.Job.Identity.Whose(head, identity.Evidence{}) != identity.Ours {
		return nil
	}
	record := recordOfObject(r.pathOf(head), head)
	record.Inherited = !traits.KeepsMetadata
	if left, err := r.hasLeftUnrecorded(ctx, record); !left {
		return err
	}
	if err := r.Index.RecordRetired(record); err != nil || record.Path.IsDir() {
		return err // what is in a folder has yet to be looked at
	}
	return r.Index.ForgetUnrecorded(key)
}

// pathOf is the name in the source from which an object was made.
func (r *Reconciler) pathOf(head *store.Head) entry.Path {
	path := entry.Path(head.Key)
	if r.Source.Traits().KeepsMetadata {
		return path
	}
	if raw, found := head.Meta.RawPath(); found {
		return raw
	}
	if head.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink {
		return withoutLinkSuffix(path)
	}
	return path
}

// hasLeftUnrecorded is false of a path that is excluded, or that cannot be looked at.
func (r *Reconciler) hasLeftUnrecorded(ctx context.Context, record *entry.Record) (bool, error) {
	path := record.Path
	if r.Filter.Check(path) != "" {
		return false, nil
	}
	if own, err := r.Index.Lookup(path); own != nil || err != nil {
		return false, err
	}
	if holders, err := r.Index.KeyHolders(record.Key); len(holders) > 0 || err != nil {
		return false, err
	}
	err := r.probe(ctx, path)
	if entry.ClassOf(err) == entry.ThisEndpoint || ctx.Err() != nil {
		return false, err
	}
	return errors.Is(err, entry.ErrAbsent), nil
}
