package reconcile

import (
	"context"
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// claims are the keys that are being written or deleted, and that the index does not show yet.
type claims struct {
	mu sync.Mutex
	// byFolded files them as if the destination folded all names, since that may be found out at any time.
	byFolded map[entry.Key][]claim

	probing sync.Mutex
}

type claim struct {
	key  entry.Key
	path entry.Path
}

var foldAll = entry.Folding{Case: entry.Yes, Unicode: entry.Yes}

// take reports whether no other path has claimed the key, or one that the destination takes for it.
func (c *claims) take(key entry.Key, path entry.Path, folding entry.Folding) bool {
	slot := foldAll.Fold(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	others := c.byFolded[slot]
	for _, other := range others {
		if other.path != path && folding.Fold(other.key) == folding.Fold(key) {
			return false
		}
	}
	if c.byFolded == nil {
		c.byFolded = map[entry.Key][]claim{}
	}
	if own := (claim{key, path}); !slices.Contains(others, own) {
		c.byFolded[slot] = append(others, own)
	}
	return true
}

// release does nothing if the path has no such claim.
func (c *claims) release(key entry.Key, path entry.Path) {
	slot := foldAll.Fold(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	rest := slices.DeleteFunc(c.byFolded[slot], func(held claim) bool { return held == claim{key, path} })
	if len(rest) == 0 {
		delete(c.byFolded, slot)
	} else {
		c.byFolded[slot] = rest
	}
}

// learnFolding lets one path at a time ask, so that the others find the answer.
func (c *claims) learnFolding(ctx context.Context, destination store.Destination, index Index, sample entry.Key) (entry.Folding, error) {
	c.probing.Lock()
	defer c.probing.Unlock()
	known := index.Folding()
	found, err := destination.FindFolding(ctx, known, sample)
	if err != nil || found == known {
		return known, err
	}
	return found, index.SaveFolding(found)
}

// claim takes the facts' key for a path's task, and returns the records that hold it for other paths than the facts' own.
func (r *Reconciler) claim(facts *Facts, by entry.Path, mayBeShared bool) ([]entry.Record, error) {
	key := &facts.Key
	key.Folding = r.Index.Folding()
	if !r.shared.claims.take(key.Name, by, key.Folding) {
		key.Use = KeyBusy
		return nil, nil
	}
	key.Use = KeyClaimed
	if !mayBeShared && !key.Folding.Any() {
		return nil, nil
	}
	holders, err := r.Index.KeyHolders(key.Name)
	return slices.DeleteFunc(holders, func(holder entry.Record) bool { return holder.Path == facts.Source.Entry.Path }), err
}

// claim makes sure that no other path has the key. If one had it and has left the
// source, its record stands for what is there now.
func (u *update) claim(ctx context.Context) error {
	f := &u.facts
	path := u.task.Path
	own := f.Evidence.Record
	isOwnName := u.r.Source.Traits().Hierarchical && string(f.Key.Name) == string(path) && !store.MayBeShared(f.Key.Name)
	holders, err := u.r.claim(f, path, own == nil && !isOwnName)
	if err != nil || own != nil && own.Path == path && own.Recheck != entry.RecheckObject {
		return err
	}
	for i := range holders {
		holder := &holders[i]
		if !holder.IsGone() && !u.r.HasLeft(ctx, holder.Path) {
			f.Key.Use = KeyTaken
			f.Key.Holders = []entry.Record{*holder}
			return nil
		}
		if own == nil {
			f.Evidence.Record = holder
			f.Bytes = ByteFacts{}
		}
	}
	return nil
}
