package fusefs

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"sync-agent/state/entry"
)

const (
	// smallFile is the largest that is fetched before it is opened.
	smallFile = 1 << 20
	// A tour may skip this many names, as a pattern or a subdirectory makes it.
	maxSkip = 8
	// maxDepth is the most files that are fetched ahead of one tour.
	maxDepth = 64
	maxTours = 64
)

// tours notices files being read in their directory's order, as by tar, cp -r or
// grep -r, and fetches the small ones that come next.
type tours struct {
	reader *Reader
	index  Index

	mu      sync.Mutex
	byDir   *simplelru.LRU[entry.Path, *tour]
	fetched map[version]*waiting
	// latest lends its depth to a new directory, so that a tour of a tree keeps its pace.
	latest *tour
}

// tour is the reading of one directory.
type tour struct {
	last    entry.Path // read
	horizon entry.Path // the last that was fetched ahead
	depth   int        // how many files to be ahead
	ahead   int        // how many it is
	seen    time.Time
}

// waiting is a file that nobody has opened yet.
type waiting struct {
	*piece
	expiry *time.Timer
}

func newTours(reader *Reader, index Index) *tours {
	byDir, _ := simplelru.NewLRU[entry.Path, *tour](maxTours, nil) // the size is positive
	return &tours{reader: reader, index: index, byDir: byDir, fetched: map[version]*waiting{}}
}

// visit is told of a file's first read, and hands over its bytes if they were fetched ahead.
func (ts *tours) visit(node *Node) *piece {
	found := ts.take(node.version())
	ts.mu.Lock()
	defer ts.mu.Unlock()
	dir := node.Path.Parent()
	t, known := ts.byDir.Get(dir)
	if !known || time.Since(t.seen) > abandonedAfter {
		t = &tour{}
		ts.byDir.Add(dir, t)
	}
	previous, depth := t.last, 4
	switch {
	case found != nil:
		t.depth, t.ahead = min(t.depth+4, maxDepth), t.ahead-1
		// Topping up by halves spares most files a look at the index.
		if t.ahead <= t.depth/2 {
			t.ahead = t.depth
			go ts.extend(t, node.Path, node.Path, t.depth)
		}
	case previous == "" && ts.latest != nil && time.Since(ts.latest.seen) < time.Second && ts.latest.depth > 4:
		previous, depth = dir, ts.latest.depth
		fallthrough
	case previous != "" && previous < node.Path:
		depth, t.depth, t.horizon = max(depth, t.depth), 0, ""
		go ts.extend(t, previous, node.Path, depth)
	default:
		t.depth, t.horizon = 0, ""
	}
	t.last, t.seen, ts.latest = node.Path, time.Now(), t
	return found
}

// extend fetches up to depth files after current, if that came soon after previous.
func (ts *tours) extend(t *tour, previous, current entry.Path, depth int) {
	folder, err := ts.index.Glance(ts.reader.lifetime, current.Parent())
	if folder == nil || err != nil {
		return // the reads themselves will meet any error
	}
	nodes, _ := folder.From(previous, 1+maxSkip+depth)
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.Path == current })
	if at < 0 || at > maxSkip {
		return
	}
	nodes = nodes[at+1 : min(len(nodes), at+1+depth)]
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t.depth, t.ahead = max(t.depth, depth), depth
	for i := range nodes {
		if node := &nodes[i]; node.Path > max(t.horizon, t.last) && node.Type() == entry.ModeFile && node.Size > 0 && node.Size <= smallFile {
			if !ts.fetch(node.version()) {
				return
			}
			t.horizon = node.Path
		}
	}
}

// fetch reports whether there was room.
func (ts *tours) fetch(v version) bool {
	if ts.fetched[v] != nil {
		return true
	}
	// Files that the kernel has cached are never asked for, and must not crowd out the rest.
	if len(ts.fetched) >= maxTours*maxDepth {
		return false
	}
	piece := ts.reader.fetchAhead(v, 0, v.size)
	if piece == nil {
		return false
	}
	ts.fetched[v] = &waiting{piece: piece, expiry: time.AfterFunc(abandonedAfter, func() {
		if unwanted := ts.take(v); unwanted != nil {
			unwanted.release()
		}
	})}
	return true
}

func (ts *tours) take(v version) *piece {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	w := ts.fetched[v]
	if w == nil {
		return nil
	}
	delete(ts.fetched, v)
	w.expiry.Stop()
	return w.piece
}
