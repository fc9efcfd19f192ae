package fusefs

// maxReorder is how far the kernel's parallel reads may overtake one another.
const maxReorder = 3 << 20

// stream is a run of reads that follow one another.
type stream struct {
	start, end int64 // of the reads so far
	reads      int
	bytesRead  int64
	fetched    int64 // the end of all that has been requested
	pieces     []*piece
}

// continuesAt reports whether a read at the offset is near enough to belong to the stream.
func (s *stream) continuesAt(offset int64) bool {
	lowest := s.end - min(2*s.bytesRead, maxReorder)
	highest := max(s.end+min(s.bytesRead, maxReorder), s.fetched)
	return lowest <= offset && offset <= highest
}

func (s *stream) noteRead(offset, end int64) {
	s.reads++
	s.bytesRead += end - offset
	s.start = min(s.start, offset)
	s.end = max(s.end, end)
	s.fetched = max(s.fetched, end)
}

func (s *stream) add(p *piece) {
	s.pieces = append(s.pieces, p)
	s.fetched = max(s.fetched, p.end())
}

// hold returns the pieces that overlap a range. The caller must release them.
func (s *stream) hold(offset, end int64) (held []*piece) {
	for _, piece := range s.pieces {
		if piece.offset < end && piece.end() > offset {
			piece.holders.Add(1)
			held = append(held, piece)
		}
	}
	return held
}

// readAheadBytes is how far to fetch ahead: a multiple of what has been read in sequence,
// which bounds what is wasted if the reader stops there.
func (s *stream) readAheadBytes() int64 {
	inMidFile := s.start > 0
	switch {
	case s.bytesRead <= minPiece:
		return 0
	case inMidFile && s.reads <= 2:
		return 0 // the second may be the kernel's own read-ahead
	case inMidFile && s.bytesRead <= 2*maxPiece:
		return s.bytesRead // random reads of long records look like this
	}
	return 8 * s.bytesRead
}

func (s *stream) dropBefore(offset int64) {
	for len(s.pieces) > 0 && s.pieces[0].end() <= offset {
		s.pieces[0].release()
		s.pieces[0] = nil // or the slice's array would keep its bytes
		s.pieces = s.pieces[1:]
	}
}
