package fusefs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

const (
	// minWalk is the fewest directories that a walk reads before its tree is listed flat.
	minWalk = 16
	// pagesPerTurn is how many pages of a flat listing a walk waits for before it lists one directory by itself.
	// The walk thus keeps moving, and adds only a third to the requests.
	pagesPerTurn = 3
	// longestTurn bounds that wait.
	longestTurn = time.Second
	// walkEndedAfter is the pause after which a flat listing is given up.
	walkEndedAfter = 10 * time.Second
)

// flatLister spares a long walk a request for each directory. It lists the tree that is being
// walked with no delimiter, 1,000 keys to a request, and keeps one such listing at a time.
type flatLister struct {
	bucket    catalog.Bucket
	prefix    entry.Key
	staleness time.Duration
	lifetime  context.Context
	log       *slog.Logger
	walk      walkDetector

	mu sync.Mutex
	// top holds all the directories that the walk has read under the catalog at base.
	base entry.Key
	top  entry.Path
	// unserved counts those that no flat listing has had.
	unserved int
	// keysBelowTop is the catalog's estimate.
	keysBelowTop int
	latest       *flatListing
}

// flatListing is under way, has a table, or has failed.
type flatListing struct {
	top    entry.Path
	cancel context.CancelFunc
	ended  chan struct{}
	// pages gets a value for each page, if someone is waiting.
	pages chan struct{}
	// table is nil until the end, and after a failure. The flatLister's lock guards it.
	table *flatTable
}

func (l *flatListing) hasFailed() bool {
	select {
	case <-l.ended:
		return l.table == nil
	default:
		return false
	}
}

// noteRead returns the flat listing that has or will have the directory, or nil. It starts one once the walk
// has made half as many requests as that would take, so that a short walk in a large tree is not held up.
func (f *flatLister) noteRead(dir entry.Path, open *openCatalog) (listing *flatListing, walking bool) {
	walking = f.walk.beginListing() > 0
	f.mu.Lock()
	defer f.mu.Unlock()
	if !walking || open.base != f.base {
		f.base = open.base
		f.top = dir
		f.unserved = 0
	}
	former := f.top
	for !dir.Within(f.top) {
		f.top = f.top.Parent()
	}
	if f.latest != nil && dir.Within(f.latest.top) {
		if f.latest.hasFailed() {
			return nil, walking
		}
		return f.latest, walking
	}
	f.unserved++
	if f.unserved < minWalk {
		return nil, walking
	}
	if f.unserved == minWalk || f.top != former {
		f.keysBelowTop = open.estimateKeys(f.top)
	}
	if f.unserved < f.keysBelowTop/fullPage/2 {
		return nil, walking
	}
	f.start()
	return f.latest, walking
}

// start needs the lock.
func (f *flatLister) start() {
	if f.latest != nil {
		f.latest.cancel()
	}
	ctx, cancel := context.WithCancel(f.lifetime)
	listing := &flatListing{top: f.top, cancel: cancel, ended: make(chan struct{}), pages: make(chan struct{})}
	f.latest = listing
	f.unserved = 0
	// Far more keys than the catalog knows of could hold the walk up without end.
	maxKeys := 3*f.keysBelowTop + 20*fullPage
	go func() {
		defer cancel()
		table, err := f.fill(ctx, listing, maxKeys)
		if err != nil {
			f.log.Debug("directories are listed one by one: "+entry.Explain(err), "path", listing.top)
		}
		f.finish(listing, table)
		if errors.Is(err, errWalkEnded) {
			f.forget(listing)
		}
	}()
}

var (
	errWalkEnded   = errors.New("the walk has ended")
	errTooManyKeys = errors.New("most objects are not in the catalog")
	errNotFlat     = errors.New("the server lists only by directory")
)

func (f *flatLister) fill(ctx context.Context, listing *flatListing, maxKeys int) (*flatTable, error) {
	table, err := newFlatTable(listing.top)
	if err != nil {
		return nil, err
	}
	keys := 0
	addPage := func(objects []entry.Object, folders []entry.Key) error {
		keys += len(objects)
		switch {
		case len(folders) > 0:
			return errNotFlat
		case keys > maxKeys:
			return errTooManyKeys
		case f.walk.idleFor() > walkEndedAfter:
			return errWalkEnded
		}
		select {
		case listing.pages <- struct{}{}:
		default:
		}
		return table.add(objects, f.prefix)
	}
	var pageErr error
	err = f.bucket.List(ctx, f.prefix+entry.Key(listing.top), "", false, func(objects []entry.Object, folders []entry.Key) bool {
		pageErr = addPage(objects, folders)
		return pageErr == nil
	})
	if err := errors.Join(err, pageErr); err != nil {
		return nil, err
	}
	table.expires = time.Now().Add(f.staleness)
	return table, nil
}

// finish keeps a failed listing for as long as a good one, so that it is not tried again at once.
func (f *flatLister) finish(listing *flatListing, table *flatTable) {
	f.mu.Lock()
	defer f.mu.Unlock()
	listing.table = table
	close(listing.ended)
	time.AfterFunc(f.staleness, func() { f.forget(listing) })
}

func (f *flatLister) forget(listing *flatListing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest == listing {
		f.latest = nil
	}
}

// tableWith returns nil unless a whole listing that can still be believed has the directory. The flatLister may be nil.
func (f *flatLister) tableWith(dir entry.Path) *flatTable {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest == nil || f.latest.table == nil || !f.latest.table.has(dir) {
		return nil
	}
	return f.latest.table
}

// invalidate is told of a directory that has changed.
func (f *flatLister) invalidate(dir entry.Path) {
	if table := f.tableWith(dir); table != nil {
		table.changed.Store(dir, true)
	}
}

// awaitTurn returns when the listing has ended, or the walk may list one more directory by itself.
func (l *flatListing) awaitTurn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	for range pagesPerTurn {
		select {
		case <-l.pages:
		case <-l.ended:
			return
		case <-ctx.Done():
			return
		}
	}
}
