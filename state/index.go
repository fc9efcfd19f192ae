package state

import (
	"database/sql"
	"encoding/hex"
	"time"

	"sync-agent/state/entry"
)

// page is how many rows a long read takes at a time.
const page = 1024

const (
	recordColumns = `f.version, f.size, f.inode, f.recheck, f.gone, f.key, f.etag, f.checksum, f.uploaded,
		f.part_size, f.digests, f.target, f.version_id, f.owner, f.spacing, ` + recordFlags
	// Each column costs a call into C, so these share one.
	recordFlags   = "(f.confirmed IS NOT NULL) + 2 * (f.departure IS " + sqlAnnounced + ") + 4 * (f.inherited IS NOT NULL)"
	selectRecords = `SELECT d.path, f.name, ` + recordColumns + ` FROM dirs d JOIN files f ON f.dir = d.id `
)

// recordRow receives recordColumns, which are all NULL after a join that found nothing.
type recordRow struct {
	version, key, checksum, digests, target, versionID, owner []byte
	size, inode, recheck, uploaded, partSize, spacing, flags  sql.NullInt64

	gone time.Time
	etag packedETag
}

func (row *recordRow) fields() []any {
	return []any{
		&row.version, &row.size, &row.inode, &row.recheck, packedTime{&row.gone}, &row.key, &row.etag, &row.checksum, &row.uploaded,
		&row.partSize, &row.digests, &row.target, &row.versionID, &row.owner, &row.spacing, &row.flags,
	}
}

func (row *recordRow) record(path entry.Path) (entry.Record, error) {
	version, err := unpackVersion(path, row.version)
	version.Size = row.size.Int64
	version.Inode = uint64(row.inode.Int64)
	record := entry.Record{
		Entry:     version,
		Key:       entry.Key(path),
		DestETag:  string(row.etag),
		VersionID: string(row.versionID),
		Owner:     entry.JobID(row.owner),
		Checksum:  unpackChecksum(row.checksum),
		Target:    string(row.target),
		Parts:     entry.SplitDigests(row.digests),
		PartSize:  row.partSize.Int64,
		Uploaded:  time.Unix(row.uploaded.Int64, 0),
		Spacing:   time.Duration(row.spacing.Int64),
		Recheck:   entry.Recheck(row.recheck.Int64),
		Gone:      row.gone,
		Confirmed: row.flags.Int64&1 != 0,
		Announced: row.flags.Int64&2 != 0,
		Inherited: row.flags.Int64&4 != 0,
	}
	if record.Checksum.Algorithm == entry.MD5 && len(record.Checksum.Sum) == 0 {
		record.Checksum.Sum, _ = hex.DecodeString(record.DestETag) // see checksumColumn
	}
	if row.key != nil {
		record.Key = entry.Key(row.key)
	}
	return record, err
}

func scanRecord(rows *sql.Rows) (entry.Record, error) {
	var dir, name string
	var row recordRow
	if err := rows.Scan(append([]any{&dir, &name}, row.fields()...)...); err != nil {
		return entry.Record{}, err
	}
	return row.record(entry.Path(dir + name))
}

func scanPath(rows *sql.Rows) (path entry.Path, err error) {
	err = rows.Scan(&path)
	return path, err
}

// Lookup returns nil if the path has no record.
func (r *Reader) Lookup(path entry.Path) (*entry.Record, error) {
	dir, name := split(path)
	return first(r, scanRecord, selectRecords+"WHERE d.path = ? AND f.name = ?", dir, name)
}

// Children returns up to limit records of one directory, in name order, from the given name on.
func (r *Reader) Children(dir entry.Path, from string, limit int) ([]entry.Record, error) {
	return collect(r, scanRecord, selectRecords+"WHERE d.path = ? AND f.name >= ? ORDER BY f.name LIMIT ? + 0",
		[]byte(dir), []byte(from), limit)
}

// Subdirs returns up to limit of the directories directly in dir that hold any
// record, in order, after the given one.
func (r *Reader) Subdirs(dir, after entry.Path, limit int) ([]entry.Path, error) {
	return collect(r, scanPath, `SELECT path FROM dirs
		WHERE parent = (SELECT id FROM dirs WHERE path = ?) AND path > ? ORDER BY path LIMIT ? + 0`, []byte(dir), []byte(after), limit)
}

// HasDir reports whether any record lies in or below dir.
func (r *Reader) HasDir(dir entry.Path) (bool, error) {
	return r.exists("SELECT 1 FROM dirs WHERE path = ?", []byte(dir))
}

// HasContents is HasDir that leaves out the directory's own record.
func (r *Reader) HasContents(dir entry.Path) (bool, error) {
	return r.exists(`SELECT 1 FROM dirs d WHERE path = ? AND (
		EXISTS (SELECT 1 FROM files WHERE dir = d.id AND name > x'') OR EXISTS (SELECT 1 FROM dirs WHERE parent = d.id))`, []byte(dir))
}

// HasFiles is HasDir for files and links that are still in the source.
func (r *Reader) HasFiles(dir entry.Path) (bool, error) {
	from, until := subtree(dir)
	return r.exists(`SELECT 1 FROM dirs d JOIN files f ON f.dir = d.id
		WHERE d.path >= ? AND d.path < ? AND f.name != x'' AND f.gone IS NULL`, from, until)
}

// CountPresent counts the records in dir, or with deep below it too, whose paths are still in the source.
func (r *Reader) CountPresent(dir entry.Path, deep bool) (int64, error) {
	from, until := dirRange(dir, deep)
	return r.number("SELECT count(*) FROM dirs d JOIN files f ON f.dir = d.id WHERE d.path >= ? AND d.path < ? AND f.gone IS NULL", from, until)
}

// Walk visits, a page at a time, the records in and below dir.
func (r *Reader) Walk(dir entry.Path, visit func([]entry.Record) error) error {
	_, until := subtree(dir)
	from := ""
	for {
		// The rest of one directory and then the later ones, so that each is a seek.
		records, err := r.Children(dir, from, page)
		if err == nil && len(records) == 0 {
			records, err = collect(r, scanRecord, selectRecords+"WHERE d.path > ? AND d.path < ? ORDER BY d.path, f.name LIMIT ? + 0",
				[]byte(dir), until, page)
		}
		if err != nil || len(records) == 0 {
			return err
		}
		dir, from = records[len(records)-1].Path.Split()
		from += "\x00"
		if err := visit(records); err != nil {
			return err
		}
	}
}

// ByInode returns the records of a file's other names, past and present.
func (r *Reader) ByInode(inode uint64, limit int) ([]entry.Record, error) {
	return collect(r, scanRecord, selectRecords+"WHERE f.inode = ? LIMIT ? + 0", int64(inode), limit)
}
