package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	// openMoments is enough for a year of days and a day of hours, which Windows asks about in one go.
	openMoments = 512
	// sharedSegments take some 20 MB, and sharedBytes bounds the temporary file.
	sharedSegments = 4096
	sharedBytes    = 256 << 20
	// largeCatalogs is how many there is room for all the same, where a single one comes near those limits.
	largeCatalogs = 4
	// generationLasts is how long a moment that has been pruned, or bytes that came damaged, are remembered.
	generationLasts = time.Hour
)

// Timeline is for someone who visits many moments. Their catalogs share what they have in common, which
// is most segments. None of them may be closed: their temporary file goes with the last of them.
type Timeline struct {
	bucket    Bucket
	staleness time.Duration

	mu      sync.Mutex
	current *generation
	largest footprint // of any one moment
}

// footprint is what a catalog takes once all of it has been read.
type footprint struct {
	segments int
	bytes    int64
}

func (c *Catalog) footprint() (f footprint) {
	for _, l := range c.logs {
		f.segments += len(l.segments)
		for _, s := range l.segments {
			for _, b := range s.blocks {
				f.bytes += b.Size
			}
		}
	}
	return f
}

// NewTimeline takes for how long to believe what may still change: which jobs there are, and a recent moment.
func NewTimeline(bucket Bucket, staleness time.Duration) *Timeline {
	return &Timeline{bucket: bucket, staleness: staleness}
}

type momentID struct {
	prefix entry.Key
	at     int64
}

type openMoment struct {
	catalog *Catalog
	expires time.Time
}

// At is Open for the catalogs at and above a prefix, as of a time.
func (t *Timeline) At(ctx context.Context, prefix entry.Key, at time.Time) (*Catalog, error) {
	g := t.generation()
	id := momentID{prefix, at.UnixNano()}
	if open, found := g.moments.Get(id); found && time.Now().Before(open.expires) {
		return open.catalog, nil
	}
	o := &opener{
		opts:    Options{Bucket: g.bucket, Prefix: prefix, At: at},
		cache:   g.blocks,
		shared:  g,
		catalog: &Catalog{prefix: prefix, spool: g.spool},
	}
	if err := inParallel(ctx, o.opts.bases(), o.openBase); err != nil {
		return nil, err
	}
	o.catalog.arrange()
	t.makeRoomFor(o.catalog.footprint())
	open := openMoment{catalog: o.catalog, expires: g.ends}
	headMayFollow := time.Since(at) < clockSkew // a head arrives after the time that it is named for
	if headMayFollow || len(o.catalog.Faults) > 0 {
		open.expires = time.Now().Add(t.staleness)
	}
	g.moments.Add(id, open)
	return o.catalog, nil
}

func (t *Timeline) makeRoomFor(f footprint) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.largest = footprint{segments: max(t.largest.segments, f.segments), bytes: max(t.largest.bytes, f.bytes)}
}

func (t *Timeline) generation() *generation {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil || t.current.isSpent(t.largest) {
		t.current = newGeneration(t.bucket, t.staleness)
	}
	return t.current
}

// generation is all that a Timeline keeps. It only grows, and is dropped as a whole.
type generation struct {
	bucket  *folderCache
	spool   *spool
	blocks  *blockCache
	moments *lru.Cache[momentID, openMoment]
	ends    time.Time

	mu       sync.Mutex
	segments map[entry.Key]openedSegment
}

type openedSegment struct {
	segment *segment
	object  *store.Head
}

func newGeneration(bucket Bucket, staleness time.Duration) *generation {
	moments, _ := lru.New[momentID, openMoment](openMoments) // the size is positive
	return &generation{
		bucket:   &folderCache{Bucket: bucket, staleness: staleness},
		spool:    &spool{bucket: bucket},
		blocks:   newOpener(Options{}).cache,
		moments:  moments,
		ends:     time.Now().Add(generationLasts),
		segments: map[entry.Key]openedSegment{},
	}
}

func (g *generation) isSpent(largest footprint) bool {
	g.spool.mu.Lock()
	spooled := g.spool.size
	g.spool.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	isFull := len(g.segments) > max(sharedSegments, largeCatalogs*largest.segments) || spooled > max(sharedBytes, largeCatalogs*largest.bytes)
	return isFull || time.Now().After(g.ends)
}

// find finds nothing in a nil generation.
func (g *generation) find(key entry.Key) (opened openedSegment, found bool) {
	if g == nil {
		return opened, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	opened, found = g.segments[key]
	return opened, found
}

// keep keeps nothing in a nil generation.
func (g *generation) keep(key entry.Key, opened openedSegment) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.segments[key] = opened
}

// folderCache remembers which jobs have catalogs, and which records of prunes lie beside them. That is the same for all moments.
type folderCache struct {
	Bucket
	staleness time.Duration
	byPrefix  sync.Map
}

type listedFolders struct {
	objects []entry.Object
	folders []entry.Key
	expires time.Time
}

func (c *folderCache) List(ctx context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error {
	if !byFolder || after != "" {
		return c.Bucket.List(ctx, prefix, after, byFolder, visit)
	}
	cached, _ := c.byPrefix.Load(prefix)
	listed, _ := cached.(listedFolders)
	if time.Now().After(listed.expires) {
		listed = listedFolders{expires: time.Now().Add(c.staleness)}
		err := c.Bucket.List(ctx, prefix, "", true, func(objects []entry.Object, folders []entry.Key) bool {
			listed.objects = slices.Concat(listed.objects, objects)
			listed.folders = slices.Concat(listed.folders, folders)
			return true
		})
		if err != nil {
			return err
		}
		c.byPrefix.Store(prefix, listed)
	}
	visit(listed.objects, listed.folders)
	return nil
}
