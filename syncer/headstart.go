package syncer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
)

// A first run of one small file would spend a third of its time waiting for the destination's check.
// So the file is sent meanwhile, on the condition that its key is empty. The run then goes on as any other.

// headStartBytes is the most that is sent in vain if the key is taken.
const headStartBytes = 256 << 10

// checkWithHeadStart checks the destination.
func (r *run) checkWithHeadStart(ctx context.Context, ahead *store.Ahead) error {
	row, err := r.queueLoneFile(ctx)
	if err != nil {
		return err
	}
	if row == nil {
		return ahead.Check(ctx)
	}
	r.workers.Began = time.Now() // the row is like one that a killed run has left

	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	var sender sync.WaitGroup
	sender.Go(func() { r.sendAhead(sending, ahead, row) })
	checkErr := ahead.Check(ctx)
	if checkErr != nil {
		cancel()
	}
	sender.Wait()
	if checkErr != nil && ctx.Err() == nil && !ahead.HasCreated() {
		// The row would keep the state of a mistyped bucket from being removed.
		_, err = r.opts.State.Commit([]state.Outcome{{Task: row, Ending: state.Finished}})
	}
	return cmp.Or(checkErr, err)
}

func (r *run) mayHaveHeadStart() bool {
	opts := &r.opts
	policy := &opts.Settings.Policy
	isFirstRun := r.job.Audited.IsZero() && r.scanner.AtStart.IndexEmpty
	isPlainRun := !opts.Settings.DryRun && !policy.Repair && !isShard(&r.job)
	// Without a catalog, a folder of the file's name must make way first.
	isSafe := opts.Destination.Traits().CreatesUnseen && r.keepsCatalog() && !opts.Catalog.Snapshot
	wouldLook := policy.Mirror // it notes each write, and looks at the key of a row that has a note
	return isFirstRun && isPlainRun && isSafe && !wouldLook
}

// queueLoneFile returns nil unless a file is to go ahead. Its row tells the next run of the write, should this one be killed.
func (r *run) queueLoneFile(ctx context.Context) (*state.Task, error) {
	db := r.opts.State
	if !r.mayHaveHeadStart() {
		return nil, nil
	}
	if leftovers, err := db.AnyQueued(entry.Root, true); leftovers || err != nil {
		return nil, err
	}
	var lone loneFile
	_ = r.opts.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, &lone) // the run's own scan meets any error again
	if lone.file == nil || !r.opts.Settings.Transfer.InOnePiece(lone.file.Size) {
		return nil, nil
	}
	if err := db.Enqueue([]state.Notice{{Path: lone.file.Path, Size: lone.file.Size}}); err != nil {
		return nil, err
	}
	return db.Task(lone.file.Path)
}

// sendAhead tells and records nothing, and leaves every failure for the run to meet again.
func (r *run) sendAhead(ctx context.Context, ahead *store.Ahead, row *state.Task) {
	if r.workers.PassGates(ctx) != nil {
		return
	}
	early := *r
	early.opts.Destination = ahead.Creator()
	early.tracker = events.NewTracker(events.Nobody{})
	reconciler, err := early.newReconciler(queue.Schedule{}, events.NewDenials(early.tracker))
	if err != nil {
		return
	}
	origin := reconcile.Origin{FirstPass: true, CleanStart: true}
	_, _ = reconciler.Reconcile(pace.Impatient(ctx), &reconcile.Task{ID: row.ID, Path: row.Path, Size: row.Size, Origin: origin})
}

// loneFile ends a scan at its first batch. It keeps the tree's only file, if that is small and lies at the top.
type loneFile struct {
	once sync.Once
	file *entry.Entry
}

var errSeenEnough = errors.New("seen enough")

func (l *loneFile) Enter(entry.Path, entry.Volume) error { return nil }
func (l *loneFile) Complete(entry.Path, bool) error      { return nil }

func (l *loneFile) Visit(batch entry.Batch) error {
	l.once.Do(func() {
		if batch.Dir == entry.Root && batch.Extent == entry.Whole {
			l.file = loneFileAmong(batch.Items)
		}
	})
	return errSeenEnough
}

func loneFileAmong(items []entry.Item) (lone *entry.Entry) {
	for i := range items {
		item := &items[i]
		switch {
		case item.Path == entry.Root, !item.Occupies():
		case lone == nil && item.Verdict == entry.Eligible && item.Kind == entry.File && item.Size <= headStartBytes:
			lone = &item.Entry
		default:
			return nil
		}
	}
	return lone
}
