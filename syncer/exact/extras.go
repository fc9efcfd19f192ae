package exact

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
)

// An extra is a file or folder in the directory that the tree does not have.

// removers is enough to ask a far bucket about many files at once.
const removers = 64

// FindExtras follows the first run's scan, which must have been whole.
func (r *Run) FindExtras(ctx context.Context, tracker *events.Tracker) error {
	if r.Choice.File != "" {
		return nil
	}
	// A folder stays if anything in it does, so all that stays is noted first.
	err := r.plan.shown.Each(func(objects []entry.Object) error {
		var staying []entry.Item
		for i := range objects {
			mayGo, err := r.mayGo(ctx, &objects[i])
			if err != nil {
				return err
			}
			if !mayGo {
				staying = append(staying, entry.Item{Entry: entry.Entry{Path: entry.Path(objects[i].Key)}})
			}
		}
		return addWithFolders(r.plan.staying, staying)
	})
	if err != nil {
		return err
	}
	if r.predating > 0 {
		tracker.Note(events.Warning, "files that the tree lacks stay, since they are older than the moment and may not have been stored by then: %d",
			r.predating)
	}
	return r.plan.shown.Each(func(objects []entry.Object) error {
		var extras []entry.Object
		for _, object := range objects {
			stays, err := r.plan.staying.Has(entry.Path(object.Key))
			if err != nil {
				return err
			}
			if !stays {
				extras = append(extras, object)
			}
		}
		return r.plan.extras.AddAll(extras)
	})
}

func (r *Run) mayGo(ctx context.Context, object *entry.Object) (bool, error) {
	path := entry.Path(object.Key)
	isAgents := strings.Contains("/"+string(path), "/"+string(entry.OwnFolder))
	if path == entry.Root || isAgents || r.Filter.Check(path) != "" {
		return false, nil
	}
	for _, key := range r.remit.Keys(path) {
		if inTree, err := r.plan.inTree.Has(entry.Path(key)); inTree || err != nil {
			return false, err
		}
	}
	content, err := r.directory.Open(path)
	if err != nil {
		return r.remit.Covers(&entry.Entry{Path: path, Size: object.Size}, r.mountOf(path)), context.Cause(ctx) // its removal says what is wrong
	}
	defer content.Close()
	if !r.remit.Covers(&content.Entry, r.mountOf(path)) || r.Filter.Empty(&content.Entry) != "" {
		return false, nil
	}
	if !path.IsDir() && r.remit.MayPredate(&content.Entry) {
		r.predating++
		return false, nil
	}
	return true, nil
}

// RemoveExtras comes before the second run's scan, so that it frees their space and their names.
func (r *Run) RemoveExtras(ctx context.Context, reconciler *reconcile.Reconciler) error {
	remove := func(ctx context.Context, extra *entry.Object) error {
		step, err := reconciler.RemoveExtra(ctx, extra)
		path := entry.Path(extra.Key)
		switch {
		case queue.EndsRun(ctx, err):
			return err
		case err != nil:
			reconciler.Tracker.Report(&events.File{Path: path, Status: entry.Fail, Err: err})
		case step.Action.ChangesDestination():
			r.plan.note(Change{Action: Remove, Path: path, SetAside: step.Action == reconcile.SetAside})
		}
		return nil
	}
	var open []entry.Object // the folders above the next key, the deepest last
	err := r.plan.extras.Each(func(extras []entry.Object) error {
		var emptied []entry.Object
		files, removing := errgroup.WithContext(ctx)
		files.SetLimit(removers)
		for i := range extras {
			path := entry.Path(extras[i].Key)
			for len(open) > 0 && !path.Within(entry.Path(open[len(open)-1].Key)) {
				emptied = append(emptied, open[len(open)-1])
				open = open[:len(open)-1]
			}
			if path.IsDir() {
				open = append(open, extras[i])
			} else {
				files.Go(func() error { return remove(removing, &extras[i]) })
			}
		}
		if err := files.Wait(); err != nil {
			return err
		}
		return inTurn(ctx, emptied, remove)
	})
	if err != nil {
		return err
	}
	slices.Reverse(open)
	return errors.Join(inTurn(ctx, open, remove), reconciler.Destination.Flush(ctx))
}

func inTurn(ctx context.Context, objects []entry.Object, do func(context.Context, *entry.Object) error) error {
	for i := range objects {
		if err := do(ctx, &objects[i]); err != nil {
			return err
		}
	}
	return nil
}
