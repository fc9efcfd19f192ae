package job

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/reconcile"
)

// findReversals finds the jobs that this one would undo, as when its two arguments have been swapped.
func (w *Wiring) findReversals(db *state.DB) ([]reconcile.Reversal, error) {
	from := w.Config.From.Kind
	to := w.Config.To.Kind
	// A server that has been restored goes on to upload to the same bucket.
	isUpload := w.Config.From.IsTree() && to == configs.Bucket
	if from == configs.List || isUpload {
		return nil, nil
	}
	reversals, err := w.reversalsInStates(db)
	if from != to {
		// The objects tell, also if the job that wrote them has its state elsewhere.
		reversals = append(reversals, reconcile.Reversal{
			Job:    "the job that stores this directory in that bucket",
			Writer: w.Identity.Reversed().HostID(),
		})
	}
	return reversals, err
}

// reversalsInStates looks through the state directory. The older job is the right way round, if it has stored anything.
func (w *Wiring) reversalsInStates(db *state.DB) (reversals []reconcile.Reversal, err error) {
	own, err := db.Job()
	if err != nil {
		return nil, err
	}
	// A fleet's worker may have a state for each of thousands of shards.
	dirs := []string{w.Identity.Reversed().Dir(w.Agent.StateDir)}
	if w.options.Shard == nil {
		dirs, err = state.Discover(w.Agent.StateDir)
		if err != nil {
			return nil, err
		}
	}
	for _, dir := range dirs {
		if dir == w.StateDir() {
			continue
		}
		other, err := state.ReadJob(dir)
		if err != nil || other.Files == 0 || other.Created.After(own.Created) {
			continue // a state that cannot be read is its own job's trouble
		}
		if part, reversed := reversedPart(w.Identity, other.Identity); reversed {
			reversals = append(reversals, reconcile.Reversal{Job: fmt.Sprintf("the job %q", other.Name), Dir: part, StateDir: dir})
		}
	}
	return reversals, nil
}

// reversedPart is the folder of a job that another copies the other way: all of it, if
// the job is the reverse of the other or of a folder in it.
func reversedPart(own, other state.Identity) (part entry.Path, reversed bool) {
	reverse := other.Reversed()
	if _, within := sameFolderOf(reverse, own); within {
		return entry.Root, true
	}
	return sameFolderOf(own, reverse)
}

// sameFolderOf finds the folder of a job's source and destination that are the source and destination of another.
func sameFolderOf(outer, inner state.Identity) (folder entry.Path, found bool) {
	inSource, sourceWithin := strings.CutPrefix(asFolder(inner.Source), asFolder(outer.Source))
	inDestination, destinationWithin := strings.CutPrefix(asFolder(inner.Destination), asFolder(outer.Destination))
	return entry.Path(inSource), sourceWithin && destinationWithin && inSource == inDestination
}

func asFolder(location string) string {
	return strings.TrimSuffix(filepath.ToSlash(location), "/") + "/"
}

// isRefilling is true of a one-off run into an empty directory, and of those that resume it.
func (w *Wiring) isRefilling(db *state.DB) (bool, error) {
	var empty bool
	switch {
	case w.options.Patient, !w.Config.To.IsTree():
		return false, nil
	case w.ends.hdfs != nil:
		empty = w.ends.hdfs.IsEmpty(context.Background())
	case w.ends.directory != nil:
		empty = w.ends.directory.Tree().IsEmpty()
	}
	if empty {
		return true, db.BeginRefill()
	}
	return db.IsRefilling()
}
