package syncer

import (
	"context"
	"sync"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

// hookedSource lets a test step into its scans.
type hookedSource struct {
	store.Source
	wrap func(entry.Visitor) entry.Visitor
}

func (s hookedSource) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	return s.Source.Scan(ctx, scope, s.wrap(visitor))
}

// inPieces takes a small directory for a huge one, and has a hook on either side of its one piece.
type inPieces struct {
	entry.Visitor
	before, after func()
}

func (v inPieces) Visit(batch entry.Batch) error {
	batch.Extent = entry.Piece
	v.before()
	if err := v.Visitor.Visit(batch); err != nil {
		return err
	}
	v.after()
	return v.Complete(batch.Dir, false)
}

func (f *fixture) await(what string, holds func() bool) {
	f.t.Helper()
	ctx, stop := context.WithTimeout(f.t.Context(), time.Minute)
	defer stop()
	for !holds() {
		if pace.Sleep(ctx, 5*time.Millisecond) != nil {
			f.t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}

func (f *fixture) isGone(path entry.Path) bool {
	record, err := f.opts.State.Lookup(path)
	f.must(err)
	return record.IsGone()
}

func TestAFileThatGoesDuringAListingHidesNoOtherThatIsMissing(t *testing.T) {
	f := newFixture(t, memory.New(memory.Bucket()))
	for _, name := range []entry.Path{"stays", "goes before", "goes during"} {
		f.write(name, "")
	}
	f.sync()
	f.remove("goes before")
	f.write("goes during", "changed")
	f.opts.Source = hookedSource{f.opts.Source, func(visitor entry.Visitor) entry.Visitor {
		return inPieces{
			Visitor: visitor,
			before:  func() { f.remove("goes during") },
			after:   func() { f.await("its worker has missed it", func() bool { return f.isGone("goes during") }) },
		}
	}}
	f.sync()
	if !f.isGone("goes before") {
		t.Error("the file that was not listed is still on record as present")
	}
}

func TestChangesArriveFromDirectoriesThatAFirstScanHasNotReached(t *testing.T) {
	f := newFixture(t, memory.New(memory.Bucket()))
	f.write("excluded", "")
	f.write("far/down/old", "")
	ctx, stop := context.WithCancel(t.Context())
	// Only the first scan tells of what is excluded, so this keeps it at the top.
	f.observer.onFile = func(event events.File) {
		if event.Status == entry.ConditionNotMatch {
			<-ctx.Done()
		}
	}
	var beforeWatches sync.Once
	f.opts.Source = hookedSource{f.opts.Source, func(visitor entry.Visitor) entry.Visitor {
		beforeWatches.Do(func() {
			time.Sleep(20 * time.Millisecond) // a file's times lag behind the clock by a tick
			f.write("far/down/before its watch", "")
		})
		return visitor
	}}
	ended := make(chan Summary)
	go func() { ended <- New(f.opts).Serve(ctx) }()
	awaitObject := func(key entry.Key) {
		f.await(string(key)+" has arrived", func() bool { return f.destination.Stat(key) != nil })
	}

	awaitObject("far/down/before its watch")
	f.write("far/down/after", "")
	awaitObject("far/down/after")
	stop()
	f.must((<-ended).Err)
}
