package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// HeaderChange takes the last run's Rules. It returns nil if they gave objects the same headers as this
// run's do, and else a test for the files that get others now.
type HeaderChange func(lastRules string) (differs func(*entry.Entry) bool)

// recheckHeaders is committed with the new rules, so that no kill can lose their change.
func (t *tx) recheckHeaders(change HeaderChange) {
	if change == nil {
		return
	}
	var lastRules string
	t.row("SELECT rules FROM job", nil, &lastRules)
	differs := change(lastRules)
	if differs == nil {
		return
	}
	var dir, name []byte
	for t.err == nil {
		records := t.recordsAfter(dir, name)
		for i := range records {
			record := &records[i]
			if record.HasObject() && record.Recheck != entry.RecheckObject && differs(&record.Entry) {
				t.changeRecord(record.Path, "UPDATE files SET recheck = ?", int64(entry.RecheckHeaders))
			}
		}
		if len(records) < page {
			break
		}
		dir, name = split(records[len(records)-1].Path)
	}
	t.restartUploads(differs)
}

func (t *tx) recordsAfter(dir, name []byte) []entry.Record {
	return t.records(`WHERE d.path >= coalesce(?1, x'') AND (d.path, f.name) > (coalesce(?1, x''), coalesce(?2, x''))
		ORDER BY d.path, f.name LIMIT ?3`, dir, name, page)
}

// restartUploads is needed since an upload has its headers from its start. One that is of another version is aborted.
func (t *tx) restartUploads(differs func(*entry.Entry) bool) {
	for _, version := range queryIn(t, scanUploadVersion, "SELECT path, version FROM uploads") {
		if differs(&version) {
			version.ETag = "other headers"
			t.exec("UPDATE uploads SET version = ? WHERE path = ?", appendVersion(nil, &version), []byte(version.Path))
		}
	}
}

func scanUploadVersion(rows *sql.Rows) (entry.Entry, error) {
	var path entry.Path
	var packed []byte
	if err := rows.Scan(&path, &packed); err != nil {
		return entry.Entry{}, err
	}
	return unpackVersion(path, packed)
}
