package state

import (
	"database/sql"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

// Summary stands for a set of versions in one directory, whatever their order. A rescan
// whose listing has the summary of the directory's records need not read them.
type Summary xxh3.Uint128

// Add must not be given a path twice.
func (s *Summary) Add(e *entry.Entry) {
	_, name := e.Path.Split()
	version := e.Version()
	packed := append(binary.AppendUvarint(make([]byte, 0, 256), uint64(len(name))), name...)
	sum := xxh3.Hash128(appendVersion(packed, &version))
	s.Hi += sum.Hi
	s.Lo += sum.Lo
}

func (s Summary) column() []byte {
	packed := xxh3.Uint128(s).Bytes()
	return packed[:]
}

// Matches reports whether dir's records that are not gone cover just the summarized
// versions, and if so, whether it has subdirectories. It may say no though they do.
func (r *Reader) Matches(dir entry.Path, listed Summary) (matches, subdirs bool, err error) {
	found, err := r.number(`SELECT (SELECT 1 + EXISTS (SELECT 1 FROM dirs WHERE parent = d.id)
		FROM dirs d WHERE path = ? AND summary = ?)`, []byte(dir), listed.column())
	return found > 0, found == 2, err
}

// summarize leaves a directory without a summary if it is listed in pieces, if one of its records needs
// a recheck, or if more of its paths are queued and so would soon change it again.
func (t *tx) summarize(dir entry.Path) {
	var column []byte
	_, worthwhile := t.number(`SELECT 1 FROM dirs d WHERE path = ? AND NOT EXISTS (SELECT 1 FROM queue WHERE dir = d.path)
		AND NOT EXISTS (SELECT 1 FROM files WHERE dir = d.id LIMIT 1 OFFSET ? + 0)`, []byte(dir), entry.WholeNames)
	if worthwhile {
		column = t.summaryOf(dir)
	}
	t.exec("UPDATE dirs SET summary = ?2 WHERE path = ?1 AND summary IS NOT ?2", []byte(dir), column)
}

func (t *tx) summaryOf(dir entry.Path) []byte {
	var rows *sql.Rows
	rows, t.err = t.db.conn.QueryContext(background, selectVersions+"gone IS NULL", []byte(dir))
	if t.err != nil {
		return nil
	}
	var summary Summary
	var needsRecheck bool
	scan := versionScanner(dir)
	_, t.err = scanAll(rows, func(rows *sql.Rows) (struct{}, error) {
		record, err := scan(rows)
		summary.Add(&record.Entry)
		needsRecheck = needsRecheck || record.Recheck != entry.NoRecheck
		return struct{}{}, err
	})
	if needsRecheck {
		return nil
	}
	return summary.column()
}
