package hashing

import (
	"bytes"
	"hash"
	"slices"
)

// Splitter hashes each part of a stream by itself.
type Splitter struct {
	partSize int64
	written  int64
	current  hash.Hash
	sums     [][]byte
}

// NewSplitter takes a part size of zero for one part.
func NewSplitter(partSize int64, newHash func() hash.Hash) *Splitter {
	return &Splitter{partSize: partSize, current: newHash()}
}

func (s *Splitter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := int64(len(rest))
		if s.partSize > 0 {
			if s.written > 0 && s.written%s.partSize == 0 {
				s.sums = append(s.sums, s.current.Sum(nil))
				s.current.Reset()
			}
			n = min(n, s.partSize-s.written%s.partSize)
		}
		s.current.Write(rest[:n])
		s.written += n
		rest = rest[n:]
	}
	return len(p), nil
}

// Sum appends all the sums.
func (s *Splitter) Sum(to []byte) []byte { return append(to, bytes.Join(s.Sums(), nil)...) }

// Sums has one sum for each part so far.
func (s *Splitter) Sums() [][]byte { return append(slices.Clip(s.sums), s.current.Sum(nil)) }
