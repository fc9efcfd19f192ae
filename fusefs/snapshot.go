package fusefs

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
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
}

func (s *snapshot) add(dir entry.Path, page s3.Page) (err error) {
	for _, object := range page.Objects {
		s.keep(dir, object)
	}
	for _, folder := range page.Folders {
		s.keep(dir, entry.Object{Key: folder})
	}
	if s.spilled == nil {
		if s.weight() < spillAt {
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

func (s *snapshot) keep(dir entry.Path, object entry.Object) {
	if entry.Path(object.Key) == dir {
		s.marked = true
		return
	}
	// A server that ignores the delimiter lists a folder's keys in place of the folder.
	if slash := strings.IndexByte(string(object.Key[len(dir):]), '/'); slash >= 0 {
		object = entry.Object{Key: object.Key[:len(dir)+slash+1]}
	}
	s.objects, s.keyBytes = append(s.objects, object), s.keyBytes+len(object.Key)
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
