package state

import (
	"database/sql"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// A scan reads records by the million, so these queries fill in only what Record.Covers needs.

// Versions returns up to limit records of one directory, in name order, from the given name on.
func (r *Reader) Versions(dir entry.Path, from string, limit int) ([]entry.Record, error) {
	return r.versions(dir, "name >= ? ORDER BY name LIMIT ? + 0", []byte(from), limit)
}

// VersionsOf is Versions for those of the given names that have records.
func (r *Reader) VersionsOf(dir entry.Path, names []string) ([]entry.Record, error) {
	args := make([]any, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		args[i] = []byte(name)
	}
	var records []entry.Record
	for list, args := range inBulk("?", args) {
		some, err := r.versions(dir, "name IN ("+list+")", args...)
		if err != nil {
			return nil, err
		}
		records = append(records, some...)
	}
	return records, nil
}

func (r *Reader) versions(dir entry.Path, which string, args ...any) ([]entry.Record, error) {
	return collect(r, versionScanner(dir), selectVersions+which, append([]any{[]byte(dir)}, args...)...)
}

// Each column costs a call into C, so recheck rides in the two lowest bits of gone.
const selectVersions = `SELECT name, version, size, coalesce(inode, 0), coalesce(gone, 0) & ~3 | recheck FROM files
	WHERE dir = (SELECT id FROM dirs WHERE path = ?) AND `

const recheckBits = 3

func versionScanner(dir entry.Path) func(*sql.Rows) (entry.Record, error) {
	var name, version sql.RawBytes
	var size, inode, goneAndRecheck int64
	return func(rows *sql.Rows) (record entry.Record, err error) {
		if err := rows.Scan(&name, &version, &size, &inode, &goneAndRecheck); err != nil {
			return record, err
		}
		record.Recheck = entry.Recheck(goneAndRecheck & recheckBits)
		if goneAndRecheck > recheckBits {
			record.Gone = time.Unix(0, goneAndRecheck)
		}
		record.Entry, err = unpackVersion(dir+entry.Path(name), version)
		record.Size = size
		record.Inode = uint64(inode)
		return record, err
	}
}
