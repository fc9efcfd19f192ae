package catalog

import (
	"crypto/md5"
	"database/sql"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/database"
	"sync-agent/test/rig/s3op"
)

func insertRows(t *testing.T, db *sql.DB, rows int) {
	t.Helper()
	_, err := db.Exec(`CREATE TABLE IF NOT EXISTS orders (n);
		WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
		INSERT INTO orders SELECT n FROM numbers`, rows)
	rig.Must(t, err)
}

func TestADeletedWriteAheadLogDoesNotRollADatabaseBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	db := database.Open(t, j.Source.Path("shop.db"))
	insertRows(t, db, 100)
	store(j)
	j.Bucket.Head(rig.Key("shop.db-wal"))
	insertRows(t, db, 900)
	j.Must(db.Close())
	store(j)

	var rows int
	j.Must(database.Open(t, j.WantRestorable().Tree.Path("shop.db")).QueryRow("SELECT count(*) FROM orders").Scan(&rows))
	rig.WantEqual(t, "the number of rows", rows, 1000)
}

func git(t *testing.T, tree *rig.Tree, args ...string) string {
	t.Helper()
	settings := []string{"-C", tree.Root, "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "gc.autoDetach=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return rig.Output(t, cmd)
}

func TestADeletedRefDoesNotRollABranchBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	commit := func(text string) {
		j.Source.Write(rig.Files{"notes": text})
		git(t, j.Source, "add", "notes")
		git(t, j.Source, "commit", "-m", text)
	}
	git(t, j.Source, "init", "--template=")
	commit("first")
	store(j)
	commit("second")
	git(t, j.Source, "gc")
	store(j)

	back := j.WantRestorable().Tree
	rig.WantEqual(t, "the history", git(t, back, "log", "--format=%s"), "second\nfirst\n")
	git(t, back, "fsck", "--strict")
}

func TestADeletedFileIsNoMoreOpenThanWhenItLeft(t *testing.T) {
	t.Parallel()
	for name, storesBetween := range map[string]bool{"in one run": false, "in two runs": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"hr/salaries": "secret", "hr/deep/reviews": "secret too", "hr/menu": "soup", "vault/": ""})
			j.Source.Chmod("hr", 0o700)
			j.Source.Chmod("vault", 0o700)
			store(j)
			j.Source.Rename("hr/salaries", "vault/salaries")
			j.Source.Remove("hr/deep/reviews")
			if storesBetween {
				store(j)
			}
			j.Source.Chmod("hr", 0o755)
			store(j)
			j.WantRestorable()

			for range 2 {
				back := j.Restore("", "--deleted")
				back.Run.WantExit(0)
				rig.WantMode(t, back.Tree.Path("hr/menu"), 0o644)
				rig.WantMode(t, back.Tree.Path("hr/salaries"), 0o600)
				rig.WantMode(t, back.Tree.Path("hr/deep/reviews"), 0o600)
				j.LoseState()
				store(j)
			}
		})
	}
}

func TestAdoptedObjectsComeBackWithTheirFilesAttributes(t *testing.T) {
	t.Parallel()
	files := rig.Files{"bin/run": "#!/bin/sh", "docs/plan": "plan", "docs/deleted": "old"}
	j := rig.NewJob(t, files)
	j.Source.Chmod("bin/run", 0o755)
	j.Source.Chmod("docs", 0o750)
	// Without --metadata, rclone stores a file's time and at most its MD5, and no folders.
	for name, body := range files {
		j.Source.SetModTime(name, rig.LongAgo)
		sum := md5.Sum([]byte(body))
		metadata := map[string]string{"mtime": fmt.Sprint(rig.LongAgo.Unix()), "md5chksum": base64.StdEncoding.EncodeToString(sum[:])}
		j.Bucket.PutWithMetadata(rig.Key(name), body, metadata)
	}
	j.WantSync(rig.Counts{Skip: 3})
	j.WantRestorable()

	j.Source.Remove("docs/deleted")
	store(j)
	wantLeftOut(j.WantRestorable(), 1)
}

func TestFoldersComeBackFromAServerThatDropsTheirMetadata(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"shared/file": "1", "empty/": ""})
	j.Source.Chmod("shared", 0o775|os.ModeSetgid)
	j.Source.Chmod("empty", 0o711)
	isMarker := func(r rig.Request) bool { return strings.HasSuffix(r.Key, "/") }
	j.Proxy.On(s3op.PutObject).Where(isMarker).Do(rig.IgnoreHeaders(
		"X-Amz-Meta-Mode", "X-Amz-Meta-Uid", "X-Amz-Meta-Gid", "X-Amz-Meta-Sync-Writer", "X-Amz-Meta-Sync-Home"))
	store(j)
	rig.WantEqual(t, "the marker's mode", j.Metadata("empty/")["mode"], "")
	j.WantRestorable()
}
