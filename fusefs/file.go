package fusefs

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxStreams is how many places of one file may be read in sequence at once.
	maxStreams = 4
	// openingBytes is how much is fetched for a first read at the start of a file.
	openingBytes = 2 * minPiece
)

// File is an open file: one version of an object.
type File struct {
	reader *Reader
	node   *Node

	mu          sync.Mutex
	begun       bool
	streams     []*stream // the latest first
	readsAhead  bool      // it counts in Reader.readingAhead
	activeReads int
	idle        *time.Timer
}

// Open makes no request.
func (r *Reader) Open(node *Node) *File { return &File{reader: r, node: node} }

// ReadAt fills p, apart from what lies past the file's end, or fails.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) == 0 || offset >= f.node.Size {
		return 0, nil
	}
	p = p[:min(int64(len(p)), f.node.Size-offset)]
	pieces := f.beginRead(offset, offset+int64(len(p)))
	defer f.endRead(pieces)
	if done := copyPieces(p, offset, pieces); done < len(p) {
		if err := f.reader.fetch(f.node.version(), p[done:], offset+int64(done)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// copyPieces fills p from its start, as far as the pieces go without a gap.
func copyPieces(p []byte, offset int64, pieces []*piece) (done int) {
	for _, piece := range pieces {
		at := offset + int64(done)
		if piece.offset > at {
			break
		}
		<-piece.done
		if piece.err != nil {
			break // it may have failed in an outage that is over, so the caller asks again
		}
		done += copy(p[done:], piece.data[at-piece.offset:])
	}
	return done
}

// beginRead notes a read, fetches ahead of it, and holds the pieces that it overlaps.
func (f *File) beginRead(offset, end int64) []*piece {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.activeReads++
	s := f.streamAt(offset)
	if !f.begun && offset == 0 {
		if opening := f.fetchOpening(end); opening != nil {
			s.add(opening)
		}
	}
	f.begun = true
	s.noteRead(offset, end)
	held := s.hold(offset, end)
	s.dropBefore(s.end - maxReorder)
	f.readAhead(s)
	return held
}

// fetchOpening returns a piece for the start of the file, or nil if the read is to fetch its own bytes.
func (f *File) fetchOpening(readEnd int64) *piece {
	if prefetched := f.reader.prefetcher.noteFirstRead(f.node); prefetched != nil {
		return prefetched
	}
	// The kernel starts with less than a small file, and would come back for the rest.
	if size := min(f.node.Size, openingBytes); readEnd < size {
		return f.reader.fetchAhead(f.node.version(), 0, size)
	}
	return nil
}

// streamAt returns the stream that a read continues, or a new one, and puts it first.
func (f *File) streamAt(offset int64) *stream {
	s := &stream{start: offset}
	if i := slices.IndexFunc(f.streams, func(s *stream) bool { return s.continuesAt(offset) }); i >= 0 {
		s = f.streams[i]
		f.streams = slices.Delete(f.streams, i, i+1)
	} else if len(f.streams) == maxStreams {
		f.streams[maxStreams-1].dropBefore(f.node.Size)
		f.streams = f.streams[:maxStreams-1]
	}
	f.streams = slices.Insert(f.streams, 0, s)
	return s
}

func (f *File) readAhead(s *stream) {
	wanted := s.readAheadBytes()
	if wanted == 0 || s.fetched == f.node.Size {
		return
	}
	if !f.readsAhead {
		f.readsAhead = true
		f.reader.readingAhead.Add(1)
	}
	ahead := min(wanted, f.reader.readAheadShare())
	// About four pieces, so that they are fetched side by side.
	pieceSize := min(max(ahead/4/minPiece, 1)*minPiece, maxPiece)
	for s.fetched < min(s.end+ahead, f.node.Size) {
		piece := f.reader.fetchAhead(f.node.version(), s.fetched, min(pieceSize, f.node.Size-s.fetched))
		if piece == nil {
			return
		}
		s.add(piece)
	}
}

// endRead starts the timer by which a file that is left alone gives its memory back.
func (f *File) endRead(held []*piece) {
	for _, piece := range held {
		piece.release()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.activeReads--
	if f.idle == nil {
		f.idle = time.AfterFunc(abandonedAfter, f.Close)
	} else {
		f.idle.Reset(abandonedAfter)
	}
}

// Close drops what was fetched ahead. The file can still be read.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.activeReads > 0 {
		return // that read's end sets the timer again
	}
	if f.idle != nil {
		f.idle.Stop()
	}
	for _, s := range f.streams {
		s.dropBefore(f.node.Size)
	}
	f.streams = nil
	if f.readsAhead {
		f.readsAhead = false
		f.reader.readingAhead.Add(-1)
	}
}
