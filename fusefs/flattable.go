package fusefs

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

// flatTable holds a flat listing in a temporary file, and answers as a listing by directory would.
// It is of use only once it is whole, since not every server lists in order.
type flatTable struct {
	top     entry.Path
	rows    *state.Inventory
	expires time.Time
	changed sync.Map // the directories that are known to differ by now
}

func newFlatTable(top entry.Path) (*flatTable, error) {
	rows, err := state.NewInventory()
	if err != nil {
		return nil, err
	}
	t := &flatTable{top: top, rows: rows}
	runtime.AddCleanup(t, func(rows *state.Inventory) { rows.Close() }, rows)
	return t, nil
}

// depthMark goes before the keys of what lies directly in dir, which makes them neighbours in the table.
func depthMark(dir entry.Path) entry.Key {
	return entry.Key(strconv.Itoa(strings.Count(string(dir), "/")) + ":")
}

func rowOf(key entry.Path) entry.Key { return depthMark(key.Parent()) + entry.Key(key) }

// add takes objects with whole keys, and adds the directories that they imply.
func (t *flatTable) add(objects []entry.Object, prefix entry.Key) error {
	defer runtime.KeepAlive(t)
	rows := make([]entry.Object, 0, len(objects))
	dirs := map[entry.Path]bool{t.top: true}
	for _, object := range objects {
		key := entry.Path(strings.TrimPrefix(string(object.Key), string(prefix)))
		if key == t.top || !key.Within(t.top) {
			continue
		}
		object.Key = rowOf(key)
		rows = append(rows, object)
		for dir := key.Parent(); !dirs[dir]; dir = dir.Parent() {
			dirs[dir] = true
			rows = append(rows, entry.Object{Key: rowOf(dir)})
		}
	}
	return t.rows.AddAll(rows)
}

// has is false of the top, whose own marker is not kept.
func (t *flatTable) has(dir entry.Path) bool {
	_, changed := t.changed.Load(dir)
	return dir != t.top && dir.Within(t.top) && !changed && time.Now().Before(t.expires)
}

// ListDir is a Bucket's.
func (t *flatTable) ListDir(_ context.Context, dir entry.Key, visit func(s3.Page) error) error {
	defer runtime.KeepAlive(t)
	mark := depthMark(entry.Path(dir))
	first := mark + dir
	until := first[:len(first)-1] + "0" // '0' follows the slash
	for from := first; ; {
		objects, err := t.rows.Between(from, until, fullPage)
		if err != nil {
			return err
		}
		if len(objects) == 0 && from == first {
			return t.listEmpty(dir, visit)
		}
		for i := range objects {
			from = objects[i].Key + "\x00"
			objects[i].Key = objects[i].Key[len(mark):]
		}
		if err := visit(s3.Page{Objects: objects}); err != nil || len(objects) < fullPage {
			return err
		}
	}
}

// listEmpty gives the marker of a directory that holds nothing, if there is one.
func (t *flatTable) listEmpty(dir entry.Key, visit func(s3.Page) error) error {
	marker, err := t.rows.Get(rowOf(entry.Path(dir)))
	if marker == nil {
		return err
	}
	return visit(s3.Page{Objects: []entry.Object{{Key: dir}}})
}
