package state

import (
	"database/sql"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// page is how many rows a long read takes at a time.
const page = 1024

const (
	recordColumns = `f.version, f.size, f.inode, f.doubt, f.gone, f.key, f.etag, f.checksum, f.uploaded, f.part_size, f.digests, f.target`
	selectRecords = `SELECT d.path, f.name, ` + recordColumns + ` FROM dirs d JOIN files f ON f.dir = d.id `
)

// recordRow receives recordColumns, which are all NULL after a join that found nothing.
type recordRow struct {
	version, key, checksum, digests, target []byte
	size, inode, doubt, uploaded, partSize  sql.NullInt64
	gone                                    time.Time
	etag                                    packedETag
}

func (row *recordRow) fields() []any {
	return []any{&row.version, &row.size, &row.inode, &row.doubt, packedTime{&row.gone}, &row.key, &row.etag, &row.checksum, &row.uploaded, &row.partSize, &row.digests, &row.target}
}

func (row *recordRow) record(path entry.Path) (entry.Record, error) {
	version, err := unpackVersion(path, row.version)
	version.Size, version.Inode = row.size.Int64, uint64(row.inode.Int64)
	record := entry.Record{
		Entry: version, Key: entry.Key(path), DestETag: string(row.etag), Checksum: unpackChecksum(row.checksum),
		Parts: unpackDigests(row.digests), PartSize: row.partSize.Int64, Uploaded: time.Unix(row.uploaded.Int64, 0),
		Doubt: entry.Doubt(row.doubt.Int64), Gone: row.gone, Target: string(row.target),
	}
	if record.Checksum.Algorithm == entry.MD5 && len(record.Checksum.Sum) == 0 {
		record.Checksum.Sum, _ = hex.DecodeString(record.DestETag) // it was left out for being this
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

// Lookup returns nil if the path has no record.
func (r *Reader) Lookup(path entry.Path) (*entry.Record, error) {
	dir, name := split(path)
	return first(r, scanRecord, selectRecords+"WHERE d.path = ? AND f.name = ?", dir, name)
}

// Versions returns up to limit records of one directory, in name order, from the
// given name on. It is made for speed, and fills in only what Covers needs.
func (r *Reader) Versions(dir entry.Path, from string, limit int) ([]entry.Record, error) {
	return r.versions(dir, "name >= ? ORDER BY name LIMIT ? + 0", []byte(from), limit)
}

// VersionsOf is Versions for those of the given names that have records.
func (r *Reader) VersionsOf(dir entry.Path, names []string) (records []entry.Record, err error) {
	args := make([]any, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		args[i] = []byte(name)
	}
	for list, args := range inBulk("?", args) {
		some, err := r.versions(dir, "name IN ("+list+")", args...)
		if err != nil {
			return nil, err
		}
		records = append(records, some...)
	}
	return records, nil
}

// CountPresent counts the records in dir, or with deep below it too, whose paths are still in the source.
func (r *Reader) CountPresent(dir entry.Path, deep bool) (int64, error) {
	from, until := dirRange(dir, deep)
	return r.number("SELECT count(*) FROM dirs d JOIN files f ON f.dir = d.id WHERE d.path >= ? AND d.path < ? AND f.gone IS NULL", from, until)
}

func (r *Reader) versions(dir entry.Path, which string, args ...any) ([]entry.Record, error) {
	return collect(r, versionScanner(dir), selectVersions+which, append([]any{[]byte(dir)}, args...)...)
}

const selectVersions = `SELECT name, version, size, coalesce(inode, 0), coalesce(gone, 0) & ~3 | doubt FROM files
	WHERE dir = (SELECT id FROM dirs WHERE path = ?) AND `

func versionScanner(dir entry.Path) func(*sql.Rows) (entry.Record, error) {
	var name, version sql.RawBytes
	var size, inode, doubtAndGone int64
	return func(rows *sql.Rows) (record entry.Record, err error) {
		if err := rows.Scan(&name, &version, &size, &inode, &doubtAndGone); err != nil {
			return record, err
		}
		if record.Doubt = entry.Doubt(doubtAndGone & 3); doubtAndGone > 3 {
			record.Gone = time.Unix(0, doubtAndGone)
		}
		record.Entry, err = unpackVersion(dir+entry.Path(name), version)
		record.Size, record.Inode = size, uint64(inode)
		return record, err
	}
}

// Children returns up to limit records of one directory, in name order, from the given name on.
func (r *Reader) Children(dir entry.Path, from string, limit int) ([]entry.Record, error) {
	return collect(r, scanRecord, selectRecords+"WHERE d.path = ? AND f.name >= ? ORDER BY f.name LIMIT ? + 0", []byte(dir), []byte(from), limit)
}

// Subdirs returns up to limit of the directories directly in dir that hold any
// record, in order, after the given one.
func (r *Reader) Subdirs(dir, after entry.Path, limit int) ([]entry.Path, error) {
	return collect(r, scanPath, `SELECT path FROM dirs
		WHERE parent = (SELECT id FROM dirs WHERE path = ?) AND path > ? ORDER BY path LIMIT ? + 0`, []byte(dir), []byte(after), limit)
}

// HasDir reports whether any record lies in or below dir.
func (r *Reader) HasDir(dir entry.Path) (bool, error) {
	found, err := r.number("SELECT EXISTS (SELECT 1 FROM dirs WHERE path = ?)", []byte(dir))
	return found == 1, err
}

// HasFiles is HasDir for files and links that are still in the source.
func (r *Reader) HasFiles(dir entry.Path) (bool, error) {
	from, until := subtree(dir)
	found, err := r.number(`SELECT EXISTS (SELECT 1 FROM dirs d JOIN files f ON f.dir = d.id
		WHERE d.path >= ? AND d.path < ? AND f.name != x'' AND f.gone IS NULL)`, from, until)
	return found == 1, err
}

func scanPath(rows *sql.Rows) (path entry.Path, err error) {
	err = rows.Scan(&path)
	return path, err
}

// Walk visits, a page at a time, the records in dir, and with deep those below it too.
func (r *Reader) Walk(dir entry.Path, deep bool, visit func([]entry.Record) error) error {
	at, until := dirRange(dir, deep)
	for name := []byte{}; ; {
		// The rest of one directory and then the later ones, so that each is a seek.
		records, err := collect(r, scanRecord, selectRecords+"WHERE d.path = ? AND f.name >= ? ORDER BY f.name LIMIT ? + 0", at, name, page)
		if err == nil && len(records) == 0 {
			records, err = collect(r, scanRecord, selectRecords+"WHERE d.path > ? AND d.path < ? ORDER BY d.path, f.name LIMIT ? + 0", at, until, page)
		}
		if err != nil || len(records) == 0 {
			return err
		}
		at, name = split(records[len(records)-1].Path)
		name = append(name, 0)
		if err := visit(records); err != nil {
			return err
		}
	}
}

// ByInode returns the records of a file's other names, past and present.
func (r *Reader) ByInode(inode uint64, limit int) ([]entry.Record, error) {
	return collect(r, scanRecord, selectRecords+"WHERE f.inode = ? LIMIT ? + 0", int64(inode), limit)
}

// KeyHolder returns the record whose object has this key, or nil.
func (r *Reader) KeyHolder(key entry.Key) (*entry.Record, error) {
	dir, name := split(entry.Path(key))
	return first(r, scanRecord, selectRecords+"WHERE f.key = ? AND f.etag IS NOT NULL UNION ALL "+
		selectRecords+"WHERE d.path = ? AND f.name = ? AND f.key IS NULL AND f.etag IS NOT NULL", []byte(key), dir, name)
}

// Sample returns n records from all over the index, or all that there are, whose
// objects were stored by the given time. Zero is any time.
func (r *Reader) Sample(n int, storedBy time.Time) (sample []entry.Record, err error) {
	until := int64(math.MaxInt64)
	if !storedBy.IsZero() {
		until = storedBy.Unix()
	}
	picked := func(record entry.Record) bool {
		return slices.ContainsFunc(sample, func(other entry.Record) bool { return other.Path == record.Path })
	}
	dirs, err := r.number("SELECT max(id) FROM dirs")
	for err == nil && len(sample) < n && dirs >= 0 {
		start := rand.Int64N(dirs + 1)
		var near []entry.Record
		near, err = collect(r, scanRecord, selectRecords+"WHERE f.dir >= ? AND f.etag IS NOT NULL AND f.uploaded <= ? ORDER BY f.dir, f.name LIMIT 64", start, until)
		if near = slices.DeleteFunc(near, picked); len(near) > 0 {
			sample = append(sample, near[rand.IntN(len(near))])
		} else {
			dirs = start - 1
		}
	}
	return sample, err
}
