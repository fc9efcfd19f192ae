package snapshot

import (
	"context"
	"slices"
	"sync"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// triesIfUnseen is for a snapshot of which nothing can be seen. It may never have been made,
// or have been removed by hand, and a command that minds that would fail for ever.
const triesIfUnseen = 3

// releases is read-locked by each release that is under way in this process.
var releases sync.RWMutex

// AwaitReleases is for a process that is about to exit. It lets no further release begin.
func AwaitReleases() { releases.Lock() }

// ReleaseLeftovers tries each snapshot that is on record, and returns those that still are.
func (t *Taker) ReleaseLeftovers(ctx context.Context) (left []state.Snapshot, err error) {
	notes, err := t.State.Snapshots()
	if err != nil || len(notes) == 0 {
		return nil, err
	}
	for _, note := range notes {
		t.warn("releasing the snapshot %s, which an earlier pass has left", note.Name)
		if !t.release(ctx, &note) {
			left = append(left, note)
		}
	}
	return left, t.State.SaveSnapshots(left)
}

// releaseLatest only warns of a failure: what the pass has stored is stored.
func (t *Taker) releaseLatest(ctx context.Context, leftovers []state.Snapshot, latest state.Snapshot) {
	if len(latest.Release) == 0 {
		return
	}
	releases.RLock()
	defer releases.RUnlock()
	// One folder holds one snapshot, so the latest note stands for all that name it.
	left := slices.DeleteFunc(slices.Clone(leftovers), func(earlier state.Snapshot) bool {
		return earlier.Folder != "" && earlier.Folder == latest.Folder
	})
	if !t.release(ctx, &latest) {
		left = append(left, latest)
	}
	if err := t.State.SaveSnapshots(left); err != nil {
		t.warn("%s", entry.Explain(err))
	}
}

// release reports whether the note can go. The job's present command is preferred, so that a broken one can be mended.
func (t *Taker) release(ctx context.Context, note *state.Snapshot) (done bool) {
	argv := t.Config.SnapshotReleaseCommand
	if len(argv) == 0 {
		argv = note.Release
	}
	err := t.command(argv, note).Run(ctx)
	if err == nil || ctx.Err() != nil {
		return err == nil
	}
	note.Failures++
	if note.Failures >= triesIfUnseen && !remains(*note) {
		t.warn("snapshotReleaseCommand failed for %s, and is not tried again; if that snapshot exists, remove it: %s", note.Name, entry.Explain(err))
		return true
	}
	t.warn("snapshotReleaseCommand failed for %s, and is tried again before the next pass: %s", note.Name, entry.Explain(err))
	return false
}
