package reconcile

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
)

// Each write in a folder moves its mtime. So in a directory the times are set last, from the records.
// A run's first Finish goes through all folders, which also mends what a kill has left. Later ones
// go through those in which there has been work since.

// maxTouchedFolders bounds the memory. Past it, the next Finish goes through all folders.
const maxTouchedFolders = 50_000

// foundInPlace is the Uploaded time of a folder that the job did not make.
var foundInPlace = time.Unix(0, 0)

// folderTimes tracks the folders whose times may be wrong.
type folderTimes struct {
	// setting keeps a Finish from finding nothing to do while another is still at work.
	setting sync.Mutex
	// reversed is set once this run has met an object that was made from the destination's own files.
	reversed atomic.Bool

	mu      sync.Mutex
	touched map[entry.Path]struct{}
	tracked bool // the times of all other folders are right
}

// touch covers all folders above the path, since a write may make or remove any of them.
func (t *folderTimes) touch(path entry.Path) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.touched == nil || len(t.touched) >= maxTouchedFolders {
		t.tracked = t.tracked && t.touched == nil
		t.touched = map[entry.Path]struct{}{}
	}
	for dir, _ := path.Split(); ; dir = dir.Parent() {
		if _, known := t.touched[dir]; known {
			return // the root is its own parent
		}
		t.touched[dir] = struct{}{}
	}
}

func (t *folderTimes) take() (touched map[entry.Path]struct{}, all bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	touched = t.touched
	all = !t.tracked
	t.touched = nil
	t.tracked = true
	return touched, all
}

func (t *folderTimes) touchAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tracked = false
}

// Finish is called when there is nothing more to write for now.
func (r *Reconciler) Finish(ctx context.Context) error {
	if err := r.Destination.Finish(ctx); err != nil || r.Destination.Folders() == nil {
		return err
	}
	r.shared.folderTimes.setting.Lock()
	defer r.shared.folderTimes.setting.Unlock()
	err := r.setFolderTimes()
	if err != nil {
		r.shared.folderTimes.touchAll()
	}
	return err
}

// setFolderTimes goes on after a folder that fails, and returns the first such error.
func (r *Reconciler) setFolderTimes() error {
	reversed, err := r.Index.IsReversed()
	if err != nil {
		return err
	}
	var failure error
	set := func(folder *entry.Record) {
		if !setsFolderTime(folder, &r.Policy, reversed, r.Began) || r.Filter.Check(folder.Path) != "" {
			return
		}
		if err := r.Destination.Folders().SetTime(folder.Key, folder.ModTime); failure == nil {
			failure = err
		}
	}
	touched, all := r.shared.folderTimes.take()
	for dir := range touched {
		// The queue is asked before the index. A folder whose new record is not committed yet stays touched.
		queued, err := r.Index.Queued(dir)
		if err != nil {
			return err
		}
		if queued {
			r.shared.folderTimes.touch(dir)
		}
		if all {
			continue
		}
		folder, err := r.Index.Lookup(dir)
		if err != nil {
			return err
		}
		set(folder)
	}
	if all {
		if err := r.Index.WalkFolders(set); err != nil {
			return err
		}
	}
	return failure
}

// setsFolderTime reports whether the folder is to get its recorded time. The record may be nil.
func setsFolderTime(folder *entry.Record, p *Policy, reversed bool, runBegan time.Time) bool {
	// A marker without a mode has only the time at which it was uploaded.
	if !folder.HasObject() || folder.IsGone() || folder.Mode == 0 || folder.ModTime == (entry.Time{}) {
		return false
	}
	withoutObject := Facts{Source: SourceFacts{Entry: folder.Entry}}
	switch {
	case p.Overwrite == Safe && reversed, p.reversalOf(&withoutObject) != nil:
		return folder.Uploaded.Unix() >= runBegan.Unix()
	case p.Overwrite == Never:
		return !folder.Uploaded.Equal(foundInPlace)
	}
	return true
}

// noteForFolderTimes keeps what setsFolderTime needs to know of the work on a path in a directory.
func (u *update) noteForFolderTimes() error {
	f := &u.facts
	if folder := u.result.Record; folder != nil && folder.Path.IsDir() {
		// The listing tells whether a folder was there: by the time of its own task, a file in it may have made it.
		switch before := f.Evidence.Record; {
		case f.Listed != nil:
			folder.Uploaded = foundInPlace
		case before != nil && before.Recheck != entry.RecheckObject:
			folder.Uploaded = before.Uploaded
		default:
			folder.Uploaded = time.Now()
		}
	}
	// A reversal that only the objects show must be remembered, since an unchanged run opens none.
	reversal := u.r.Policy.reversalOf(f)
	if reversal == nil || reversal.StateDir != "" || u.r.shared.folderTimes.reversed.Swap(true) {
		return nil
	}
	return u.r.Index.MarkReversed()
}
