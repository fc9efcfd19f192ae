package fusefs

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	// spillAt is the weight from which a directory is kept in a temporary file.
	spillAt = 50_000
	// usualKeyBytes is the length up to which a key weighs as one entry.
	usualKeyBytes = 128
)

// snapshot is one whole listing of a bucket's directory. It is sorted here, since
// not every server keeps to the order or gives each key only once.
type snapshot struct {
	objects  []entry.Object
	keyBytes int
	spilled  *state.Inventory
	// partial stands for a directory of which only the first page was asked for. It has no objects.
	partial bool
	marked  bool // there is an object with the directory's own key
	expires time.Time
	// renaming is set once a catalog has described it.
	renaming atomic.Pointer[renaming]
	// read is set once someone has read the directory, and sampled once some of its objects have been asked.
	read, sampled atomic.Bool
	// foreignNames is set once its objects have named it, where there is no catalog.
	foreignNames atomic.Pointer[renaming]
}

// add takes what lies directly in dir, and dir's own marker.
func (s *snapshot) add(dir entry.Path, objects []entry.Object) error {
	for _, object := range objects {
		if entry.Path(object.Key) == dir {
			s.marked = true
			if object.Size == 0 {
				continue
			}
			object.Key += markerBytesName
		}
		s.objects = append(s.objects, object)
		s.keyBytes += len(object.Key)
	}
	if s.weight() < spillAt {
		return nil
	}
	return s.spill()
}

// spill moves the objects from memory to a temporary file.
func (s *snapshot) spill() error {
	if s.spilled == nil {
		inventory, err := state.NewInventory()
		if err != nil {
			return err
		}
		s.spilled = inventory
		// Open directories go on using a snapshot that has left the cache.
		runtime.AddCleanup(s, func(spilled *state.Inventory) { spilled.Close() }, inventory)
	}
	err := s.spilled.AddAll(s.objects)
	s.objects = nil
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
	return 2 + max(len(s.objects), s.keyBytes/usualKeyBytes)
}

func (s *snapshot) From(path entry.Path, limit int) (nodes []Node, err error) {
	objects := s.heldFrom(path)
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

// each visits all the nodes in their order.
func (s *snapshot) each(visit func(*Node) error) error {
	for from := entry.Root; ; {
		page, err := s.From(from, pageSize)
		if err != nil {
			return err
		}
		for i := range page {
			if err := visit(&page[i]); err != nil {
				return err
			}
		}
		if len(page) < pageSize {
			return nil
		}
		from = justAfter(page[len(page)-1].Path)
	}
}

// heldFrom returns the objects in memory from a path on.
func (s *snapshot) heldFrom(path entry.Path) []entry.Object {
	at, _ := slices.BinarySearchFunc(s.objects, entry.Key(path), func(o entry.Object, key entry.Key) int {
		return cmp.Compare(o.Key, key)
	})
	return s.objects[at:]
}

// subdirs returns up to limit of the directories that come soon after a path.
func (s *snapshot) subdirs(after entry.Path, limit int) (dirs []entry.Path) {
	rest := s.heldFrom(justAfter(after))
	for _, object := range rest[:min(len(rest), pageSize)] {
		if path := entry.Path(object.Key); path.IsDir() && len(dirs) < limit {
			dirs = append(dirs, path)
		}
	}
	return dirs
}
