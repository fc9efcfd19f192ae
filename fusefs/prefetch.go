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
	// maxSkip is how many names a sequence may leave out, as a pattern or a subdirectory makes it.
	maxSkip = 8
	// A sequence's depth starts at depthStep, and grows by as much with each prefetched file that is used.
	depthStep    = 4
	maxDepth     = 64
	maxSequences = 64
)

// prefetcher notices files being read in their directory's order, as by tar, cp -r or
// grep -r, and fetches the small ones that come next.
type prefetcher struct {
	reader *Reader
	index  Index

	mu        sync.Mutex
	sequences *simplelru.LRU[entry.Path, *sequence] // by directory
	fetched   map[version]*prefetched
	// latest lends its depth to a new directory, so that the reading of a tree keeps its pace.
	latest *sequence
}

// sequence is the reading of one directory's files.
type sequence struct {
	lastRead    entry.Path
	lastFetched entry.Path
	depth       int // how many files to be ahead
	ahead       int // how many it is
	readAt      time.Time
}

// prefetched is a file that nobody has opened yet.
type prefetched struct {
	piece  *piece
	expiry *time.Timer
}

func newPrefetcher(reader *Reader, index Index) *prefetcher {
	sequences, _ := simplelru.NewLRU[entry.Path, *sequence](maxSequences, nil) // the size is positive
	return &prefetcher{reader: reader, index: index, sequences: sequences, fetched: map[version]*prefetched{}}
}

// noteFirstRead hands over the file's bytes if they were prefetched, and else returns nil.
func (p *prefetcher) noteFirstRead(node *Node) *piece {
	found := p.take(node.version())
	p.mu.Lock()
	defer p.mu.Unlock()
	seq := p.sequenceIn(node.Path.Parent())
	if found != nil {
		p.noteHit(seq, node.Path)
	} else {
		p.noteMiss(seq, node.Path)
	}
	seq.lastRead = node.Path
	seq.readAt = time.Now()
	p.latest = seq
	return found
}

func (p *prefetcher) sequenceIn(dir entry.Path) *sequence {
	seq, known := p.sequences.Get(dir)
	if !known || time.Since(seq.readAt) > abandonedAfter {
		seq = &sequence{}
		p.sequences.Add(dir, seq)
	}
	return seq
}

func (p *prefetcher) noteHit(seq *sequence, path entry.Path) {
	seq.depth = min(seq.depth+depthStep, maxDepth)
	seq.ahead--
	// Topping up by halves spares most files a look at the index.
	if seq.ahead <= seq.depth/2 {
		seq.ahead = seq.depth
		go p.extend(seq, path, path, seq.depth)
	}
}

// noteMiss starts the sequence again, if there is reason to think that the file is part of one.
func (p *prefetcher) noteMiss(seq *sequence, path entry.Path) {
	depthSoFar := seq.depth
	seq.depth = 0
	seq.lastFetched = ""
	switch {
	case seq.lastRead == "" && p.isReadingATree():
		go p.extend(seq, path.Parent(), path, max(depthSoFar, p.latest.depth))
	case seq.lastRead != "" && seq.lastRead < path:
		go p.extend(seq, seq.lastRead, path, max(depthSoFar, depthStep))
	}
}

// isReadingATree reports whether prefetching paid off in some directory a moment ago.
func (p *prefetcher) isReadingATree() bool {
	return p.latest != nil && time.Since(p.latest.readAt) < time.Second && p.latest.depth > depthStep
}

// extend fetches up to depth files after current, if that came soon after previous.
func (p *prefetcher) extend(seq *sequence, previous, current entry.Path, depth int) {
	folder, err := p.index.ListIfCheap(p.reader.lifetime, current.Parent())
	if folder == nil || err != nil {
		return // the reads themselves will meet any error
	}
	nodes, _ := folder.From(previous, 1+maxSkip+depth)
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.Path == current })
	if at < 0 || at > maxSkip {
		return
	}
	next := nodes[at+1 : min(len(nodes), at+1+depth)]

	p.mu.Lock()
	defer p.mu.Unlock()
	seq.depth = max(seq.depth, depth)
	seq.ahead = depth
	for i := range next {
		node := &next[i]
		if node.Path <= max(seq.lastFetched, seq.lastRead) || !isSmallFile(node) {
			continue
		}
		if !p.fetch(node.version()) {
			return
		}
		seq.lastFetched = node.Path
	}
}

func isSmallFile(node *Node) bool {
	return node.Type() == entry.ModeFile && node.Size > 0 && node.Size <= smallFile
}

// fetch reports whether there was room. It needs the lock.
func (p *prefetcher) fetch(v version) bool {
	if p.fetched[v] != nil {
		return true
	}
	// Files that the kernel has cached are never asked for, and must not crowd out the rest.
	if len(p.fetched) >= maxSequences*maxDepth {
		return false
	}
	piece := p.reader.fetchAhead(v, 0, v.size)
	if piece == nil {
		return false
	}
	expiry := time.AfterFunc(abandonedAfter, func() {
		if unwanted := p.take(v); unwanted != nil {
			unwanted.release()
		}
	})
	p.fetched[v] = &prefetched{piece: piece, expiry: expiry}
	return true
}

func (p *prefetcher) take(v version) *piece {
	p.mu.Lock()
	defer p.mu.Unlock()
	file := p.fetched[v]
	if file == nil {
		return nil
	}
	delete(p.fetched, v)
	file.expiry.Stop()
	return file.piece
}
