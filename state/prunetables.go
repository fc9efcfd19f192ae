package state

import (
	"database/sql"
	"errors"
	"time"

	"sync-agent/state/entry"
)

// PruneTables are scratch tables of a bucket's versions, and of all that its catalogs have ever said of each key.
type PruneTables struct{ versions, mentions *Reader }

// Mention is an entry of a catalog's segment.
type Mention struct {
	Change entry.Change
	// Segment is a number of the caller's, and Place is the entry's within that segment.
	Segment, Place int
}

func NewPruneTables() (*PruneTables, error) {
	versions, err := newScratch(`versions (key BLOB, id TEXT, size INTEGER, etag TEXT, modified INTEGER,
		is_current INTEGER, is_marker INTEGER, PRIMARY KEY (key, id))`)
	if err != nil {
		return nil, err
	}
	mentions, err := newScratch("mentions (key BLOB, segment INTEGER, place INTEGER, change BLOB, PRIMARY KEY (key, segment, place))")
	if err != nil {
		versions.Close()
		return nil, err
	}
	return &PruneTables{versions: versions, mentions: mentions}, nil
}

func (t *PruneTables) Close() error { return errors.Join(t.versions.Close(), t.mentions.Close()) }

// AddVersions leaves a version that is there already as it was.
func (t *PruneTables) AddVersions(versions []entry.ObjectVersion) error {
	var args []any
	for _, v := range versions {
		args = append(args, []byte(v.Key), v.VersionID, v.Size, v.ETag, v.Modified.Unix(), v.Current, v.DeleteMarker)
	}
	_, err := t.versions.insertInto("versions", "(?, ?, ?, ?, ?, ?, ?)", args)
	return err
}

// AddMentions takes the prefix that their keys are relative to. It leaves out what says nothing of which object is meant.
func (t *PruneTables) AddMentions(base entry.Key, mentions []Mention) error {
	var args []any
	for _, m := range mentions {
		m.Change.Xattrs = ""
		m.Change.Parts = nil
		args = append(args, []byte(base+m.Change.Key), m.Segment, m.Place, m.Change.Pack(nil))
	}
	_, err := t.mentions.insertInto("mentions", "(?, ?, ?, ?)", args)
	return err
}

// EachKey visits the keys that have versions, in order, a page at a time.
func (t *PruneTables) EachKey(visit func([]entry.Key) error) error {
	scan := func(rows *sql.Rows) (key entry.Key, err error) {
		err = rows.Scan(&key)
		return key, err
	}
	for after := entry.Key(""); ; {
		keys, err := collect(t.versions, scan, "SELECT DISTINCT key FROM versions WHERE key > ? ORDER BY key LIMIT ? + 0", []byte(after), page)
		if err != nil || len(keys) == 0 {
			return err
		}
		after = keys[len(keys)-1]
		if err := visit(keys); err != nil {
			return err
		}
	}
}

func (t *PruneTables) Versions(key entry.Key) ([]entry.ObjectVersion, error) {
	scan := func(rows *sql.Rows) (v entry.ObjectVersion, err error) {
		var modified int64
		err = rows.Scan(&v.Key, &v.VersionID, &v.Size, &v.ETag, &modified, &v.Current, &v.DeleteMarker)
		v.Modified = time.Unix(modified, 0)
		return v, err
	}
	return collect(t.versions, scan, "SELECT * FROM versions WHERE key = ? ORDER BY id", []byte(key))
}

// Mentions come by segment, and then by place.
func (t *PruneTables) Mentions(key entry.Key) ([]Mention, error) {
	return collect(t.mentions, scanMention, "SELECT segment, place, change FROM mentions WHERE key = ? ORDER BY segment, place", []byte(key))
}

func scanMention(rows *sql.Rows) (m Mention, err error) {
	var packed []byte
	if err := rows.Scan(&m.Segment, &m.Place, &packed); err != nil {
		return m, err
	}
	changes, err := entry.SplitChanges(packed)
	if err != nil {
		return m, err
	}
	m.Change, err = changes[0].Unpack()
	return m, err
}
