package catalog

import (
	"context"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// A pass over a snapshot writes its head when it ends. If it is cut short, the bucket has some files of
// that snapshot and some of the one before. A restore still gives the newest of each, but must say so.

var errNotInSnapshot = entry.Refusal("the pass over that snapshot could not store it, so it is missing or older than the other files",
	"for files that belong together, choose the moment of a run that stored everything, with --at")

// mayBeOfUnfinishedPass takes the object's entry, which may be nil.
func (t *tree) mayBeOfUnfinishedPass(object *entry.Object, e *Entry) bool {
	described := e != nil && e.Describes(object.Size, object.ETag)
	chosen := t.inPast() || t.source.Choice.Now
	path := entry.Path(object.Key)
	if t.source.run == nil || described || chosen || path.IsDir() || t.source.Filter.Check(path) != "" {
		return false
	}
	return slices.ContainsFunc(t.catalog.logs, func(l *Log) bool { return l.isSnapshotBefore(object) })
}

// isSnapshotBefore is false in a copy of the bucket, whose ETags and times tell nothing.
func (l *Log) isSnapshotBefore(object *entry.Object) bool {
	return l.Header.Snapshot && !l.Copied && object.Modified.After(l.Header.Written.Add(-clockSkew))
}

// reportIfOfUnfinishedPass leaves alone what others have written.
func (t *tree) reportIfOfUnfinishedPass(ctx context.Context, object *entry.Object) error {
	head, err := t.source.Bucket.Head(ctx, t.source.Prefix+object.Key)
	if err != nil {
		if ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint {
			return err
		}
		return nil // reading the object fails too, and says why
	}
	for _, l := range t.catalog.logs {
		if l.isSnapshotBefore(object) && l.Header.Job == head.Meta.LastWriter() {
			cause := entry.Refusal("it is from a pass that has not ended, so the files are of more than one snapshot",
				"for the last snapshot whose pass ended, restore with --at "+FormatMoment(l.Header.Written)+"; --at now takes the files as they are")
			t.source.run.Tracker.Report(&events.File{Path: entry.Path(object.Key), Status: entry.Pending, Err: cause})
			break
		}
	}
	return nil
}
