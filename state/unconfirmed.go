package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// EachHeldOverwrite visits the files that ConfirmOverwrites would release.
func (r *Reader) EachHeldOverwrite(visit func(entry.Path)) error {
	return r.eachPath("SELECT dir, name FROM queue WHERE (dir, name) > (?1, ?2) AND "+awaitsConfirmation+" ORDER BY dir, name", visit)
}

// EachUnconfirmedDeletion visits the files that ConfirmDeletions has in question.
func (r *Reader) EachUnconfirmedDeletion(visit func(entry.Path)) error {
	return r.eachPath(`SELECT d.path, f.name FROM dirs d CROSS JOIN files f ON f.dir = d.id, catalog
		WHERE d.path >= ?1 AND f.name > iif(d.path = ?1, ?2, x'') AND gone IS NOT NULL
		AND ((SELECT mirror FROM job) OR inherited IS NOT NULL OR mass_ended > 0 AND `+inMassDeparture+`) ORDER BY d.path, f.name`, visit)
}

// eachPath pages through a query for the folders and names, in order, that come after those in its two arguments.
func (r *Reader) eachPath(query string, visit func(entry.Path)) error {
	for last := entry.Root; ; {
		dir, name := split(last)
		paths, err := collect(r, scanSplitPath, query+" LIMIT ?3 + 0", dir, name, page)
		if len(paths) == 0 {
			return err
		}
		for _, last = range paths {
			visit(last)
		}
	}
}

// scanSplitPath reads a folder and a name.
func scanSplitPath(rows *sql.Rows) (entry.Path, error) {
	var dir, name entry.Path
	err := rows.Scan(&dir, &name)
	return dir + name, err
}
