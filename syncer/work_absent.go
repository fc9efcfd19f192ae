package syncer

import (
	"cmp"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/transfer"
)

// absent handles a path that its worker did not find either.
func (w *work) absent(nowDir bool) error {
	if cause := w.volumes.check(w.task.Path); cause != nil {
		return w.waitForVolume(cause)
	}
	if err := w.drop(entry.Vanished, ""); err != nil {
		return err
	}
	if err := cmp.Or(w.discardDraft(), w.pruneFolders()); err != nil {
		return err
	}
	prior := w.task.Prior
	switch {
	case w.task.Reason == state.Changed && prior == nil && !nowDir:
		w.event.Status = entry.Vanished // also if an earlier run queued it: it never arrived
	case !w.oneOff() && prior != nil && prior.Uploaded.Unix() >= w.task.Since.Unix():
		w.event.Status = "" // it went just after it was sent
	}
	w.outcome.Vanished = w.event.Status == entry.Vanished

	stray, err := w.unrecorded(w.task.Tried)
	switch {
	case err != nil:
		return err
	case stray != nil && prior != nil && prior.DestETag != "" && prior.Key != stray.Key:
		if err := w.supersede(stray); err != nil {
			return err
		}
	case stray != nil:
		prior, w.outcome.Record = stray, stray
	}
	retyped, err := w.retyped(prior)
	switch {
	case err != nil:
		return err
	case prior == nil:
	case prior.DestETag == "":
		w.outcome.Gone = true
	case w.Overwrite != transfer.Never && (nowDir || retyped || w.emptyDirNowFile()):
		w.outcome.Record, w.outcome.Forget = nil, true
		return w.supersede(prior)
	case w.task.Reason == state.Remove && !prior.Gone.IsZero():
		return w.mirror(prior)
	case prior.Doubt == entry.DoubtObject:
		there, err := w.holds(prior)
		w.outcome.Gone, w.outcome.Forget = there, !there
		return err
	default:
		w.outcome.Gone = true
	}
	return nil
}

// emptyDirNowFile reports whether the path's marker is all that stands in a file's way.
func (w *work) emptyDirNowFile() bool {
	dir := w.task.Path
	if w.Tree == nil || !dir.IsDir() || dir == entry.Root {
		return false
	}
	files, filesErr := w.State.Children(dir, "\x00", 1)
	subdirs, subdirsErr := w.State.Subdirs(dir, dir, 1)
	if len(files)+len(subdirs) > 0 || filesErr != nil || subdirsErr != nil {
		return false
	}
	file, err := w.Tree.Open(dir.Bare())
	return err == nil && file.Close() == nil
}
