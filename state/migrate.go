package state

import (
	"embed"
	"fmt"

	"sync-agent/state/entry"
)

// schema has the present format whole, and a numbered script that leads to each
// format from the one before. A released script is never edited.
//
//go:embed schema/*.sql
var schema embed.FS

const currentFormat = 3

// migrate makes a new state, or brings an old one to the present format.
func (db *DB) migrate() error {
	format, err := db.format()
	if err != nil {
		return err
	}
	if format == 0 {
		return db.runScript("schema/current.sql", currentFormat)
	}
	db.change, err = db.number("SELECT change FROM counts")
	if err != nil {
		return err
	}
	for next := format + 1; next <= currentFormat; next++ {
		if err := db.runScript(fmt.Sprintf("schema/%03d.sql", next), next); err != nil {
			return err
		}
	}
	return nil
}

// runScript is one transaction, so a kill leaves one format or the other.
func (db *DB) runScript(name string, format int) error {
	script, err := schema.ReadFile(name)
	if err != nil {
		return err
	}
	return db.write(func(t *tx) { t.exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, format)) })
}

// format is zero for a state that has no tables yet.
func (r *Reader) format() (int, error) {
	format, err := r.number("PRAGMA user_version")
	if err != nil {
		return 0, err
	}
	if format > currentFormat {
		cause := fmt.Sprintf("the state in %s has format %d, and this agent knows only up to %d", r.dir, format, currentFormat)
		return 0, entry.Refusal(cause, "upgrade the agent")
	}
	return int(format), nil
}
