package past

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

type changes struct {
	Add, Replace, Adjust, Remove int
	SetAside                     int `json:"set_aside"`
	Fail                         int
}

func exactArgs(j *rig.Job, name string, moment rig.Moment, flags ...string) []string {
	into := j.Source.Path(name[:strings.LastIndexByte(name, '/')+1])
	return append([]string{"restore", "--exact", "--json", "--at", moment.At(), j.Bucket.URL(rig.Key(name)), into}, flags...)
}

// putBack runs on the job's own machine, with its state directory.
func putBack(j *rig.Job, moment rig.Moment) rig.Result {
	j.T.Helper()
	return j.Agent.Run(exactArgs(j, "", moment, "--yes")...)
}

// wantChanges is for a run that has done what it showed.
func wantChanges(t *testing.T, run rig.Result, want changes) {
	t.Helper()
	if got := rig.Lines[changes](run, "changes"); !slices.Equal(got, []changes{want, want}) {
		t.Fatalf("the changes shown and made are %+v, want %+v", got, want)
	}
}

func wantAsItWas(j *rig.Job, moment rig.Moment) {
	j.T.Helper()
	rig.WantSameTree(j.T, moment.Tree.Root, j.Source.Root, "--exclude", rig.ReservedFolder)
}

// setAside has what all runs have moved to the folder in dir, by its former path.
func setAside(t *testing.T, dir string) rig.Files {
	t.Helper()
	runs, err := filepath.Glob(filepath.Join(dir, rig.ReservedFolder, "kept", "*"))
	rig.Must(t, err)
	files := rig.Files{}
	for _, run := range runs {
		for name, content := range rig.TreeAt(t, run).Files() {
			files[name] = content
		}
	}
	return files
}

func wantSetAside(t *testing.T, dir string, want rig.Files) {
	t.Helper()
	rig.WantEqual(t, "how the files set aside differ", want.Diff(setAside(t, dir)), "")
}

func stat(t testing.TB, path string) syscall.Stat_t {
	t.Helper()
	var found syscall.Stat_t
	rig.Must(t, syscall.Lstat(path, &found))
	return found
}

func newShare(t *testing.T, bucket *rig.Bucket) (*rig.Job, rig.Moment) {
	t.Helper()
	j := rig.NewJobOn(t, bucket, rig.Files{
		"untouched": "1", "docs/encrypted": "good", "docs/renamed": "also good", "docs/mode": "2", "docs/empty/": "",
		"link" + rig.LinkSuffix: "untouched", "caf\xe9": "3",
	})
	return j, j.StoreMoment()
}

func damage(j *rig.Job) {
	before := stat(j.T, j.Source.Path("docs/encrypted"))
	j.Source.Write(rig.Files{"docs/encrypted": "evil", "later/deep/note": "pay", "later/link" + rig.LinkSuffix: "x", "caf\xe9": "4"})
	j.Must(syscall.UtimesNano(j.Source.Path("docs/encrypted"), []syscall.Timespec{before.Atim, before.Mtim}))
	j.Source.Rename("docs/renamed", "docs/renamed.locked")
	j.Source.Chmod("docs/mode", 0o777)
}

func TestExactPutsAShareBackAndTouchesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	j, before := newShare(t, rig.NewVersionedBucket(t))
	untouched := stat(t, j.Source.Path("untouched"))
	damage(j)
	j.StoreMoment()
	j.Source.Write(rig.Files{"docs/never stored": "only here"})

	wantChanges(t, putBack(j, before).WantExit(0), changes{Add: 1, Replace: 2, Adjust: 1, Remove: 6, SetAside: 1})
	wantAsItWas(j, before)
	wantSetAside(t, j.Source.Root, rig.Files{"docs/never stored": "only here"})
	rig.WantEqual(t, "the ctime of a file that was right", stat(t, j.Source.Path("untouched")).Ctim, untouched.Ctim)
	rig.WantMode(t, j.Source.Path(rig.ReservedFolder), 0o700)
	wantChanges(t, putBack(j, before).WantExit(0), changes{})
}

func TestExactDestroysNothingThatAnUnversionedBucketCouldLose(t *testing.T) {
	t.Parallel()
	j, before := newShare(t, rig.NewBucket(t))
	j.Source.Write(rig.Files{"later": "stored"})
	j.StoreMoment()
	j.Source.Write(rig.Files{"docs/encrypted": "evil"})
	wantChanges(t, putBack(j, before).WantExit(0), changes{Replace: 1, Remove: 1, SetAside: 2})
	wantAsItWas(j, before)
	wantSetAside(t, j.Source.Root, rig.Files{"later": "stored", "docs/encrypted": "evil"})
}

func TestExactSetsAsideAFileWhoseStoredVersionIsGoneOrOlder(t *testing.T) {
	t.Parallel()
	j, before := newShare(t, rig.NewVersionedBucket(t))
	j.Source.Write(rig.Files{"expired": "1", "edited": "stored"})
	j.StoreMoment()
	j.Bucket.Expire(rig.Key("expired"), j.Bucket.Versions(rig.Key("expired"))[0])
	j.Source.Write(rig.Files{"edited": "latest"})
	putBack(j, before).WantExit(0)
	wantSetAside(t, j.Source.Root, rig.Files{"expired": "1", "edited": "latest"})
}

func TestExactUndoesChangesOfTypeAndOfHardLinks(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"file": "1", "folder/f": "2", "link" + rig.LinkSuffix: "file", "plain": "3", "one": "4", "pair": "5"})
	j.Must(os.Link(j.Source.Path("one"), j.Source.Path("other")))
	j.Must(os.Link(j.Source.Path("pair"), j.Source.Path("twin")))
	before := j.StoreMoment()
	for _, name := range []string{"file", "folder", "link", "plain", "other"} {
		j.Source.Remove(name)
	}
	j.Source.Write(rig.Files{"file/f": "a", "folder": "b", "link": "c", "plain" + rig.LinkSuffix: "d", "other": "e"})
	j.Must(rig.Append(j.Source.Path("pair"), "f"))
	putBack(j, before).WantExit(0)
	wantAsItWas(j, before)
	wantSetAside(t, j.Source.Root, rig.Files{
		"file/f": "a", "folder": "b", "link": "c", "plain" + rig.LinkSuffix: "d", "other": "e", "pair": "5f", "twin": "5f",
	})
}

func TestExactTouchesNothingExcluded(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "1", "live.db": "stale", "old/f": "2"}, "--exclude=*.tmp", "--set=symlinks=skip", "--set=ignoreEmptyFiles=true")
	before := j.StoreMoment()
	j.StoreMoment("--exclude=*.db")
	spared := rig.Files{
		"live.db": "current", "a.tmp": "3", "later/b.tmp": "4", "empty": "", "link" + rig.LinkSuffix: "f", "mine.bak": "5", "disk/f": "6",
	}
	j.Must(os.Mkdir(j.Source.Path("disk"), 0o755))
	rig.Tmpfs(t, j.Source.Path("disk"), rig.MiB)
	j.Source.Write(spared)
	j.Source.Write(rig.Files{"later/f": "goes"})
	wantChanges(t, j.Agent.Run(exactArgs(j, "", before, "--yes", "--exclude=*.bak")...).WantExit(0), changes{Remove: 1, SetAside: 1})
	wantSetAside(t, j.Source.Root, rig.Files{"later/f": "goes"})
	j.Source.Remove(rig.ReservedFolder)
	spared["f"] = "1"
	spared["old/f"] = "2"
	j.Source.WantFiles(spared)
}

func TestExactSetsAFileAsideOnItsOwnFileSystem(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"disk/": ""})
	rig.Tmpfs(t, j.Source.Path("disk"), rig.MiB)
	j.Source.Write(rig.Files{"disk/f": "good"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"disk/f": "evil", "disk/later": "1"})
	putBack(j, before).WantExit(0)
	wantAsItWas(j, before)
	wantSetAside(t, j.Source.Path("disk"), rig.Files{"f": "evil", "later": "1"})
}

func TestExactKeepsToTheFolderOrFileThatIsAskedFor(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"a/f": "1", "a/g": "2", "b/f": "3", "c": "4"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"a/f": "x", "a/g": "x", "a/later": "x", "b/f": "x", "b/later": "x", "c": "x"})
	j.StoreMoment()
	j.Agent.Run(exactArgs(j, "a/f", before, "--yes")...).WantExit(0)
	j.Agent.Run(exactArgs(j, "b/", before, "--yes")...).WantExit(0)
	j.Source.WantFiles(rig.Files{"a/f": "1", "a/g": "x", "a/later": "x", "b/f": "3", "c": "x"})
}

func TestExactSparesAFileThatWasStillWaitingAtTheMoment(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stored": "1", "waiting": "2"})
	refusal := j.Puts("waiting").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.Sync().WantExit(3)
	before := rig.Moment{Time: time.Now(), Tree: j.Source.Snapshot()}
	refusal.Remove()
	j.Source.AwaitSteady() // a ctime may lag the clock by a tick
	j.Source.Write(rig.Files{"later": "3"})
	j.StoreMoment()
	putBack(j, before).WantExit(0).WantStderr("had not stored all new files", "stored by then: 1")
	wantAsItWas(j, before)
}

func TestExactOfAMistypedPrefixRemovesNothing(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"docs/f": "1"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"later/f": "2"})
	j.StoreMoment()
	for _, prefix := range []string{"dcos", "later"} {
		run := j.Agent.Run("restore", "--exact", "--yes", "--at", before.At(), j.Bucket.URL(rig.Key(prefix)), j.Source.Path("docs"))
		if run.Exit == 0 {
			t.Errorf("%s, which the tree did not have, was restored", prefix)
		}
	}
	j.Source.WantFiles(rig.Files{"docs/f": "1", "later/f": "2"})
}

func TestExactChangesNothingUnasked(t *testing.T) {
	t.Parallel()
	j, before := newShare(t, rig.NewVersionedBucket(t))
	damage(j)
	damaged := j.Source.Snapshot()
	j.Agent.Run(exactArgs(j, "", before)...).WantExit(1).WantStderr("--yes")
	j.Agent.Run("restore", "--exact", "--dry-run", "--at", before.At(), j.Bucket.URL(rig.Prefix), j.Source.Root).WantExit(0).
		WantStdout("would replace docs/encrypted (set aside)", "would remove later/", "would add docs/renamed", "would adjust docs/mode")
	rig.WantSameTree(t, damaged.Root, j.Source.Root)
}

func TestExactSparesWhatChangedAfterItWasShown(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "good"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "evil", "extra": "1"})
	j.StoreMoment()
	// The first run's last requests ask whether the bucket has the two files.
	second := j.Proxy.On(s3op.HeadObject).Key(rig.Key("extra")).Times(1).HoldReply()
	run := j.Agent.Start(exactArgs(j, "", before, "--yes")...)
	second.Await(1)
	meanwhile := rig.Files{"f": "new work", "extra": "more new work", "new": "2"}
	j.Source.Write(meanwhile)
	second.Release()
	run.Wait().WantExit(3).WantFailure("f", "since the counts were shown").WantFailure("extra", "since the counts were shown")
	j.Source.WantFiles(meanwhile)
}

func TestExactLeavesAFileWhoseVersionHasExpired(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "good", "g": "good"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "evil", "g": "evil"})
	j.StoreMoment()
	j.Bucket.Expire(rig.Key("f"), j.Bucket.Versions(rig.Key("f"))[1])
	putBack(j, before).WantExit(3).WantFailure("f", "has expired")
	j.Source.WantFiles(rig.Files{"f": "evil", "g": "good"})
}

func TestExactIsRefusedWithoutACatalogThatKnowsTheTree(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{"catalog=false": "no catalog", "symlinks=follow": "symlinks: follow"} {
		j := newJob(t, rig.Files{"f": "1"}, "--set="+setting)
		j.StoreMoment()
		j.Source.Write(rig.Files{"later": "2"})
		j.Agent.Run("restore", "--exact", "--yes", j.Bucket.URL(rig.Prefix), j.Source.Root).WantExit(3).WantStderr(cause, "without --exact")
		j.Source.WantFiles(rig.Files{"f": "1", "later": "2"})
	}
}

func TestExactGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	j, before := newShare(t, rig.NewVersionedBucket(t))
	damage(j)
	j.Agent.Start(exactArgs(j, "", before, "--yes")...).KillAt(j.Proxy.On(s3op.GetObject).Hold(), 1)
	putBack(j, before).WantExit(0)
	wantAsItWas(j, before)
	rig.WantEqual(t, "the damaged bytes", setAside(t, j.Source.Root)["docs/encrypted"], "evil")
}

func TestExactIsSafeBesideTheRunningAgent(t *testing.T) {
	t.Parallel()
	files := rig.Files{"untouched": "1", "docs/encrypted": "good", "docs/renamed": "also good", "docs/mode": "2"}
	j := rig.NewDaemonJobOn(t, rig.NewVersionedBucket(t), files).Start()
	before := j.AwaitMoment()
	damage(j)
	j.AwaitMoment()
	j.Run("pause").WantExit(0)
	j.Source.Write(rig.Files{"never stored": "3"})
	putBack(j, before).WantExit(0)
	j.Run("resume").WantExit(0)
	j.AwaitMoment()
	j.Restore("").WantExact(before.Tree.Root)

	damage(j)
	putBack(j, before).WantExit(0)
	j.AwaitMoment()
	wantAsItWas(j, before)
	j.Restore("").WantExact(before.Tree.Root)
}

// SeaweedFS ignores a version's ID in a bucket without versions, and answers with the current object.
func TestACopyWithoutVersionsIsNoLastingCopy(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), rig.Files{"stays": "1"})
	before := j.StoreMoment()
	rig.Must(t, os.WriteFile(j.Source.Path("later"), []byte("work"), 0o644))
	j.StoreMoment()
	copied := rig.NewBucket(t).URL(rig.Prefix)
	agent := rig.NewAgent(t, j.Bucket)
	agent.Run("sync", "--once", j.Bucket.URL(rig.Prefix), copied).WantExit(0)

	agent.Run("restore", "--exact", "--yes", "--at", before.At(), copied, j.Source.Root).WantExit(0)
	wantAsItWas(j, before)
	wantSetAside(t, j.Source.Root, rig.Files{"later": "work"})
}
