package job

import (
	"sync-agent/cmd/internal/snapshot"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/watcher/localfs"
)

// checkSnapshots refuses a job that could not keep to its snapshots.
func (w *Wiring) checkSnapshots() error {
	config := w.Config
	switch {
	case !config.TakesSnapshots() && len(config.SnapshotReleaseCommand) > 0:
		return entry.Refusal("snapshotReleaseCommand has no effect by itself", "set snapshotCommand too")
	case !config.TakesSnapshots():
		return nil
	case config.From.Kind != configs.Directory:
		return entry.Refusal("snapshotCommand is for a source that is a directory",
			"remove it from this job; agent restore --at reads a bucket as it was at one moment")
	case w.options.Patient && !w.Scheduled():
		return entry.Refusal("a job that watches sends each change as it comes, and so cannot use snapshotCommand",
			`set a schedule, such as "@every 15m", or run it with --once`)
	case config.Symlinks == localfs.FollowLinks:
		return entry.Refusal("with symlinks: follow, a link could lead out of the snapshot to live files",
			"set symlinks: keep, or remove snapshotCommand")
	}
	return nil
}

// newTaker is for any job, since one that takes no snapshots any more may have left some.
func (w *Wiring) newTaker(db *state.DB) *snapshot.Taker {
	return &snapshot.Taker{Config: w.Config, Source: w.ShownSource(), Tree: w.Tree, State: db, Note: w.Note}
}

// NoteLiveRead is for a command that only looks, and so makes no snapshot.
func (w *Wiring) NoteLiveRead() {
	if w.Config.TakesSnapshots() {
		w.Note(events.Note{Kind: events.Warning, Text: "this changes nothing, so snapshotCommand is not run and the live source is read"})
	}
}
