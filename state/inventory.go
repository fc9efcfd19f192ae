package state

import (
	"database/sql"
	"time"

	"sync-agent/state/entry"
)

// Inventory is a set of objects that may outgrow memory. It lets two listings be
// compared without trusting the order of either. It lives in a temporary file
// that has no name, and is safe for concurrent use.
type Inventory struct{ scratch *Reader }

func NewInventory() (*Inventory, error) {
	scratch, err := newScratch("objects (key BLOB PRIMARY KEY, size INTEGER, etag TEXT, modified INTEGER, archived INTEGER)")
	if err != nil {
		return nil, err
	}
	return &Inventory{scratch}, nil
}

func (inv *Inventory) Close() error { return inv.scratch.Close() }

// AddAll leaves an object that is there already as it was.
func (inv *Inventory) AddAll(objects []entry.Object) error {
	args := make([]any, 0, 5*len(objects))
	for _, object := range objects {
		args = append(args, []byte(object.Key), object.Size, object.ETag, object.Modified.Unix(), object.Archived)
	}
	for rows, args := range inBulk("(?, ?, ?, ?, ?)", args) {
		if _, err := inv.scratch.pool.ExecContext(background, "INSERT OR IGNORE INTO objects VALUES "+rows, args...); err != nil {
			return inv.scratch.describe(err)
		}
	}
	return nil
}

// AddKeys adds objects of which only the keys matter, and returns those that are new.
func (inv *Inventory) AddKeys(keys []entry.Key) (map[entry.Key]bool, error) {
	added := make(map[entry.Key]bool, len(keys))
	args := make([]any, len(keys))
	for i, key := range keys {
		args[i] = []byte(key)
	}
	for rows, args := range inBulk("(?, 0, '', 0, 0)", args) {
		query := "INSERT OR IGNORE INTO objects VALUES " + rows + " RETURNING key"
		fresh, err := collect(inv.scratch, scanPath, query, args...)
		if err != nil {
			return nil, err
		}
		for _, key := range fresh {
			added[entry.Key(key)] = true
		}
	}
	return added, nil
}

// Get returns nil if the key is not there.
func (inv *Inventory) Get(key entry.Key) (*entry.Object, error) {
	return first(inv.scratch, scanObject, "SELECT * FROM objects WHERE key = ?", []byte(key))
}

// Take is Get that also removes the object.
func (inv *Inventory) Take(key entry.Key) (*entry.Object, error) {
	object, err := inv.Get(key)
	if object != nil {
		_, err = inv.scratch.pool.ExecContext(background, "DELETE FROM objects WHERE key = ?", []byte(key))
		err = inv.scratch.describe(err)
	}
	return object, err
}

// Each visits the objects in key order, a page at a time.
func (inv *Inventory) Each(visit func([]entry.Object) error) error {
	for from := []byte{}; ; {
		objects, err := collect(inv.scratch, scanObject, "SELECT * FROM objects WHERE key >= ? ORDER BY key LIMIT ? + 0", from, page)
		if err != nil || len(objects) == 0 {
			return err
		}
		from = append([]byte(objects[len(objects)-1].Key), 0)
		if err := visit(objects); err != nil {
			return err
		}
	}
}

func scanObject(rows *sql.Rows) (object entry.Object, err error) {
	var modified int64
	err = rows.Scan(&object.Key, &object.Size, &object.ETag, &modified, &object.Archived)
	object.Modified = time.Unix(modified, 0)
	return object, err
}
