package reconcile

import (
	"context"
	"sync"

	"sync-agent/state/entry"
)

// This file finds what may be in a new object's way. It asks only the state, and a destination that is a directory.

// findObstacles looks for a file with the name of one of the key's folders, and a folder with the key's own.
func (u *update) findObstacles(ctx context.Context) error {
	r := u.r
	if u.task.Origin.CleanStart && !r.Index.HasUnrecorded() && !u.sourceMayBlockItself() {
		return nil
	}
	key := u.facts.Key.Name
	// Last, so that no path below can put the name back without having seen this one's row.
	defer r.shared.freeNames.remove(r.Index.Folding().Fold(key))

	record := u.facts.Evidence.Record
	mayBeHidden := record != nil && record.Recheck == entry.RecheckObject
	if record != nil && !record.IsGone() && !mayBeHidden {
		return nil
	}
	for dir, _ := entry.Path(key).Split(); dir != entry.Root; dir = dir.Parent() {
		name := entry.Key(dir.Bare())
		folded := r.Index.Folding().Fold(name)
		if r.shared.freeNames.has(folded) && !mayBeHidden {
			continue
		}
		file, err := r.fileAt(name)
		if err != nil {
			return err
		}
		if file == nil {
			r.shared.freeNames.add(folded)
		} else if err := u.addObstacle(*file); err != nil {
			return err
		}
	}
	folder, err := u.folderAtKey(ctx)
	if folder == nil {
		return err
	}
	return u.addObstacle(*folder)
}

// sourceMayBlockItself is true of a list. A tree cannot name both a file and a folder, and a bucket's scan has set such files apart.
func (u *update) sourceMayBlockItself() bool {
	source := u.r.Source.Traits()
	return u.facts.Destination.NestsKeys && !source.Hierarchical && !source.KeepsMetadata
}

func (u *update) addObstacle(obstacle Obstacle) (err error) {
	obstacle.Request, err = u.r.requestFacts(obstacle.Path, obstacle.Path, u.task.Path)
	u.facts.Obstacles = append(u.facts.Obstacles, obstacle)
	return err
}

// fileAt is nil unless the job knows of an object at the key, or may be writing one.
func (r *Reconciler) fileAt(key entry.Key) (*Obstacle, error) {
	if key == "" || entry.Path(key).IsDir() {
		return nil, nil // a bucket's keys can have empty names
	}
	file := &Obstacle{Path: entry.Path(key), Key: key, Sample: entry.Path(key), Recorded: true}
	// The queue is asked first, so that no commit falls between the two questions unseen.
	queued, err := r.Index.Queued(file.Path)
	if err != nil {
		return nil, err
	}
	holders, err := r.Index.KeyHolders(key)
	switch {
	case err != nil:
		return nil, err
	case len(holders) > 0:
		file.Path = holders[0].Path
		file.Sample = holders[0].Path
		return file, nil
	case queued:
		return file, nil
	}
	listed, err := r.Index.Unrecorded(key)
	if listed == nil {
		return nil, err
	}
	file.Recorded = false
	return file, nil
}

// folderAtKey is nil unless the destination may have a folder where the path's object is to go.
func (u *update) folderAtKey(ctx context.Context) (*Obstacle, error) {
	r := u.r
	folder := u.folderOfSameName()
	if folder == nil {
		return nil, nil
	}
	sample, err := r.Index.AnyPathIn(folder.Path)
	switch {
	case err != nil:
		return nil, err
	case sample != nil:
		folder.Sample = *sample
		folder.Recorded = true
		return folder, nil
	case u.facts.Destination.Hierarchical:
		if head, _ := r.Destination.Head(ctx, folder.Key); head == nil {
			return nil, nil // the write meets any error again
		}
		return folder, nil
	case u.sourceMayBlockItself() && r.Filter.Check(folder.Path) == "":
		// The folder's paths may not be queued yet, and would then be written while this one is.
		if inSource, err := r.Source.HasFolder(ctx, folder.Path); inSource || err != nil {
			return folder, err
		}
	}
	listed, err := r.Index.AnyUnrecordedIn(folder.Key)
	if !listed {
		return nil, err
	}
	return folder, nil
}

// folderOfSameName is nil for a folder, and for a link in a bucket, whose key has a suffix.
func (u *update) folderOfSameName() *Obstacle {
	path := u.task.Path
	key := u.facts.Key.Name
	inDirectory := u.facts.Destination.Hierarchical
	if entry.Path(key).IsDir() || u.content.Kind == entry.Link && !inDirectory {
		return nil
	}
	if inDirectory && string(key) != string(path) {
		path = withoutLinkSuffix(path)
	}
	return &Obstacle{Path: path + "/", Key: key + "/"}
}

// suspectFolder is for a key that could not be created though it holds nothing.
// A server on a file system may still have a folder there, whose objects were deleted a while ago.
func (u *update) suspectFolder() error {
	f := &u.facts
	refusedForNothing := f.Tries.Refused && f.Object.Look == Missing && f.Evidence.Record == nil
	folder := u.folderOfSameName()
	if !refusedForNothing || folder == nil || f.Destination.Hierarchical {
		return nil
	}
	for _, known := range f.Obstacles {
		if known.Key == folder.Key {
			return nil
		}
	}
	return u.addObstacle(*folder)
}

// freeNames are the names of folders that no file has, so that the state is asked once for all that is below them.
type freeNames struct {
	mu    sync.Mutex
	names map[entry.Key]struct{}
}

const maxFreeNames = 10_000

func (f *freeNames) has(name entry.Key) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, found := f.names[name]
	return found
}

func (f *freeNames) add(name entry.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.names == nil || len(f.names) == maxFreeNames {
		f.names = map[entry.Key]struct{}{}
	}
	f.names[name] = struct{}{}
}

func (f *freeNames) remove(name entry.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.names, name)
}
