package syncer

import (
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/verify"
)

// A path may have had another key, may have left a stray at one, or may want the key of another path.

// former is the path's object that a write to key would supersede, after clearing
// away any other that an earlier try left unrecorded.
func (w *work) former(content *store.Content, key entry.Key) (*entry.Record, error) {
	prior := w.task.Prior
	if prior == nil && w.task.Tried == nil && w.State.HasStrangers() {
		return w.otherTypeStranger(content)
	}
	if w.task.Tried == nil || w.task.Tried.Key == key {
		return prior, nil
	}
	stray, err := w.unrecorded(w.task.Tried)
	if err != nil || stray != nil && prior != nil && stray.Key == prior.Key {
		return stray, err
	}
	return prior, w.supersede(stray)
}

// otherTypeStranger is for a file that became a link, or the reverse, while the state was lost.
func (w *work) otherTypeStranger(content *store.Content) (*entry.Record, error) {
	if w.Tree == nil || content.Path.IsDir() || w.Destination.Traits().Hierarchical {
		return nil, nil
	}
	other := entry.Entry{Path: content.Path, Kind: entry.Link}
	if content.Kind == entry.Link {
		other.Kind = entry.File
	}
	key, err := w.Destination.Key(&other, nil)
	if err != nil {
		return nil, nil //nolint:nilerr // what can have no key has no object
	}
	if listed, err := w.State.Stranger(key); listed == nil {
		return nil, err
	}
	stray, err := w.unrecorded(&entry.Intent{Key: key})
	if stray == nil || stray.Kind != other.Kind {
		return nil, err
	}
	return stray, nil
}

// unrecorded finds an object that this job wrote at the key, and that a kill or a
// lost reply kept from being recorded. The record has no version.
func (w *work) unrecorded(tried *entry.Intent) (*entry.Record, error) {
	if tried == nil {
		return nil, nil
	}
	head, err := w.headIfVisible(tried.Key)
	if head == nil {
		return nil, err
	}
	written := entry.Entry{Path: w.task.Path, Size: head.Size, Attrs: head.Meta.Attrs()}
	written.ModTime, _ = head.Meta.ModTime()
	prior := w.task.Prior
	recorded := prior != nil && prior.DestETag != "" && prior.Key == head.Key && verify.Bears(&head.Object, prior) &&
		prior.Attrs == written.Attrs && prior.ModTime == written.ModTime
	if recorded || !w.mover.Wrote(head, tried.Marks) {
		return nil, nil
	}
	if written.Mode&entry.ModeType == entry.ModeLink {
		written.Kind = entry.Link
	}
	return &entry.Record{Entry: written, Key: head.Key, DestETag: head.ETag, Uploaded: head.Modified}, nil
}

// headIfVisible is nil for an object that is not at the destination, or may not be looked at.
func (w *work) headIfVisible(key entry.Key) (*store.Head, error) {
	head, err := w.Destination.Head(w.ctx, key)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) {
		return nil, nil
	}
	return head, err
}

// claim makes sure that no other path has the key. If one had it and has left the
// source, its record is returned, as the prior of whatever takes its place.
func (w *work) claim(key entry.Key) (*entry.Record, error) {
	path := w.task.Path
	if w.Tree != nil && string(key) == string(path) && !store.MayBeShared(key) {
		return nil, nil
	}
	rival, taken := w.claims.LoadOrStore(key, path)
	if !taken {
		w.claimed = &key
	}
	holder, err := w.State.KeyHolder(key)
	if holder != nil && holder.Gone.IsZero() && !w.hasLeft(holder.Path) {
		rival = holder.Path
	}
	if rival != path {
		return nil, entry.WithCure(fmt.Errorf("its key %s is also that of %s", entry.Printable(string(key)), rival), "rename or exclude one of the two")
	}
	if holder != nil {
		w.outcome.Displaced = holder.Path
	}
	return holder, err
}

// hasLeft is for a path whose own worker may not have found that out yet.
func (w *work) hasLeft(path entry.Path) bool {
	content, err := w.Source.Open(w.ctx, path, entry.UnknownSize)
	if err == nil {
		content.Close()
	}
	return errors.Is(err, entry.ErrAbsent) && w.volumes.check(path) == nil
}
