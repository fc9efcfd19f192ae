package state

import (
	"errors"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func storedAndGone(t *testing.T, db *DB, path entry.Path) {
	t.Helper()
	settled(t, db, Outcome{Task: noticed(t, db, path, 1), Effect: entry.Left, Record: sentRecord(path, 1)})
}

func TestAConfirmationCoversOnlyThePathsThatWaitedInAMirror(t *testing.T) {
	db, opts := openFresh(t)
	wantConfirmed := func(when string, want int64) {
		t.Helper()
		deletions, err := db.Deletions(time.Now())
		succeed(t, err)
		if deletions.Confirmed != want {
			t.Fatalf("%s, %d deletions are confirmed, want %d", when, deletions.Confirmed, want)
		}
	}
	confirm := func() {
		_, err := db.ConfirmDeletions()
		succeed(t, err)
	}
	runAs := func(mirror bool) {
		opts.Mirror = mirror
		succeed(t, db.register(opts))
	}
	storedAndGone(t, db, "a")
	storedAndGone(t, db, "b")

	confirm()
	runAs(true)
	wantConfirmed("after a confirmation under keep", 0)

	confirm()
	storedAndGone(t, db, "later")
	wantConfirmed("after one under mirror", 2)

	settled(t, db, Outcome{Task: noticed(t, db, "a", 1), Effect: entry.Returned})
	settled(t, db, Outcome{Task: noticed(t, db, "a", 1), Effect: entry.Left})
	wantConfirmed("after a path has come back and left again", 1)

	runAs(false)
	runAs(true)
	wantConfirmed("after a run under keep", 0)
}

func TestAFolderStaysUnlistedUntilWorkBegunAfterTheFailureHasEnded(t *testing.T) {
	db, _ := openFresh(t)
	wantUnlisted := func(when string, want bool) {
		t.Helper()
		path, err := db.Unlisted()
		succeed(t, err)
		if (path != nil) != want {
			t.Fatalf("%s, the unlisted path is %v", when, path)
		}
	}
	earlier := noticed(t, db, "d/", 0)
	succeed(t, db.Fail(ScanFailure{Path: "d/", Cause: errors.New("denied"), Unlisted: true}))
	settled(t, db, Outcome{Task: earlier})
	wantUnlisted("after older work", true)

	later := noticed(t, db, "d/", 0)
	wantUnlisted("after a notice", true)
	if !later.Failed() {
		t.Error("older work has cleared the failure")
	}

	settled(t, db, Outcome{Task: later})
	wantUnlisted("after newer work", false)
}
