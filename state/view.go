package state

import (
	"database/sql"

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
