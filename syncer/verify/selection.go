package verify

import (
	"context"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Selection is a source that lists only the paths that were picked from another.
// Its listings are never complete, so nothing is taken to have left the source.
type Selection struct {
	store.Source
	picked *state.Groups
}

func NewSelection(source store.Source) (*Selection, error) {
	picked, err := state.NewGroups()
	return &Selection{Source: source, picked: picked}, err
}

func (s *Selection) Close() error { return s.picked.Close() }

func (s *Selection) Pick(path entry.Path) error { return s.picked.Add([2]string{string(path), ""}) }

// Scan goes through the whole source, so that the visitor sees its file systems as ever.
func (s *Selection) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	return s.Source.Scan(ctx, scope, sieve{Visitor: visitor, picked: s.picked})
}

type sieve struct {
	entry.Visitor
	picked *state.Groups
}

func (s sieve) Visit(batch entry.Batch) error {
	var items []entry.Item
	for _, item := range batch.Items {
		found, err := s.picked.Get(string(item.Path))
		if err != nil {
			return err
		}
		// A folder comes twice, and the engine takes each path of a piece once: it must be the folder's own entry.
		if len(found) > 0 && item.Verdict != entry.Absent && item.Verdict != entry.Subdir {
			items = append(items, item)
		}
	}
	return s.Visitor.Visit(entry.Batch{Dir: batch.Dir, Extent: entry.Piece, Items: items})
}

func (sieve) Complete(entry.Path, bool) error { return nil }
