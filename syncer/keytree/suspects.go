package keytree

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A suspect is an object that may not be the plain file that its key makes it seem.
type suspect struct {
	entry.Object
	// meta is nil until it has been looked at, and if it has gone by then.
	meta *store.Meta
}

// namesakeFinder is shown keys in their order. Those that begin with a key follow it without a gap.
type namesakeFinder struct {
	// starts are the files whose keys the last key begins with.
	starts []entry.Object
	// found are the files whose keys are followed by a slash or by Hadoop's suffix in another key.
	found []entry.Object
}

func (f *namesakeFinder) see(object *entry.Object) {
	starts := f.starts[:0]
	for _, file := range f.starts {
		switch rest, begins := strings.CutPrefix(string(object.Key), string(file.Key)); {
		case !begins:
		case strings.HasPrefix(rest, "/"), rest == store.HadoopFolderSuffix:
			f.found = append(f.found, file)
		default:
			starts = append(starts, file)
		}
	}
	if !entry.Path(object.Key).IsDir() {
		starts = append(starts, *object)
	}
	f.starts = starts
}

// lookers is enough to ask a far bucket about many objects at once.
const lookers = 64

// HeadFunc looks at a key of the listing.
type HeadFunc func(ctx context.Context, key entry.Key) (*store.Head, error)

// lookAt takes an object that cannot be looked at for one without metadata. Whoever opens it meets the error.
func lookAt(ctx context.Context, head HeadFunc, suspects []suspect) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookers)
	for i := range suspects {
		group.Go(func() error {
			found, err := head(ctx, suspects[i].Key)
			switch {
			case err == nil:
				suspects[i].meta = &found.Meta
			case ctx.Err() != nil, entry.ClassOf(err) == entry.ThisEndpoint:
				return err
			case !errors.Is(err, store.ErrNotFound):
				suspects[i].meta = &store.Meta{}
			}
			return nil
		})
	}
	return group.Wait()
}

// MarkedFolder returns the folder that an object without a final slash stands for, if it does.
// An empty object that states no mode is a marker if it has Hadoop's suffix, or the name of a folder with keys in it.
func MarkedFolder(object *entry.Object, meta *store.Meta, besideFolder bool) (folder entry.Path, isMarker bool) {
	name, isHadoops := strings.CutSuffix(string(object.Key), store.HadoopFolderSuffix)
	mayBeMarker := (isHadoops || besideFolder) && meta.Attrs().Mode == 0
	if object.Size > 0 || !mayBeMarker && !meta.SaysFolder() {
		return "", false
	}
	if folder = entry.Path(name); !folder.IsDir() { // the suffix may be a whole name, inside the folder
		folder += "/"
	}
	return folder, true
}

// listsUnder reports whether the listing has the folder's marker, or any key in it.
func listsUnder(listed *state.Inventory, folder entry.Path) (bool, error) {
	next, err := listed.From(entry.Key(folder), 1)
	return len(next) > 0 && entry.Path(next[0].Key).Within(folder), err
}

func eachObject(listed *state.Inventory, visit func(*entry.Object) error) error {
	return listed.Each(func(objects []entry.Object) error {
		for i := range objects {
			if err := visit(&objects[i]); err != nil {
				return err
			}
		}
		return nil
	})
}
