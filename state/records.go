package state

import (
	"database/sql"
	"encoding/hex"
	"time"

	"sync-agent/state/entry"
)

// Every change to a row of files is made in this file, and notes its directory in t.changed.

func (t *tx) putRecords(records []*entry.Record) {
	const columns = 13
	args := make([]any, 0, columns*len(records))
	for _, r := range records {
		dir, name := r.Path.Split()
		var key []byte
		if string(r.Key) != string(r.Path) && r.DestETag != "" {
			key = []byte(r.Key)
		}
		version := r.Entry
		version.Size, version.Inode = 0, 0 // they have columns
		checksum := r.Checksum
		if checksum.Algorithm == entry.MD5 && hex.EncodeToString(checksum.Sum) == r.DestETag {
			checksum.Sum = nil
		}
		t.changed[dir] = true
		args = append(args, t.dirID(dir), []byte(name), appendVersion(nil, &version), int64(r.Doubt), r.Size, int64(r.Inode), key,
			packedETag(r.DestETag).column(), packChecksum(checksum), r.Uploaded.Unix(), r.PartSize, packDigests(r.Parts), []byte(r.Target))
	}
	t.execBulk("INSERT INTO files VALUES ", "(?, ?, ?, ?, NULL, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, nullif(?, x''))", ` ON CONFLICT DO UPDATE
		SET (version, doubt, gone, size, inode, key, etag, checksum, uploaded, part_size, digests, target) = (
			excluded.version, excluded.doubt, NULL, excluded.size, excluded.inode, excluded.key, excluded.etag,
			excluded.checksum, excluded.uploaded, excluded.part_size, excluded.digests, excluded.target)`, args)
}

const byPath = "dir = (SELECT id FROM dirs WHERE path = ?) AND name = ?"

// changeRecord runs a statement on the path's row.
func (t *tx) changeRecord(path entry.Path, statement string, args ...any) {
	dir, name := split(path)
	t.changed[entry.Path(dir)] = true
	t.exec(statement+" WHERE "+byPath, append(args, dir, name)...)
}

// Departures rises whenever a record is marked gone or forgotten.
func (db *DB) Departures() int64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.departures
}

func (t *tx) markGone(path entry.Path, now time.Time) {
	t.db.departures++
	t.changeRecord(path, "UPDATE files SET gone = coalesce(gone, ?), doubt = 0", packTime(now))
	t.prune(path)
}

func (t *tx) markBack(path entry.Path) { t.changeRecord(path, "UPDATE files SET gone = NULL") }

func (t *tx) doubtObject(path entry.Path) {
	t.changeRecord(path, "UPDATE files SET doubt = ?", int64(entry.DoubtObject))
}

// doubtKeys has every path whose key is not the path itself looked at again.
func (t *tx) doubtKeys() {
	t.exec("UPDATE files SET doubt = max(doubt, ?) WHERE key IS NOT NULL", int64(entry.DoubtSource))
	t.exec("UPDATE dirs SET summary = NULL WHERE id IN (SELECT dir FROM files WHERE key IS NOT NULL)")
}

func (t *tx) forget(path entry.Path) {
	t.db.departures++
	t.changeRecord(path, "DELETE FROM files")
	t.prune(path)
}

func (t *tx) dirID(path entry.Path) int64 {
	id, known := t.dirs[path]
	if !known {
		id, known = t.number("SELECT id FROM dirs WHERE path = ?", []byte(path))
	}
	if !known {
		var parent sql.NullInt64
		if path != entry.Root {
			parent = sql.NullInt64{Int64: t.dirID(path.Parent()), Valid: true}
		}
		id, _ = t.number("INSERT INTO dirs (path, parent) VALUES (?, ?) RETURNING id", []byte(path), parent)
	}
	t.dirs[path] = id
	return id
}

// prune drops the path's directory and its parents for as long as they stand for nothing on either side.
func (t *tx) prune(path entry.Path) {
	for dir, _ := path.Split(); dir != entry.Root; dir = dir.Parent() {
		id, unused := t.number(`DELETE FROM dirs WHERE path = ?
			AND NOT EXISTS (SELECT 1 FROM files WHERE dir = dirs.id AND (etag IS NOT NULL OR gone IS NULL))
			AND NOT EXISTS (SELECT 1 FROM dirs below WHERE below.parent = dirs.id) RETURNING id`, []byte(dir))
		if !unused {
			return
		}
		t.exec("DELETE FROM files WHERE dir = ?", id)
		delete(t.dirs, dir)
	}
}
