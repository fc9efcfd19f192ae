package busy

import (
	"database/sql"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/database"
)

// shareWithBusyFiles has three files waiting, and a fourth whose bytes have just moved into two of them.
func shareWithBusyFiles(t *testing.T) *rig.Job {
	j := startLongBusy(rig.NewDaemonJob(t, rig.Files{
		"logs/app.log": "1\n", "index/all": "old", "mail/inbox": "1\n", "mail/spool": "one more line\n",
	}))
	addLine(j, "logs/app.log")
	addLine(j, "mail/inbox")
	j.Source.Write(rig.Files{"index/all": "new"})
	awaitBusy(j, 3)
	return j
}

func removeSpool(j *rig.Job) {
	j.T.Helper()
	j.Source.Remove("mail/spool")
	j.AwaitStatus("the file is missed", func(s rig.Status) bool { return s.Orphans == 1 })
}

func TestADepartureTakesBusyFilesAlongButForALogElsewhere(t *testing.T) {
	t.Parallel()
	j := shareWithBusyFiles(t)
	removeSpool(j)
	j.AwaitObjects(j.Source.Files().Without("logs/app.log"))
	awaitBusy(j, 1)
	j.Daemon.Eventually("the catalog is written", func() bool { return strings.Contains(j.Run("status", "--json").Stdout, `"behind":false`) })
	j.Daemon.Kill()

	want := j.Source.Files()
	want["logs/app.log"] = "1\n"
	j.Restore("").WantFiles(0, want).Run.WantStderr("logs/app.log was busy")
}

func TestAStopAfterADepartureNamesTheBusyFilesThatItLeaves(t *testing.T) {
	t.Parallel()
	j := shareWithBusyFiles(t)
	j.Puts("mail/inbox").Optional().Hold()
	removeSpool(j)
	j.Daemon.Stop().WantExit(0)
	j.Restore("").Run.WantExit(3).WantStdout("mail/inbox")
}

func TestABusyDatabaseIsNotRestoredWithALogOfAnotherTime(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	db := database.Open(t, j.Source.Path("shop.db"))
	db.SetMaxOpenConns(1)
	run := func(statements string) {
		_, err := db.Exec(statements)
		j.Must(err)
	}
	run("CREATE TABLE orders (n); INSERT INTO orders VALUES (1)")
	startLongBusy(j)

	run("INSERT INTO orders VALUES (2); PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO orders VALUES (3)")
	awaitBusy(j, 2)                  // shop.db-shm is written through a map, which gives no event
	j.Source.Chmod("shop.db", 0o600) // so that its turn comes first
	j.AwaitObjects(j.Source.Files().Without("shop.db-shm"))
	wantOrders(t, j, 3)

	run("INSERT INTO orders VALUES (4)")
	j.Must(db.Close())
	j.AwaitSource()
	j.AwaitOrphans(2)
	j.Daemon.Stop().WantExit(0)
	wantOrders(t, j, 4)
}

func TestANewLogTakesItsBusyDatabaseAlong(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"shop.db": "first"})
	startLongBusy(j)
	j.Source.Write(rig.Files{"shop.db": "second"})
	awaitBusy(j, 1)

	j.Deliver(rig.Files{"shop.db-wal": "changes to the second"})
	j.AwaitSource()
	j.Daemon.Stop().WantExit(0)
	j.Restore("").WantFiles(0, j.Source.Files())
}

func wantOrders(t *testing.T, j *rig.Job, want int) {
	t.Helper()
	back := j.Restore("")
	back.Run.WantExit(0)
	var orders sql.NullInt64
	j.Must(database.Open(t, back.Tree.Path("shop.db")).QueryRow("SELECT count(*) FROM orders").Scan(&orders))
	rig.WantEqual(t, "the number of orders", int(orders.Int64), want)
}
