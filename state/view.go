package state

import (
	"database/sql"
	"strings"

	"sync-agent/state/entry"
)

// Folders returns, in path order, up to limit of the directories directly in dir
// that have an object in or below them, from the given path on. One whose own
// record has not arrived has only its Path.
func (r *Reader) Folders(dir, from entry.Path, limit int) ([]entry.Record, error) {
	return collect(r, scanFolder, selectFolders+`d.parent = (SELECT id FROM dirs WHERE path = ?) AND d.path >= ?
		ORDER BY d.path LIMIT ? + 0`, []byte(dir), []byte(from), limit)
}

// Folder is Folders for one directory below the root, or nil.
func (r *Reader) Folder(dir entry.Path) (*entry.Record, error) {
	return first(r, scanFolder, selectFolders+"d.path = ?", []byte(dir))
}

// A subtree's paths end before its name with a '0', which follows the slash.
const selectFolders = `SELECT d.path, ` + recordColumns + ` FROM dirs d LEFT JOIN files f ON f.dir = d.id AND f.name = x''
	WHERE EXISTS (SELECT 1 FROM dirs below JOIN files held ON held.dir = below.id WHERE held.etag IS NOT NULL
		AND below.path >= d.path AND below.path < CAST(substr(d.path, 1, length(d.path) - 1) || '0' AS BLOB)) AND `

func scanFolder(rows *sql.Rows) (folder entry.Record, err error) {
	var row recordRow
	if err := rows.Scan(append([]any{&folder.Path}, row.fields()...)...); err != nil || row.version == nil {
		return folder, err
	}
	return row.record(folder.Path)
}

// Strangers returns, in key order, up to limit of the objects without a record
// that lie directly in dir, from the given key on. All that lie in a directory
// below it count as one, which has only that directory's Key.
func (r *Reader) Strangers(dir, from entry.Path, limit int) ([]entry.Object, error) {
	_, until := subtree(dir)
	var found []entry.Object
	// Rows are taken in growing steps, since a directory makes the rest of a step useless.
	for step := 1; len(found) < limit; {
		objects, err := collect(r, scanObject, `SELECT key, size, etag, modified, 0 FROM strangers
			WHERE key >= ? AND key > ? AND key < ? ORDER BY key LIMIT ? + 0`, []byte(max(from, dir)), []byte(dir), until, min(step, limit-len(found)))
		if err != nil || len(objects) == 0 {
			return found, err
		}
		step *= 8
		for _, object := range objects {
			name, _, deeper := strings.Cut(string(object.Key[len(dir):]), "/")
			if !deeper {
				found, from = append(found, object), entry.Path(object.Key)+"\x00"
				continue
			}
			// A listing that starts inside a directory has been told of it.
			if folder := dir + entry.Path(name) + "/"; folder >= from {
				found = append(found, entry.Object{Key: entry.Key(folder)})
			}
			from, step = dir+entry.Path(name)+"0", 1
			break
		}
	}
	return found, nil
}
