package verify

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const catalogFolder = rig.Prefix + ".sync-agent/catalog/"

type statuses = map[string]string

func wantRestoreOf(j *rig.Job) {
	j.T.Helper()
	restored := rig.Dir(j.T)
	rig.NewAgent(j.T, j.Bucket).Run("restore", j.Bucket.URL(rig.Prefix), restored).WantExit(0)
	rig.WantRestored(j.T, j.Source.Root, restored)
}

// catalogObjects are in order, newest first.
func catalogObjects(j *rig.Job) []string {
	return slices.DeleteFunc(j.Bucket.Keys(catalogFolder), func(key string) bool { return strings.HasSuffix(key, "/") })
}

func TestVerifyFindsAFileThatTheCatalogCallsDeleted(t *testing.T) {
	t.Parallel()
	for _, cure := range [][]string{{"sync", "--once"}, {"verify", "--repair"}} {
		j := rig.NewJob(t, rig.Files{"stays": "1", "returns": "2"})
		j.WantSync(rig.Counts{OK: 2})
		away := rig.NewTree(t, nil)
		rig.Exec(t, "mv", j.Source.Path("returns"), away.Root)
		j.WantSync(rig.Counts{Skip: 1})
		rig.Exec(t, "mv", away.Path("returns"), j.Source.Root)

		for _, level := range [][]string{nil, {"--deep"}} {
			wantVerify(t, rig.NewAgent(t, j.Proxy), 3, statuses{"returns": "different"}, j.Args(level...)...).
				WantStdout("calls it deleted", `"cure":"run agent sync"`)
		}
		j.Run(cure...).WantExit(0)
		wantVerify(t, j.Agent, 0, nil, j.Args("--deep")...)
		wantRestoreOf(j)
	}
}

func TestVerifyTellsKeptObjectsFromThoseThatARestoreBringsBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"db": "1", "db-wal": "2", "old": "3"})
	j.WantSync(rig.Counts{OK: 3})
	j.Source.Remove("old")
	j.WantSync(rig.Counts{Skip: 2})
	wantVerify(t, j.Agent, 0, statuses{"old": "extra"}, j.Args()...).WantStdout(`"restore":"leaves_out"`)

	j.Source.Remove("db-wal")
	both := statuses{"old": "extra", "db-wal": "extra"}
	wantVerify(t, j.Agent, 3, both, j.Args()...).
		WantStdout(`"restore":"brings_back"`, `"extra":2`, `"extra_restored":1`, `"catalog_faults":1`, "run agent sync")
	wantVerify(t, j.Agent, 0, both, j.Args("-D", "deletes=archive")...).WantStdout("deletes: archive")
	wantVerify(t, j.Agent, 0, both, j.Args("-D", "catalog=false")...)

	repair := wantVerify(t, j.Agent, 0, statuses{"old": "extra", "db-wal": "repaired"}, j.Args("--repair")...)
	if strings.Contains(repair.Stdout, "extra_restored") {
		t.Errorf("after the repair: %s", repair.Stdout)
	}
	wantRestoreOf(j)

	j.Bucket.Put(rig.Key("foreign"), "4")
	j.Bucket.Put(rig.Key("old"), "uploaded again")
	j.Run("verify").WantExit(0).WantStdout("[extra] foreign: a restore brings it back", "extra 3 (a restore brings back 2)")
}

func TestVerifyFindsAnEmptiedFolderWhoseRemovalTheCatalogLacks(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "d/kept": "2"})
	j.WantSync(rig.Counts{OK: 2})
	j.Source.Remove("d/kept")
	j.WantSync(rig.Counts{Skip: 1})
	j.Source.Remove("d")
	j.Run("verify").WantExit(3).WantStdout("[extra] d/: the catalog has not heard")
	wantVerify(t, j.Agent, 0, statuses{"d/": "repaired", "d/kept": "extra"}, j.Args("--repair")...)
	wantRestoreOf(j)
}

func TestRepairingAMirrorsCatalogDeletesNothing(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "goes": "2"}, "-D", "deletes=mirror")
	j.WantSync(rig.Counts{OK: 2})
	j.Source.Remove("goes")
	wantVerify(t, j.Agent, 3, statuses{"goes": "repaired"}, j.Args("--repair")...) // a mirror has no extra objects
	j.WantNoDeletes()
	wantRestoreOf(j)
	j.WantSync(rig.Counts{Skip: 1, Deleted: 1})
}

func TestVerifyFindsAndRepairsABadCatalog(t *testing.T) {
	t.Parallel()
	harms := map[string]func(*rig.Job){
		"damaged":          func(j *rig.Job) { j.Bucket.Put(catalogObjects(j)[0], "not a catalog") },
		"without its head": func(j *rig.Job) { j.Bucket.Delete(catalogObjects(j)[0]) },
		"gone": func(j *rig.Job) {
			for _, key := range catalogObjects(j) {
				j.Bucket.Delete(key)
			}
		},
	}
	cures := map[string][]string{"repair": {"verify", "--repair"}, "audit": {"sync", "--once", "-D", "auditInterval=1ms"}}
	for name, harm := range harms {
		for cureName, cure := range cures {
			t.Run(name+", "+cureName, func(t *testing.T) {
				t.Parallel()
				j := rig.NewJob(t, rig.Files{"stays": "1", "goes": "2"})
				j.WantSync(rig.Counts{OK: 2})
				j.Source.Remove("goes")
				j.WantSync(rig.Counts{Skip: 1})
				harm(j)
				j.Run("verify").WantExit(3).WantStdout("[bad_catalog] "+catalogFolder, "auditInterval=1ms", "NOT verified")
				j.Run(cure...).WantExit(0)
				j.WantRequests(0, s3op.PutObject)
				wantVerify(t, j.Agent, 0, statuses{"goes": "extra"}, j.Args()...)
				wantRestoreOf(j)
			})
		}
	}
}

func TestVerifyDeepCountsWhatOnlyTheCatalogHolds(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"adopted": "1", "labelled": "2", "private/f": "3", "plain/f": "4"})
	label := func(seed uint64) {
		rig.Exec(t, "setfattr", "-n", "user.label", "-v", "0x"+hex.EncodeToString([]byte(rig.Random(seed, 3000))), j.Source.Path("labelled"))
	}
	label(1)
	j.Source.Chmod("adopted", 0o750)
	j.Source.Chmod("private", 0o700)
	j.Bucket.Put(rig.Key("adopted"), "1")
	j.WantSync(rig.Counts{OK: 3, Skip: 1})
	// As on a server that keeps no metadata for markers.
	j.Proxy.On(s3op.HeadObject).Key(rig.Key("private/")).Do(rig.RewriteReply(func(r *rig.Reply) { r.Header.Del("X-Amz-Meta-Mode") }))
	wantVerify(t, j.Agent, 0, nil, j.Args("--deep")...)

	label(2)
	j.Source.Chmod("adopted", 0o700)
	j.Source.Chmod("private", 0o750)
	wantVerify(t, j.Agent, 3, statuses{"adopted": "different", "labelled": "different", "private/": "different"}, j.Args("--deep")...)
	wantVerify(t, j.Agent, 0, statuses{"adopted": "repaired", "labelled": "repaired", "private/": "repaired"}, j.Args("--deep", "--repair")...)
	wantRestoreOf(j)
}

func TestVerifyOfARestoreMissesNoDeletedFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "goes": "2", "folder/goes": "3"})
	j.WantSync(rig.Counts{OK: 3})
	j.Source.Remove("goes")
	j.Source.Remove("folder")
	j.WantSync(rig.Counts{Skip: 1})
	restored := rig.NewTree(t, nil)
	ends := []string{j.Bucket.URL(rig.Prefix), restored.Root}
	agent := rig.NewAgent(t, j.Bucket)
	wantVerify(t, agent, 3, statuses{"stays": "missing"}, ends...)
	agent.Sync(ends...).WantExit(0)
	wantVerify(t, agent, 0, nil, append(ends, "--deep")...).WantStdout(`"found":1,`)
}
