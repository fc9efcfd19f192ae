package state

import (
	"sync/atomic"

	"sync-agent/state/entry"
)

// Seen is a scratch table of the paths that a listing has had so far.
type Seen struct {
	scratch *Reader
	pieces  atomic.Int64
}

func NewSeen() (*Seen, error) {
	scratch, err := newScratch("seen (path BLOB PRIMARY KEY, piece INTEGER)")
	if err != nil {
		return nil, err
	}
	return &Seen{scratch: scratch}, nil
}

func (s *Seen) Close() error { return s.scratch.Close() }

// Add notes a piece of the listing, and returns it without the paths that came before.
func (s *Seen) Add(items []entry.Item) ([]entry.Item, error) {
	piece := s.pieces.Add(1)
	args := make([]any, 0, 2*len(items))
	for i := range items {
		args = append(args, []byte(items[i].Path), piece)
	}
	added, err := s.scratch.insertInto("seen", "(?, ?)", args)
	if err != nil || added == int64(len(items)) {
		return items, err
	}
	var fresh []entry.Item
	taken := map[entry.Path]bool{}
	for _, item := range items {
		first, err := s.pieceOf(item.Path)
		if err != nil {
			return nil, err
		}
		if first == piece && !taken[item.Path] {
			fresh = append(fresh, item)
			taken[item.Path] = true
		}
	}
	return fresh, nil
}

func (s *Seen) Has(path entry.Path) (bool, error) {
	piece, err := s.pieceOf(path)
	return piece > 0, err
}

func (s *Seen) pieceOf(path entry.Path) (int64, error) {
	return s.scratch.number("SELECT (SELECT piece FROM seen WHERE path = ?)", []byte(path))
}
