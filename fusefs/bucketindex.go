package fusefs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

const (
	// maxAhead is the most directories that are listed ahead of a walk, on each of two levels.
	maxAhead = 32
	// walkGap is the longest pause between two directories of one walk.
	walkGap = 500 * time.Millisecond
	// fullPage is what one request lists.
	fullPage = 1000
)

type dirLister interface {
	ListDir(ctx context.Context, dir entry.Key, visit func(s3.Page) error) error
}

// Bucket is what a BucketIndex asks.
type Bucket interface {
	dirLister
	Head(ctx context.Context, key entry.Key) (*store.Head, error)
	Traits() store.Traits
}

// BucketIndex knows a bucket by its listings, each believed for a fixed time. It leaves
// out the agent's own folders.
type BucketIndex struct {
	bucket    Bucket
	staleness time.Duration
	lifetime  context.Context
	listings  singleflight.Group
	cache     *listingCache
	walk      walkDetector
	// flat, if set, may have a directory without a request.
	flat *flatLister
	// onListed, if set, hears of each new listing.
	onListed func(dir entry.Path, listing *snapshot)
	// catalogBases has the directories in which a listing has shown a catalog.
	catalogBases sync.Map
}

// NewBucketIndex makes requests until ctx ends, also for callers who have left.
func NewBucketIndex(ctx context.Context, bucket Bucket, staleness time.Duration) *BucketIndex {
	return &BucketIndex{bucket: bucket, staleness: staleness, lifetime: ctx, cache: newListingCache()}
}

func (x *BucketIndex) expiry() time.Time { return time.Now().Add(x.staleness) }

func (x *BucketIndex) Root() (*Node, error) { return &Node{Expires: x.expiry()}, nil }

func (x *BucketIndex) Standing(*Node) (Standing, string, error) { return "", "", nil }

func (x *BucketIndex) Invalidate(node *Node) { x.cache.remove(node.Path.Parent()) }

func (x *BucketIndex) Find(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	parent, err := x.snapshot(ctx, path.Parent(), firstPageOnly)
	if err != nil {
		return nil, nil, err
	}
	if parent.partial {
		return x.probe(ctx, path)
	}
	return findIn(parent, path)
}

// probe asks for one name of a directory that is too large to list for it.
func (x *BucketIndex) probe(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	x.listInBackground(path + "/")
	head, headErr := x.bucket.Head(ctx, entry.Key(path))
	if headErr == nil {
		file = new(nodeOf(&head.Object, x.expiry()))
	}
	below, err := x.snapshot(ctx, path+"/", firstPageOnly)
	switch {
	case err != nil:
		return nil, nil, err
	case below.exists():
		return new(nodeOf(&entry.Object{Key: entry.Key(path + "/")}, below.expires)), file, nil
	case errors.Is(headErr, store.ErrNotFound):
		return nil, nil, nil
	}
	return nil, file, headErr
}

func (x *BucketIndex) ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error) {
	s, err := x.snapshot(ctx, dir, firstPageOnly)
	if err != nil || s.partial {
		return nil, err
	}
	return s, nil
}

func (x *BucketIndex) List(ctx context.Context, dir entry.Path) (Folder, error) {
	return x.listAhead(ctx, dir)
}

// listAhead also lists the directories that a walk would come to next: more of them
// the longer it has gone on, and none for someone who looks around by hand.
func (x *BucketIndex) listAhead(ctx context.Context, dir entry.Path) (*snapshot, error) {
	ahead := min(4*x.walk.beginListing(), maxAhead)
	if parent := x.cache.get(dir.Parent()); parent != nil && dir != entry.Root {
		x.listInBackground(parent.subdirs(dir, ahead)...)
	}
	s, err := x.snapshot(ctx, dir, allPages)
	if err != nil {
		return nil, err
	}
	x.listInBackground(s.subdirs(dir, ahead)...)
	x.walk.endListing()
	return s, nil
}

// walkDetector counts the directories that are read in quick succession.
type walkDetector struct {
	mu         sync.Mutex
	dirs       int
	lastActive time.Time
}

// beginListing returns how many directories the walk has read before this one.
func (w *walkDetector) beginListing() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.lastActive) > walkGap {
		w.dirs = 0
	}
	w.lastActive = time.Now()
	w.dirs++
	return w.dirs - 1
}

// endListing keeps the time spent waiting for the server from counting as a pause.
func (w *walkDetector) endListing() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastActive = time.Now()
}

func (w *walkDetector) idleFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.lastActive)
}

func (x *BucketIndex) listInBackground(dirs ...entry.Path) {
	for _, dir := range dirs {
		if x.cache.get(dir) == nil {
			x.startListing(dir, firstPageOnly) // whoever needs it meets any error
		}
	}
}

// extent is how much of a directory a caller needs.
type extent uint8

const (
	// firstPageOnly accepts a partial snapshot for a directory that has more.
	firstPageOnly extent = iota
	allPages
)

func (e extent) isMetBy(s *snapshot) bool { return s != nil && (!s.partial || e == firstPageOnly) }

func (x *BucketIndex) snapshot(ctx context.Context, dir entry.Path, needed extent) (*snapshot, error) {
	s := x.cache.get(dir)
	// The listing that is under way may be for someone who needs less.
	for !needed.isMetBy(s) {
		var err error
		s, err = await[*snapshot](ctx, x.startListing(dir, needed))
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// startListing joins the listing of that directory if one is under way.
func (x *BucketIndex) startListing(dir entry.Path, needed extent) <-chan singleflight.Result {
	return x.listings.DoChan(string(dir), func() (any, error) {
		if s := x.cache.get(dir); needed.isMetBy(s) {
			return s, nil
		}
		s, err := x.list(dir, needed)
		if err != nil {
			return nil, err
		}
		x.cache.put(dir, s)
		if x.onListed != nil {
			x.onListed(dir, s)
		}
		return s, nil
	})
}

var errPageFull = errors.New("the first page is full")

func (x *BucketIndex) list(dir entry.Path, needed extent) (*snapshot, error) {
	if table := x.flat.tableWith(dir); table != nil {
		s, err := x.gather(table, dir, needed)
		s.finish(table.expires)
		return s, err
	}
	s, err := x.gather(x.bucket, dir, needed)
	s.finish(x.expiry())
	return s, err
}

// gather returns a snapshot even with an error.
func (x *BucketIndex) gather(from dirLister, dir entry.Path, needed extent) (*snapshot, error) {
	s := &snapshot{}
	if entry.Key(dir).Reserved() {
		return s, nil
	}
	listed := 0
	err := from.ListDir(x.lifetime, entry.Key(dir), func(page s3.Page) error {
		children := childrenOf(dir, page)
		listed += len(children)
		x.noteCatalog(dir, children)
		children = slices.DeleteFunc(children, func(child entry.Object) bool { return x.isHidden(dir, child.Key) })
		if needed == firstPageOnly && listed >= fullPage {
			return errPageFull
		}
		return s.add(dir, children)
	})
	if errors.Is(err, errPageFull) {
		return &snapshot{partial: true}, nil
	}
	return s, err
}

// childrenOf returns a page's objects and folders as one list.
func childrenOf(dir entry.Path, page s3.Page) []entry.Object {
	children := slices.Clone(page.Objects)
	for _, folder := range page.Folders {
		children = append(children, entry.Object{Key: folder})
	}
	for i, child := range children {
		// A server that ignores the delimiter lists a folder's keys in place of the folder.
		if name, _, inFolder := strings.Cut(string(child.Key[len(dir):]), "/"); inFolder {
			children[i] = entry.Object{Key: entry.Key(dir) + entry.Key(name) + "/"}
		}
	}
	return children
}

// agentFolder holds the agent's own folders. A source may have a folder of that name too.
var agentFolder = entry.Path(entry.KeptFolder).Parent()

// noteCatalog looks for a catalog among the children of an agentFolder, which isHidden has listed wherever there is one.
func (x *BucketIndex) noteCatalog(dir entry.Path, children []entry.Object) {
	base := dir.Parent()
	isCatalog := func(child entry.Object) bool { return child.Key == entry.Key(base)+entry.CatalogFolder }
	if dir == base+agentFolder && slices.ContainsFunc(children, isCatalog) {
		x.catalogBases.Store(base, true)
	}
}

func (x *BucketIndex) hasCatalog(dir entry.Path) bool {
	_, found := x.catalogBases.Load(dir)
	return found
}

// isHidden is true of the agent's own folders, and of a folder that is there only to hold them.
func (x *BucketIndex) isHidden(dir entry.Path, key entry.Key) bool {
	path := entry.Path(key)
	switch {
	case key.Reserved():
		return true
	case path != path.Parent()+agentFolder:
		return false
	case path == dir:
		return true // its marker alone does not make it show
	}
	inside, err := x.snapshot(x.lifetime, path, firstPageOnly)
	return err == nil && !inside.exists() // whoever enters it meets any error
}
