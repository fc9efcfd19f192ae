package state

import (
	"database/sql"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// Every change to a row of files is made in this file, and notes its directory in t.changed.

// Binding a value costs about as much as storing it, so the columns that are mostly NULL are bound only if needed.
const (
	usualColumns = "dir, name, version, recheck, size, inode, etag, checksum, uploaded, digests"
	usualValues  = "?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?"
	rareColumns  = "part_size, key, target, version_id, owner, folded, spacing"
	rareValues   = "?, ?, nullif(?, x''), ?, ?, ?, nullif(?, 0)"
	rareDefaults = "0, NULL, NULL, NULL, NULL, NULL, NULL"
)

func (t *tx) putRecords(records []*entry.Record) {
	anyRare := t.db.Folding().Any() || slices.ContainsFunc(records, hasRareColumns)
	row := "(" + usualValues + ", " + rareDefaults + ")"
	if anyRare {
		row = "(" + usualValues + ", " + rareValues + ")"
	}
	args := make([]any, 0, strings.Count(row, "?")*len(records))
	for _, r := range records {
		dir, name := r.Path.Split()
		t.changed[dir] = true
		t.note(r, entry.Live)
		args = append(args, t.dirID(dir), []byte(name), versionColumn(r), int64(r.Recheck), r.Size, int64(r.Inode),
			packedETag(r.DestETag).column(), checksumColumn(r), r.Uploaded.Unix(), packDigests(r.Parts))
		if anyRare {
			args = append(args, r.PartSize, keyColumn(r), []byte(r.Target),
				textOrNull(r.VersionID), textOrNull(string(r.Owner)), t.db.foldedColumn(r), int64(r.Spacing))
		}
	}
	t.execBulk("INSERT INTO files ("+usualColumns+", "+rareColumns+") VALUES ", row, ` ON CONFLICT DO UPDATE SET
		version = excluded.version, recheck = excluded.recheck, gone = NULL, size = excluded.size, inode = excluded.inode,
		key = excluded.key, etag = excluded.etag, checksum = excluded.checksum, uploaded = excluded.uploaded,
		part_size = excluded.part_size, digests = excluded.digests, target = excluded.target,
		version_id = excluded.version_id, owner = excluded.owner, folded = excluded.folded, spacing = excluded.spacing,
		confirmed = NULL, departure = NULL, inherited = NULL`, args)
}

func versionColumn(record *entry.Record) []byte {
	version := record.Entry
	version.Size, version.Inode = 0, 0 // they have columns
	return appendVersion(nil, &version)
}

func hasRareColumns(r *entry.Record) bool {
	return r.PartSize != 0 || keyColumn(r) != nil || r.Target != "" || r.VersionID != "" || r.Owner != "" || r.Spacing != 0
}

// keyColumn is nil where the key is the path.
func keyColumn(record *entry.Record) []byte {
	if string(record.Key) == string(record.Path) || !record.HasObject() {
		return nil
	}
	return []byte(record.Key)
}

// checksumColumn leaves out a sum that is the ETag.
func checksumColumn(record *entry.Record) []byte {
	checksum := record.Checksum
	if checksum.Algorithm == entry.MD5 && hex.EncodeToString(checksum.Sum) == record.DestETag {
		checksum.Sum = nil
	}
	return packChecksum(checksum)
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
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
	t.changeRecord(path, "UPDATE files SET gone = coalesce(gone, ?), recheck = 0, spacing = NULL", packTime(now))
	t.closeAsFormerly(path)
	t.prune(path)
}

// RecordUncommitted records a write that a kill kept from being committed. The path's row stays in the queue.
func (db *DB) RecordUncommitted(record *entry.Record) error {
	return db.write(func(t *tx) { t.putRecords([]*entry.Record{record}) })
}

// RecordRetired adds a record that is gone from the start.
func (db *DB) RecordRetired(record *entry.Record) error {
	return db.write(func(t *tx) {
		t.putRecords([]*entry.Record{record})
		t.markGone(record.Path, time.Now())
		if record.Inherited {
			t.changeRecord(record.Path, "UPDATE files SET inherited = 1")
		}
	})
}

func (t *tx) markBack(path entry.Path) {
	former := t.recordForJournal(path)
	t.changeRecord(path, "UPDATE files SET gone = NULL, confirmed = NULL, departure = NULL")
	if record := t.recordForJournal(path); record != nil {
		t.activity.Count(unlessAnnounced(former), record)
		t.note(record, entry.Live)
	}
}

func (t *tx) forget(path entry.Path) {
	t.db.departures++
	record := t.recordForJournal(path)
	t.changeRecord(path, "DELETE FROM files")
	t.activity.Count(unlessAnnounced(record), nil)
	t.noteDropped(record)
	t.prune(path)
}

// RecheckObjects marks records that a listing of the destination disagrees with, and queues their paths.
func (db *DB) RecheckObjects(records []entry.Record) error {
	if len(records) == 0 {
		return nil
	}
	notices := make([]Notice, len(records))
	for i := range records {
		notices[i] = Notice{Path: records[i].Path, Size: records[i].Size}
	}
	err := db.write(func(t *tx) {
		for _, notice := range notices {
			t.changeRecord(notice.Path, "UPDATE files SET recheck = ?", int64(entry.RecheckObject))
		}
	})
	if err != nil {
		return err
	}
	return db.Enqueue(notices)
}

// recheckSpelledKeys has every path whose key is not the path itself looked at again.
func (t *tx) recheckSpelledKeys() {
	t.exec("UPDATE files SET recheck = max(recheck, ?) WHERE key IS NOT NULL", int64(entry.RecheckSource))
	t.exec("UPDATE dirs SET summary = NULL WHERE id IN (SELECT dir FROM files WHERE key IS NOT NULL)")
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
		id, unused := t.number(`SELECT id FROM dirs WHERE path = ?
			AND NOT EXISTS (SELECT 1 FROM files WHERE dir = dirs.id AND (etag IS NOT NULL OR gone IS NULL))
			AND NOT EXISTS (SELECT 1 FROM dirs below WHERE below.parent = dirs.id)`, []byte(dir))
		if !unused {
			return
		}
		if own := t.recordForJournal(dir); own != nil {
			t.note(own, entry.Dropped)
		}
		t.exec("DELETE FROM dirs WHERE id = ?", id)
		t.exec("DELETE FROM files WHERE dir = ?", id)
		delete(t.dirs, dir)
	}
}
