package snapshot

import (
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// writeForEver keeps SQLite moving money between accounts, with a checkpoint every few commits.
func writeForEver(t *testing.T, database string) {
	t.Helper()
	rig.Exec(t, "sqlite3", database, `PRAGMA journal_mode = WAL;
		CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance, padding);
		CREATE TABLE moves (n);
		INSERT INTO accounts SELECT value, 0, randomblob(2000) FROM generate_series(0, 499);
		INSERT INTO moves VALUES (0)`)
	writer := exec.Command("sqlite3", "-cmd", ".timeout 60000", "-cmd", "PRAGMA wal_autocheckpoint = 50", database)
	input, err := writer.StdinPipe()
	rig.Must(t, err)
	rig.Must(t, writer.Start())
	t.Cleanup(func() {
		_ = writer.Process.Kill()
		_ = writer.Wait()
	})
	const move = `BEGIN IMMEDIATE; UPDATE moves SET n = n + 1;
		UPDATE accounts SET balance = balance - 1 WHERE id = (SELECT n * 7 % 500 FROM moves);
		UPDATE accounts SET balance = balance + 1 WHERE id = (SELECT n * 13 % 499 FROM moves); COMMIT;` + "\n"
	go func() {
		for {
			if _, err := input.Write([]byte(move)); err != nil {
				return
			}
		}
	}()
}

func query(t *testing.T, database, sql string) string {
	t.Helper()
	return strings.TrimSpace(rig.Exec(t, "sqlite3", "-cmd", ".timeout 60000", database, sql))
}

func movesIn(t *testing.T, database string) int {
	t.Helper()
	moves, err := strconv.Atoi(query(t, database, "SELECT n FROM moves"))
	rig.Must(t, err)
	return moves
}

func TestADatabaseThatIsBeingWrittenRestoresWhole(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil).takeSnapshots()
	live := s.Source.Path("bank.db")
	writeForEver(t, live)
	var restoredMoves int
	for range 3 {
		var committed int
		rig.Eventually(t, "more has been written", func() bool {
			committed = movesIn(t, live)
			return committed > restoredMoves+20
		})
		s.WantSync(rig.Counts{OK: 3})
		restored := s.Restore("")
		restored.Run.WantExit(0)
		database := restored.Tree.Path("bank.db")
		rig.WantEqual(t, "the check", query(t, database, "PRAGMA integrity_check"), "ok")
		rig.WantEqual(t, "the total", query(t, database, "SELECT sum(balance) FROM accounts"), "0")
		restoredMoves = movesIn(t, database)
		rig.WantEqual(t, "whether all that was committed is there", restoredMoves >= committed, true)
	}
}

func TestARestoreAfterAPassWasCutShortNamesTheLastWholeSnapshot(t *testing.T) {
	t.Parallel()
	first := rig.Files{"db": "first", "log": "first"}
	s := newSceneOn(t, rig.NewVersionedBucket(t), first).takeSnapshots()
	s.WantSync(rig.Counts{OK: 2})
	s.Source.Write(rig.Files{"db": "second", "log": "second", "new": "second"})
	mixed := rig.Files{"db": "second", "log": "first", "new": "second"}
	hold := s.Puts("log").Hold()
	run := s.StartSync()
	s.Bucket.AwaitFiles(rig.Prefix, mixed)
	run.KillAt(hold, 1)

	restored := s.Restore("").WantFiles(3, mixed).Run
	rig.WantEqual(t, "the files that are named", restored.Summary().Pending, 2)
	wantSaid(t, restored, "more than one snapshot")
	moment := regexp.MustCompile(`--at (\d\S+);`).FindStringSubmatch(restored.Stdout)[1]
	s.Restore("", "--at", moment).WantFiles(0, first)
	s.Restore("", "--at", "now").WantFiles(0, mixed)

	s.Sync().WantExit(0)
	s.WantRestorable()
	s.Bucket.Put(rig.Key("of another tool"), "text")
	s.Restore("").Run.WantExit(0)
}

func TestARestoreNamesWhatAPassCouldNotStore(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"db": "first", "log": "first"}).takeSnapshots()
	s.WantSync(rig.Counts{OK: 2})
	s.Source.Write(rig.Files{"db": "second", "log": "second"})
	refusal := s.Puts("log").Do(rig.Fail(http.StatusBadRequest, "InvalidArgument"))
	s.WantSync(rig.Counts{OK: 1, Fail: 1})
	wantSaid(t, s.Restore("").WantFiles(3, rig.Files{"db": "second", "log": "first"}).Run, "could not store it")

	refusal.Remove()
	s.WantSync(rig.Counts{OK: 1, Skip: 1})
	s.WantRestorable()
}

func TestARestoreNamesWhatWasTooYoungForItsSnapshot(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"db": "old", "log": "young"}).takeSnapshots()
	s.Source.SetModTime("db", time.Now().Add(-2*time.Hour))
	s.Sync("-D", "ignoreModifiedTimeLessThanSeconds=3600").WantCounts(rig.Counts{OK: 1, ConditionNotMatch: 1})
	wantSaid(t, s.Restore("").WantFiles(3, rig.Files{"db": "old"}).Run, "could not store it")
}
