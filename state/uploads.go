package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// SaveUpload replaces the path's checkpoint, parts included.
func (db *DB) SaveUpload(u *entry.Upload) error {
	return db.write(func(t *tx) {
		t.dropUpload(u.Entry.Path)
		t.exec("INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			[]byte(u.Entry.Path), appendVersion(nil, &u.Entry), []byte(u.Key), u.ID, u.Token, int64(u.Algorithm), u.PartSize, packTime(u.Began))
		for _, part := range u.Parts {
			t.savePart(u.Entry.Path, part)
		}
	})
}

func (db *DB) SavePart(path entry.Path, part entry.Part) error {
	return db.write(func(t *tx) { t.savePart(path, part) })
}

func (t *tx) savePart(path entry.Path, part entry.Part) {
	t.exec("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)",
		[]byte(path), part.Number, part.Size, part.ETag, packChecksum(part.Checksum), part.Digest[:], part.SourceSum)
}

func (db *DB) DropUpload(path entry.Path) error {
	return db.write(func(t *tx) { t.dropUpload(path) })
}

func (t *tx) dropUpload(path entry.Path) {
	t.exec("DELETE FROM uploads WHERE path = ?", []byte(path))
	t.exec("DELETE FROM parts WHERE path = ?", []byte(path))
}

// UploadPaths lists the paths that have a checkpoint.
func (r *Reader) UploadPaths() ([]entry.Path, error) {
	return collect(r, scanPath, "SELECT path FROM uploads")
}

// Upload returns the path's checkpoint, or nil.
func (r *Reader) Upload(path entry.Path) (*entry.Upload, error) {
	upload, err := first(r, func(rows *sql.Rows) (u entry.Upload, err error) {
		var version []byte
		if err := rows.Scan(&version, &u.Key, &u.ID, &u.Token, &u.Algorithm, &u.PartSize, packedTime{&u.Began}); err != nil {
			return u, err
		}
		u.Entry, err = unpackVersion(path, version)
		return u, err
	}, "SELECT version, key, upload_id, token, algorithm, part_size, began FROM uploads WHERE path = ?", []byte(path))
	if upload == nil {
		return nil, err
	}
	upload.Parts, err = collect(r, func(rows *sql.Rows) (part entry.Part, err error) {
		var checksum, digest []byte
		err = rows.Scan(&part.Number, &part.Size, &part.ETag, &checksum, &digest, &part.SourceSum)
		part.Checksum = unpackChecksum(checksum)
		copy(part.Digest[:], digest)
		return part, err
	}, "SELECT number, size, etag, checksum, digest, source_sum FROM parts WHERE path = ? ORDER BY number", []byte(path))
	return upload, err
}
