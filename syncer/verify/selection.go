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

// Has reports whether the path has been picked.
func (s *Selection) Has(path entry.Path) (bool, error) {
	found, err := s.picked.Get(string(path))
	return len(found) > 0, err
}

// extraMark is in no path. A picked path may be spelled like the key of an extra object, as when a link has replaced a file.
const extraMark = "\x00"

// PickExtra has an extra object judged again.
func (s *Selection) PickExtra(key entry.Key) error { return s.Pick(extraMark + entry.Path(key)) }

func (s *Selection) hasExtra(key entry.Key) (bool, error) { return s.Has(extraMark + entry.Path(key)) }

// Scan goes through the whole source, so that the visitor sees its file systems as ever.
func (s *Selection) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	return s.Source.Scan(ctx, scope, selectingVisitor{selection: s, next: visitor})
}

type selectingVisitor struct {
	selection *Selection
	next      entry.Visitor
}

func (v selectingVisitor) Enter(dir entry.Path, volume entry.Volume) error {
	return v.next.Enter(dir, volume)
}

func (v selectingVisitor) Visit(batch entry.Batch) error {
	var items []entry.Item
	for _, item := range batch.Items {
		picked, err := v.selection.Has(item.Path)
		if err != nil {
			return err
		}
		// A folder comes twice, and the engine takes each path of a piece once: it must be the folder's own entry.
		if picked && item.Verdict != entry.Absent && item.Verdict != entry.Subdir {
			items = append(items, item)
		}
	}
	return v.next.Visit(entry.Batch{Dir: batch.Dir, Extent: entry.Piece, Items: items})
}

func (selectingVisitor) Complete(entry.Path, bool) error { return nil }
