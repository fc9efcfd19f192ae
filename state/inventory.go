package state

import (
	"database/sql"
	"time"

	"sync-agent/state/entry"
)

// Inventory is a scratch table of objects. It lets two listings be compared without trusting the order of either.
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
	_, err := inv.scratch.insertInto("objects", "(?, ?, ?, ?, ?)", args)
	return err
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

// From returns up to limit objects in key order, from the given key on.
func (inv *Inventory) From(key entry.Key, limit int) ([]entry.Object, error) {
	return collect(inv.scratch, scanObject, "SELECT * FROM objects WHERE key >= ? ORDER BY key LIMIT ? + 0", []byte(key), limit)
}

// Between is From for the keys that sort before until.
func (inv *Inventory) Between(from, until entry.Key, limit int) ([]entry.Object, error) {
	const query = "SELECT * FROM objects WHERE key >= ? AND key < ? ORDER BY key LIMIT ? + 0"
	return collect(inv.scratch, scanObject, query, []byte(from), []byte(until), limit)
}

// Each visits the objects in key order, a page at a time.
func (inv *Inventory) Each(visit func([]entry.Object) error) error {
	for from := entry.Key(""); ; {
		objects, err := inv.From(from, page)
		if err != nil || len(objects) == 0 {
			return err
		}
		from = objects[len(objects)-1].Key + "\x00"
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
