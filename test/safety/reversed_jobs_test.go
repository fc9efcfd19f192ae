package safety

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// forEachReversal gives the test a job that has stored its tree, and a run with the job's arguments swapped.
// All that the tests change is in the folder "sub".
func forEachReversal(t *testing.T, test func(t *testing.T, j *rig.Job, reverse func(flags ...string) rig.Result)) {
	for kind, newJob := range jobsByDestination {
		for scope, folder := range map[string]string{"all": "", "a subfolder": "/sub"} {
			t.Run(scope+" of a "+kind, func(t *testing.T) {
				t.Parallel()
				j := newJob(t, rig.Files{
					"sub/edited": "stored", "sub/missing": "1", "sub/private": "2", "sub/touched": "3",
					"sub/marked/f": "4", "sub/plain/f": "5",
				})
				j.Source.Chmod("sub/marked", 0o775)
				j.WantSync(rig.Counts{OK: 6})
				test(t, j, func(flags ...string) rig.Result {
					t.Helper()
					from := strings.TrimSuffix(j.Ends[1], "/") + folder
					return j.Agent.Sync(append(flags, from, j.Source.Root+folder)...)
				})
			})
		}
	}
}

// editWithAnOldTime stands for cp -p, unzip or a checkout.
func editWithAnOldTime(j *rig.Job, name string) {
	j.T.Helper()
	j.Source.Write(rig.Files{name: "the only copy of this edit"})
	j.Source.SetModTime(name, rig.LongAgo)
}

// attributes gives the mode of each path, and the mtime of each file.
func attributes(t *testing.T, tree *rig.Tree, names ...string) rig.Files {
	t.Helper()
	described := rig.Files{}
	for _, name := range names {
		info, err := os.Lstat(tree.Path(name))
		rig.Must(t, err)
		described[name] = info.Mode().String()
		if !info.IsDir() {
			described[name] += fmt.Sprint(" ", info.ModTime().UnixNano())
		}
	}
	return described
}

func wantAttributes(t *testing.T, tree *rig.Tree, want rig.Files) {
	t.Helper()
	if diff := want.Diff(attributes(t, tree, slices.Collect(maps.Keys(want))...)); diff != "" {
		t.Fatalf("attributes have changed:\n%s", diff)
	}
}

func TestAReversedJobAddsMissingFilesAndRevertsNoEdit(t *testing.T) {
	t.Parallel()
	forEachReversal(t, func(t *testing.T, j *rig.Job, reverse func(...string) rig.Result) {
		editWithAnOldTime(j, "sub/edited")
		want := j.Source.Files()
		j.Source.Remove("sub/missing")

		for _, counts := range []rig.Counts{{OK: 1, Skip: 4, Fail: 1}, {Skip: 5, Fail: 1}} {
			result := reverse()
			j.Source.WantFiles(want)
			failed := onlyFailure(t, result.WantCounts(counts)).Path // It is relative to the folder that was named.
			rig.WantEqual(t, "the name that failed", path.Base(failed), "edited")
			result.WantFailure(failed, "conflict")
		}

		j.Source.Write(rig.Files{"sub/touched": "the job itself goes on"})
		j.Sync().WantExit(0)
		destinationOf(j).WantFiles(j.Source.Files())
	})
}

func TestAReversedJobChangesNoAttributes(t *testing.T) {
	t.Parallel()
	forEachReversal(t, func(t *testing.T, j *rig.Job, reverse func(...string) rig.Result) {
		j.Source.Chmod("sub/private", 0o600)
		j.Source.SetModTime("sub/touched", time.Now().Add(time.Minute))
		for _, folder := range []string{".", "sub", "sub/marked", "sub/plain"} {
			j.Source.Chmod(folder, 0o700)
		}
		want := attributes(t, j.Source, "sub/private", "sub/touched", ".", "sub", "sub/marked", "sub/plain")

		result := reverse()
		wantAttributes(t, j.Source, want)
		result.WantExit(0).WantCounts(rig.Counts{Skip: 6})
	})
}

func TestAReversedJobReplacesNoLink(t *testing.T) {
	t.Parallel()
	forEachReversal(t, func(t *testing.T, j *rig.Job, reverse func(...string) rig.Result) {
		j.Source.Write(rig.Files{"sub/edited.rclonelink": "elsewhere"})
		rig.Exec(t, "touch", "--no-dereference", "--date=2001-02-03", j.Source.Path("sub/edited"))
		want := j.Source.Files()
		result := reverse()
		j.Source.WantFiles(want)
		onlyFailure(t, result)
	})
}

func TestAReversedMirrorDeletesNothing(t *testing.T) {
	t.Parallel()
	forEachReversal(t, func(t *testing.T, j *rig.Job, reverse func(...string) rig.Result) {
		want := j.Source.Files()
		reverse(mirror).WantExit(0)
		if j.Bucket == nil {
			rig.TreeAt(t, j.Ends[1]).Remove("sub/private")
		} else {
			j.Bucket.Delete("p/sub/private")
		}
		reverse(mirror)
		j.Source.WantFiles(want)
	})
}

func TestAReversedJobRollsBackOnlyWhenTold(t *testing.T) {
	t.Parallel()
	forEachReversal(t, func(t *testing.T, j *rig.Job, reverse func(...string) rig.Result) {
		stored := j.Source.Files()
		storedAttributes := attributes(t, j.Source, "sub/edited", "sub/private")
		editWithAnOldTime(j, "sub/edited")
		j.Source.Chmod("sub/private", 0o600)
		reverse().WantExit(3)

		reverse(sourceWins).WantExit(0)
		j.Source.WantFiles(stored)
		wantAttributes(t, j.Source, storedAttributes)
	})
}

// Here the restore is the known job, and the upload is its reverse.
func TestARestoredServerCarriesOnTheJob(t *testing.T) {
	t.Parallel()
	old := rig.NewJob(t, rig.Files{"edited": "1", "removed": "2", "stays": "3"})
	old.WantSync(rig.Counts{OK: 3})
	successor := onAnotherServer(old, nil, mirror, "--set=jobId="+jobID(old))
	successor.Agent.Sync(old.Ends[1], successor.Source.Root).WantExit(0).WantCounts(rig.Counts{OK: 3})

	successor.Source.Write(rig.Files{"edited": "before the first run"})
	successor.WantSync(rig.Counts{OK: 1, Skip: 2})
	successor.Source.Write(rig.Files{"edited": "after it", "new": "4"})
	successor.Source.Remove("removed")
	successor.WantSync(rig.Counts{OK: 2, Skip: 1, Deleted: 1})
	destinationOf(successor).WantFiles(successor.Source.Files())
}

// The service has a jobId and a state of its own, and someone types the command by hand.
func TestAReverseIsKnownByTheObjectsAlone(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"sub/edited": "stored", "sub/private": "2"}, "--set=jobId=files")
	j.WantSync(rig.Counts{OK: 2})
	editWithAnOldTime(j, "sub/edited")
	j.Source.Chmod("sub/private", 0o600)
	want := j.Source.Files()

	underAnotherName := rig.NewAgent(t, j.Bucket)
	wantConflict(t, underAnotherName.Sync(j.Bucket.URL("p/sub"), j.Source.Path("sub")), "edited")
	j.Source.WantFiles(want)
	rig.WantMode(t, j.Source.Path("sub/private"), 0o600)
}

func TestASwappedRunThatStoredNothingBlocksNoJob(t *testing.T) {
	t.Parallel()
	j := newDirectoryJob(t, nil)
	j.Agent.Sync(j.Ends[1], j.Ends[0]).WantExit(0)
	j.Source.Write(rig.Files{"f": "first"})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"f": "second"})
	j.WantSync(rig.Counts{OK: 1})
}

func TestASwappedRunBlocksNoOlderDownload(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	put := func(body, modified string) {
		bucket.PutWithMetadata("p/f", body, map[string]string{"mtime": modified})
		agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
		target.WantFiles(rig.Files{"f": body})
	}
	put("first", "1000")
	agent.Sync(target.Root, bucket.URL("p")).WantExit(0)
	put("second", "2000")
}

func TestAReplacedDiskGetsItsTreeBackWholeAndIsThenProtected(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"sub/f": "1", "sub/deep/g": "2"})
	j.Source.Chmod(".", 0o750)
	for _, folder := range []string{".", "sub", "sub/deep"} {
		j.Source.SetModTime(folder, rig.LongAgo)
	}
	j.WantSync(rig.Counts{OK: 2})
	original := rig.Dir(t)
	rig.Exec(t, "cp", "-a", j.Source.Root+"/.", original)
	j.Source.Remove("sub")
	j.Source.Chmod(".", 0o755)

	restore := []string{"restore", j.Ends[1], j.Source.Root}
	hold := j.Proxy.On(s3op.GetObject).Key("p/sub/deep/g").Hold()
	killed := j.Agent.Start(restore...)
	killed.Eventually("a file is back", func() bool { return j.Source.Has("sub/f") })
	killed.KillAt(hold, 1)
	j.Agent.Run(restore...).WantExit(0)
	rig.WantIdentical(t, original, j.Source.Root)

	j.Source.Chmod("sub/f", 0o600)
	j.Agent.Run(restore...).WantExit(0)
	rig.WantMode(t, j.Source.Path("sub/f"), 0o600)
}
