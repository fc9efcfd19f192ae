package syncer

import (
	"context"
	"os"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
)

// inPieces lists a small directory as if it were huge, with a hook on either side of its one piece.
type inPieces struct {
	dir.Source
	entry.Visitor
	before, after func()
}

func (s inPieces) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	s.Visitor = visitor
	return s.Source.Scan(ctx, scope, s)
}

func (s inPieces) Visit(batch entry.Batch) error {
	batch.Extent = entry.Piece
	s.before()
	if err := s.Visitor.Visit(batch); err != nil {
		return err
	}
	s.after()
	return s.Complete(batch.Dir, false)
}

func TestAFileThatGoesDuringAListingHidesNoOtherThatIsMissing(t *testing.T) {
	f := newFixture(t)
	must, tree, db := f.must, f.tree, f.db
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	pass := func(source store.Source) { must(f.engine(source).Once(ctx, Pass{By: state.ByHand}).Err) }
	gone := func(path entry.Path) bool {
		record, err := db.Lookup(path)
		must(err)
		return record != nil && !record.Gone.IsZero()
	}
	for _, name := range []entry.Path{"stays", "goes before", "goes during"} {
		must(os.WriteFile(tree.Abs(name), nil, 0o644))
	}
	pass(dir.Source{Tree: tree})

	must(os.Remove(tree.Abs("goes before")))
	must(os.WriteFile(tree.Abs("goes during"), []byte("changed"), 0o644))
	pass(inPieces{
		Source: dir.Source{Tree: tree},
		before: func() { must(os.Remove(tree.Abs("goes during"))) },
		after: func() {
			for !gone("goes during") && ctx.Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
		},
	})
	if !gone("goes before") {
		t.Error("the file that was not listed is still on record as present")
	}
}
