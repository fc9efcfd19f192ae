package state

import (
	"testing"

	"sync-agent/state/entry"
)

func TestKeyHoldersFollowHowTheDestinationFoldsNames(t *testing.T) {
	db, _ := openFresh(t)
	store := func(path entry.Path) {
		settled(t, db, Outcome{Task: noticed(t, db, path, 1), Effect: entry.Stored, Record: sentRecord(path, 1)})
	}
	wantHolders := func(key entry.Key, want int) {
		t.Helper()
		holders, err := db.KeyHolders(key)
		succeed(t, err)
		if len(holders) != want {
			t.Errorf("with %+v, %q has %d holders, want %d", db.Folding(), key, len(holders), want)
		}
	}
	store("Docs/Caf\u00e9")
	wantHolders("Docs/Caf\u00e9", 1)
	wantHolders("docs/caf\u00e9", 0)

	succeed(t, db.SaveFolding(entry.Folding{Case: entry.Yes}))
	store("docs/caf\u00e9")
	wantHolders("DOCS/CAF\u00c9", 2)
	wantHolders("docs/cafe\u0301", 0)

	succeed(t, db.SaveFolding(entry.Folding{Case: entry.Yes, Unicode: entry.Yes}))
	wantHolders("DOCS/CAFE\u0301", 2)

	succeed(t, db.SaveFolding(entry.Folding{}))
	wantHolders("docs/caf\u00e9", 1)
}
