package fusefs

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxStreams is how many places of one file may be read in sequence at once.
	maxStreams = 4
	// reorder is how far the kernel's parallel reads may overtake one another.
	reorder = 3 << 20
)

// File is an open file: one version of an object.
type File struct {
	reader *Reader
	node   *Node

	mu        sync.Mutex
	begun     bool
	streams   []*stream // the latest first
	streaming bool      // it counts in Reader.streaming
	reading   int
	idle      *time.Timer
}

// stream is a run of reads that follow one another.
type stream struct {
	start, end int64 // of the reads so far
	read       int64 // their bytes
	reads      int
	fetched    int64 // the end of all that has been requested
	pieces     []*piece
}

// Open makes no request.
func (r *Reader) Open(node *Node) *File { return &File{reader: r, node: node} }

// ReadAt fills p, but for what lies past the file's end, or fails.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	p = p[:max(0, min(int64(len(p)), f.node.Size-offset))]
	if len(p) == 0 {
		return 0, nil
	}
	pieces := f.plan(offset, offset+int64(len(p)))
	defer f.finish(pieces)
	done := 0
	for _, piece := range pieces {
		at := offset + int64(done)
		if piece.offset > at {
			break
		}
		// One that failed may have done so in an outage that is over.
		if <-piece.done; piece.err != nil {
			break
		}
		done += copy(p[done:], piece.data[at-piece.offset:])
	}
	if done < len(p) {
		if err := f.reader.fetch(f.node.version(), p[done:], offset+int64(done)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// plan notes a read, fetches ahead of it, and holds the pieces that it overlaps.
func (f *File) plan(offset, end int64) (held []*piece) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reading++
	s := f.streamAt(offset)
	if !f.begun && offset == 0 {
		// The kernel starts with less than a small file, and would come back for the rest.
		first := f.reader.tours.visit(f.node)
		if first == nil && end < min(f.node.Size, 2*minPiece) {
			first = f.reader.fetchAhead(f.node.version(), 0, min(f.node.Size, 2*minPiece))
		}
		if first != nil {
			s.pieces, s.fetched = append(s.pieces, first), max(s.fetched, first.end())
		}
	}
	f.begun = true
	s.reads++
	s.start, s.end, s.fetched, s.read = min(s.start, offset), max(s.end, end), max(s.fetched, end), s.read+end-offset
	for _, piece := range s.pieces {
		if piece.offset < end && piece.end() > offset {
			piece.holders.Add(1)
			held = append(held, piece)
		}
	}
	s.dropBefore(s.end - reorder)
	f.readAhead(s)
	return held
}

// streamAt returns the stream that a read continues, or a new one.
func (f *File) streamAt(offset int64) *stream {
	i := slices.IndexFunc(f.streams, func(s *stream) bool {
		return offset >= s.end-min(2*s.read, reorder) && offset <= max(s.end+min(s.read, reorder), s.fetched)
	})
	s := &stream{start: offset}
	if i >= 0 {
		s = f.streams[i]
	} else if i = len(f.streams); i == maxStreams {
		i--
		f.streams[i].dropBefore(f.node.Size)
	} else {
		f.streams = append(f.streams, nil)
	}
	copy(f.streams[1:i+1], f.streams[:i])
	f.streams[0] = s
	return s
}

// window is how far to fetch ahead: a multiple of what has been read in sequence,
// which bounds what is wasted if the reader stops there.
func (s *stream) window() int64 {
	switch {
	case s.read <= minPiece, s.start > 0 && s.reads <= 2: // one is the kernel's own read-ahead
		return 0
	case s.start > 0 && s.read <= 2*maxPiece:
		return s.read // random reads of long records look like this
	}
	return 8 * s.read
}

func (f *File) readAhead(s *stream) {
	if s.window() == 0 || s.fetched == f.node.Size {
		return
	}
	if !f.streaming {
		f.streaming = true
		f.reader.streaming.Add(1)
	}
	window := min(s.window(), f.reader.memory*3/4/max(f.reader.streaming.Load(), 1)) // the rest is for small files
	size := min(max(window/4/minPiece, 1)*minPiece, maxPiece)
	for s.fetched < min(s.end+window, f.node.Size) {
		piece := f.reader.fetchAhead(f.node.version(), s.fetched, min(size, f.node.Size-s.fetched))
		if piece == nil {
			return
		}
		s.pieces, s.fetched = append(s.pieces, piece), piece.end()
	}
}

func (s *stream) dropBefore(offset int64) {
	for len(s.pieces) > 0 && s.pieces[0].end() <= offset {
		s.pieces[0].release()
		s.pieces[0], s.pieces = nil, s.pieces[1:]
	}
}

// finish ends a read. A file that is then left alone gives its memory back.
func (f *File) finish(held []*piece) {
	for _, piece := range held {
		piece.release()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reading--; f.idle == nil {
		f.idle = time.AfterFunc(abandonedAfter, f.Close)
	} else {
		f.idle.Reset(abandonedAfter)
	}
}

// Close drops what was fetched ahead. The file can still be read.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reading > 0 {
		return // that read's end sets the timer again
	}
	if f.idle != nil {
		f.idle.Stop()
	}
	for _, s := range f.streams {
		s.dropBefore(f.node.Size)
	}
	if f.streaming {
		f.reader.streaming.Add(-1)
	}
	f.streams, f.streaming = nil, false
}
