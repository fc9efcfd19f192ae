package fusefs

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

// spillAt is the size from which a directory is kept in a temporary file.
const spillAt = 50_000

// snapshot is one whole listing of a bucket's directory. It is sorted here, since
// not every server keeps to the order or gives each key only once.
type snapshot struct {
	objects []entry.Object
	spilled *state.Inventory
	// partial stands for a directory of which only the first page was asked for. It has no objects.
	partial bool
	marked  bool // there is an object with the directory's own key
	expires time.Time
}

func (s *snapshot) add(dir entry.Path, page s3.Page) (err error) {
	for _, object := range page.Objects {
		if entry.Path(object.Key) == dir {
			s.marked = true
		} else {
			s.objects = append(s.objects, object)
		}
	}
	for _, folder := range page.Folders {
		s.objects = append(s.objects, entry.Object{Key: folder})
	}
	if s.spilled == nil {
		if len(s.objects) < spillAt {
			return nil
		}
		if s.spilled, err = state.NewInventory(); err != nil {
			return err
		}
		// Open directories go on using a snapshot that has left the cache.
		runtime.AddCleanup(s, func(spilled *state.Inventory) { spilled.Close() }, s.spilled)
	}
	err, s.objects = s.spilled.AddAll(s.objects), nil
	return err
}

func (s *snapshot) finish(expires time.Time) {
	slices.SortFunc(s.objects, func(a, b entry.Object) int { return cmp.Compare(a.Key, b.Key) })
	s.objects = slices.CompactFunc(s.objects, func(a, b entry.Object) bool { return a.Key == b.Key })
	s.expires = expires
}

func (s *snapshot) exists() bool {
	return s.partial || s.marked || s.spilled != nil || len(s.objects) > 0
}

// weight is its memory, in entries.
func (s *snapshot) weight() int {
	if s.spilled != nil {
		return spillAt
	}
	return 2 + len(s.objects)
}

func (s *snapshot) From(path entry.Path, limit int) (nodes []Node, err error) {
	objects := s.from(path)
	if s.spilled != nil {
		objects, err = s.spilled.From(entry.Key(path), limit)
		runtime.KeepAlive(s)
	}
	nodes = make([]Node, min(len(objects), limit))
	for i := range nodes {
		nodes[i] = nodeOf(&objects[i], s.expires)
	}
	return nodes, err
}

// from is the rest of what is held in memory.
func (s *snapshot) from(path entry.Path) []entry.Object {
	at, _ := slices.BinarySearchFunc(s.objects, entry.Key(path), func(o entry.Object, key entry.Key) int { return cmp.Compare(o.Key, key) })
	return s.objects[at:]
}

// subdirs returns up to limit of the directories that come soon after path.
func (s *snapshot) subdirs(after entry.Path, limit int) (dirs []entry.Path) {
	rest := s.from(after + "\x00")
	for _, object := range rest[:min(len(rest), pageSize)] {
		if path := entry.Path(object.Key); path.IsDir() && len(dirs) < limit {
			dirs = append(dirs, path)
		}
	}
	return dirs
}
