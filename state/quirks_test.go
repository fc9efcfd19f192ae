package state

import (
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestQuirksLastForAMonthAndForOneRemote(t *testing.T) {
	db, err := Open(Options{Identity: storedIdentity, StateDir: t.TempDir()})
	succeed(t, err)
	t.Cleanup(func() { db.Close() })
	found := time.Unix(1_700_000_000, 0)
	saved := entry.Quirks{Region: "garage", LargestBody: 5 << 20}
	succeed(t, db.SaveQuirks("remote", saved, found))
	for _, test := range []struct {
		remote string
		days   int
		want   entry.Quirks
	}{{"remote", 29, saved}, {"remote", 31, entry.Quirks{}}, {"another", 0, entry.Quirks{}}} {
		got, err := db.Quirks(test.remote, found.AddDate(0, 0, test.days))
		if err != nil || got != test.want {
			t.Errorf("%+v: got %+v, %v", test, got, err)
		}
	}
}
