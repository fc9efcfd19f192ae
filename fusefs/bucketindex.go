package fusefs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

const (
	// cachedEntries bounds the listings that are kept, to about 40 MB.
	cachedEntries = 200_000
	// listAhead is the most directories that are listed ahead of a walk, on each of two levels.
	listAhead = 32
	// walkGap is the longest pause between two directories of one walk.
	walkGap = 500 * time.Millisecond
	// fullPage is what one request lists.
	fullPage = 1000
)

// Bucket is what a BucketIndex asks.
type Bucket interface {
	ListDir(ctx context.Context, dir entry.Key, visit func(s3.Page) error) error
	Head(ctx context.Context, key entry.Key) (*store.Head, error)
}

// BucketIndex knows a bucket by its listings, each believed for a fixed time.
type BucketIndex struct {
	bucket    Bucket
	staleness time.Duration
	lifetime  context.Context
	listings  singleflight.Group

	mu       sync.Mutex
	cache    *simplelru.LRU[entry.Path, *snapshot]
	weight   int
	walked   int // directories read in quick succession
	lastList time.Time
}

// NewBucketIndex makes requests until ctx ends, also for callers who have left.
func NewBucketIndex(ctx context.Context, bucket Bucket, staleness time.Duration) *BucketIndex {
	x := &BucketIndex{bucket: bucket, staleness: staleness, lifetime: ctx}
	x.cache, _ = simplelru.NewLRU(cachedEntries, func(_ entry.Path, s *snapshot) { x.weight -= s.weight() }) // the size is positive
	return x
}

func (x *BucketIndex) Root() (*Node, error) { return &Node{Expires: time.Now().Add(x.staleness)}, nil }

func (x *BucketIndex) Standing(*Node) (Standing, string, error) { return "", "", nil }

func (x *BucketIndex) Doubt(node *Node) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.cache.Remove(node.Path.Parent())
}

func (x *BucketIndex) Find(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	parent, err := x.snapshot(ctx, path.Parent(), false)
	if err != nil {
		return nil, nil, err
	}
	if parent.partial {
		return x.probe(ctx, path)
	}
	if dir, err = exactly(parent, path+"/"); err == nil {
		file, err = exactly(parent, path)
	}
	return dir, file, err
}

// probe asks for one name of a directory that is too large to list for it.
func (x *BucketIndex) probe(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	x.anticipate(path + "/")
	head, headErr := x.bucket.Head(ctx, entry.Key(path))
	if headErr == nil {
		file = new(nodeOf(&head.Object, time.Now().Add(x.staleness)))
	}
	below, err := x.snapshot(ctx, path+"/", false)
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

func (x *BucketIndex) Glance(ctx context.Context, dir entry.Path) (Folder, error) {
	s, err := x.snapshot(ctx, dir, false)
	if err != nil || s.partial {
		return nil, err
	}
	return s, nil
}

// List also lists the directories that a walk would come to next: more of them
// the longer it has gone on, and none for someone who looks around by hand.
func (x *BucketIndex) List(ctx context.Context, dir entry.Path) (Folder, error) {
	ahead := min(4*x.step(1), listAhead)
	if parent := x.cached(dir.Parent()); parent != nil && dir != entry.Root {
		x.anticipate(parent.subdirs(dir, ahead)...)
	}
	s, err := x.snapshot(ctx, dir, true)
	if err != nil {
		return nil, err
	}
	x.anticipate(s.subdirs(dir, ahead)...)
	x.step(0)
	return s, nil
}

// step returns how many directories the present walk had read before these.
func (x *BucketIndex) step(dirs int) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	if dirs > 0 && time.Since(x.lastList) > walkGap {
		x.walked = 0
	}
	x.walked, x.lastList = x.walked+dirs, time.Now()
	return x.walked - dirs
}

func (x *BucketIndex) anticipate(dirs ...entry.Path) {
	for _, dir := range slices.DeleteFunc(dirs, func(dir entry.Path) bool { return x.cached(dir) != nil }) {
		x.begin(dir, false) // whoever needs it meets any error
	}
}

func (x *BucketIndex) cached(dir entry.Path) *snapshot {
	x.mu.Lock()
	defer x.mu.Unlock()
	if s, found := x.cache.Get(dir); found && time.Now().Before(s.expires) {
		return s
	}
	return nil
}

// snapshot may be partial unless whole is set.
func (x *BucketIndex) snapshot(ctx context.Context, dir entry.Path, whole bool) (*snapshot, error) {
	s := x.cached(dir)
	for s == nil || s.partial && whole {
		select {
		case listed := <-x.begin(dir, whole):
			if listed.Err != nil {
				return nil, listed.Err
			}
			s = listed.Val.(*snapshot)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s, nil
}

// begin starts a listing, or joins the one of that directory that is under way.
func (x *BucketIndex) begin(dir entry.Path, whole bool) <-chan singleflight.Result {
	return x.listings.DoChan(string(dir), func() (any, error) {
		if s := x.cached(dir); s != nil && (!s.partial || !whole) {
			return s, nil
		}
		return x.list(dir, whole)
	})
}

var errEnough = errors.New("the first page is full")

func (x *BucketIndex) list(dir entry.Path, whole bool) (*snapshot, error) {
	s := &snapshot{}
	err := x.bucket.ListDir(x.lifetime, entry.Key(dir), func(page s3.Page) error {
		if err := s.add(dir, page); err != nil || whole || len(s.objects)+1 < fullPage {
			return err
		}
		*s = snapshot{partial: true}
		return errEnough
	})
	if err != nil && !s.partial {
		return nil, err
	}
	s.finish(time.Now().Add(x.staleness))
	x.mu.Lock()
	defer x.mu.Unlock()
	x.cache.Remove(dir)
	x.cache.Add(dir, s)
	for x.weight += s.weight(); x.weight > cachedEntries; {
		x.cache.RemoveOldest()
	}
	return s, nil
}
