package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// NamesOf returns up to limit records that have the file's inode and size and have not left the source.
// Those of this very version come first, and then the latest.
func (r *Reader) NamesOf(file *entry.Entry, limit int) ([]entry.Record, error) {
	version := *file
	version.Size = 0 // the size and the inode have columns
	version.Inode = 0
	return collect(r, scanRecord, selectRecords+`WHERE f.inode = ? AND f.size = ? AND f.gone IS NULL
		ORDER BY f.version = ? DESC, f.uploaded DESC LIMIT ? + 0`, int64(file.Inode), file.Size, appendVersion(nil, &version), limit)
}

// PathsWithInode returns up to limit recorded paths that have not left the source, in a fixed order, after the
// given one. Root asks for the first.
func (r *Reader) PathsWithInode(inode uint64, after entry.Path, limit int) ([]entry.Path, error) {
	scan := func(rows *sql.Rows) (entry.Path, error) {
		var dir, name string
		err := rows.Scan(&dir, &name)
		return entry.Path(dir + name), err
	}
	dir, name := split(after)
	return collect(r, scan, `SELECT d.path, f.name FROM files f INDEXED BY files_by_inode JOIN dirs d ON d.id = f.dir
		WHERE f.inode = ?1 AND f.gone IS NULL AND (f.dir, f.name) > (iif(?3 = x'', 0, (SELECT id FROM dirs WHERE path = ?2)), ?3)
		ORDER BY f.dir, f.name LIMIT ?4 + 0`, int64(inode), dir, name, limit)
}

// UpdateETag is for an object that has the record's bytes under another ETag.
func (db *DB) UpdateETag(record *entry.Record, etag string) error {
	return db.write(func(t *tx) {
		dir, name := split(record.Path)
		t.exec("UPDATE files SET etag = ? WHERE etag = ? AND "+byPath,
			packedETag(etag).column(), packedETag(record.DestETag).column(), dir, name)
	})
}

func (r *Reader) HasETagAliases() (bool, error) { return r.exists("SELECT 1 FROM etag_aliases") }

// ETagAlias returns nil if the file has none.
func (r *Reader) ETagAlias(file string) (*entry.ETagAlias, error) {
	scan := func(rows *sql.Rows) (alias entry.ETagAlias, err error) {
		err = rows.Scan(&alias.Stat, &alias.ETag)
		return alias, err
	}
	return first(r, scan, "SELECT stat, etag FROM etag_aliases WHERE file = ?", file)
}

// SaveETagAliases takes them by file. A zero alias removes the file's.
func (db *DB) SaveETagAliases(aliases map[string]entry.ETagAlias) error {
	return db.write(func(t *tx) {
		for file, alias := range aliases {
			if alias == (entry.ETagAlias{}) {
				t.exec("DELETE FROM etag_aliases WHERE file = ?", file)
			} else {
				t.exec("INSERT OR REPLACE INTO etag_aliases VALUES (?, ?, ?)", file, alias.Stat, alias.ETag)
			}
		}
	})
}
