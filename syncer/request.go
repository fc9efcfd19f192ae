package syncer

import (
	"errors"
	"fmt"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

// former is the path's object that a write to key would supersede, after clearing
// away any other that an earlier try left unrecorded.
func (w *work) former(content *store.Content, key entry.Key) (*entry.Record, error) {
	prior := w.Task.Prior
	if prior == nil && w.Task.Tried == nil && w.State.HasStrangers() {
		return w.otherTypeStranger(content)
	}
	if w.Task.Tried == nil || w.Task.Tried.Key == key {
		return prior, nil
	}
	stray, err := w.unrecorded(w.Task.Tried)
	if err != nil || stray != nil && prior != nil && stray.Key == prior.Key {
		return stray, err
	}
	return prior, w.supersede(stray)
}

// otherTypeStranger is for a file that became a link, or the reverse, while the state was lost.
func (w *work) otherTypeStranger(content *store.Content) (*entry.Record, error) {
	if w.Tree == nil || content.Path.IsDir() || w.limits.Local {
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

// request gathers all that is known about the content's key.
func (w *work) request(content *store.Content) (request transfer.Request, err error) {
	prior := w.Task.Prior
	if prior != nil && prior.DestETag == "" {
		prior = nil
	}
	request = transfer.Request{Content: content, Restless: w.restless, Moment: min(max(w.Settle, onceRetryDelay), time.Second)}
	if request.Key, err = w.Destination.Key(&content.Entry, content.Meta); err != nil {
		if content.Kind == entry.ImpliedDir {
			err = store.ErrNoObject // its files will say what is wrong with their keys
		}
		return request, err
	}
	if tried := w.Task.Tried; tried != nil && tried.Key == request.Key {
		request.Interrupted, request.Marks = true, tried.Marks
	}
	// A new file's unrecorded object is found by the next try anyway, so a first sync is spared this.
	if prior != nil || w.Mirror || w.blind.Load() {
		request.Intend = func(intent entry.Intent) error { return w.State.Intend(w.Task, intent) }
	}
	if prior == nil || prior.Key != request.Key {
		if request.Stranger, err = w.State.Stranger(request.Key); err != nil {
			return request, err
		}
	}
	if content.Kind == entry.ImpliedDir {
		if prior == nil && request.Stranger == nil && !request.Interrupted && !w.limits.Local && !w.needsMarker(&content.Entry) {
			return request, store.ErrNoObject
		}
		content.Kind = entry.Dir // a marker that is there must stay true
	}
	if prior != nil && prior.Key == request.Key {
		request.Prior = prior
	} else if request.Prior, err = w.claim(request.Key); err != nil {
		return request, err
	}
	if request.Twin, err = w.twin(content, request.Key); err != nil {
		return request, err
	}
	request.Upload, err = w.checkpoint()
	return request, err
}

// needsMarker is true of a directory that would inherit its owner from the top of
// a bucket, which can have no marker to inherit from.
func (w *work) needsMarker(dir *entry.Entry) bool {
	if dir.Path == entry.Root || dir.Path.Parent() != entry.Root || dir.UID == 0 && dir.GID == 0 && dir.Xattrs == "" {
		return false
	}
	_, err := w.Destination.Key(&entry.Entry{Path: entry.Root, Kind: entry.Dir}, nil)
	return errors.Is(err, store.ErrNoObject)
}

// claim makes sure that no other path has the key. If one had it and has left the
// source, its record is returned, as the prior of whatever takes its place.
func (w *work) claim(key entry.Key) (*entry.Record, error) {
	path := w.Task.Path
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
		w.Displaced = holder.Path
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

// twin finds the record of a renamed file under its old name. The inode is only a
// guess: the mover compares digests before it copies.
func (w *work) twin(content *store.Content, key entry.Key) (*entry.Record, error) {
	prior := w.Task.Prior
	if content.Inode == 0 || content.Size == 0 || !w.indexed && w.daemon == nil || prior != nil && prior.Inode == content.Inode && prior.Key == key {
		return nil, nil
	}
	candidates, err := w.State.ByInode(content.Inode, 16)
	var best *entry.Record
	for i := range candidates {
		c := &candidates[i]
		if c.Key != key && c.Size == content.Size && c.Doubt != entry.DoubtObject && (best == nil || c.Uploaded.After(best.Uploaded)) {
			best = c
		}
	}
	return best, err
}
