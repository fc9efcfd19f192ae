package catalog

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAnExcludedFileHasNotLeft(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "1", "logs/present": "2", "logs/removed": "3", "old.tmp": "4"}
	j := rig.NewJob(t, files)
	store(j)
	j.Source.Remove("logs/removed")
	store(j, "--exclude=logs/", "--exclude=*.tmp")
	wantLeftOut(j.Restore("").WantFiles(0, files), 0)

	store(j)
	wantLeftOut(j.WantRestorable(), 1)
}

func TestNothingLeavesAFolderThatCannotBeListed(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "1", "vault/a": "2", "vault/deep/b": "3"}
	j := rig.NewJob(t, files)
	j.Agent.Unprivileged()
	store(j)
	j.Source.Chmod("vault", 0)
	j.Sync().WantExit(3)
	j.Restore("").WantFiles(0, files)
}

func TestAFileMovedIntoAFolderThatCannotBeListedIsNotLostInSilence(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "moved": "2", "vault/a": "3"})
	j.Agent.Unprivileged()
	store(j)
	j.Source.Rename("moved", "vault/moved")
	j.Source.Chmod("vault", 0)
	j.Sync().WantExit(3)
	j.Restore("").Run.WantExit(3).WantStdout("vault", "--deleted")

	j.Source.Chmod("vault", 0o755)
	store(j)
	j.WantRestorable()
}

func TestNothingLeavesAVolumeThatIsUnmounted(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "disk/": ""})
	unmount := rig.Tmpfs(t, j.Source.Path("disk"), rig.MiB)
	j.Source.Write(rig.Files{"disk/a": "2", "disk/deep/b": "3"})
	store(j)
	before := j.Source.Snapshot()
	unmount()
	j.Sync().WantExit(3)
	j.Restore("").WantExact(before.Root)
}

func TestARenameHasOneOfItsNamesAtEveryMoment(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "old": "2"})
	store(j)
	before := j.Source.Files()
	j.Source.Rename("old", "new")
	hold := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Key(rig.Key("new")).Hold()
	j.StartSync().KillAt(hold, 1)
	j.Restore("").WantFiles(0, before)

	store(j)
	wantLeftOut(j.WantRestorable(), 1)
}

func TestARestoreNamesTheChangeThatFailedBesideADeparture(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"docs/stays": "1", "docs/old": "2", "other/file": "3"})
	store(j)
	before := j.Source.Files()
	j.Source.Rename("docs/old", "docs/n\xe9w")
	isNewName := func(r rig.Request) bool { return strings.HasPrefix(r.Key, rig.Key("docs/n")) }
	refusal := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Where(isNewName).Do(denied)
	j.Sync().WantExit(3)

	j.Restore("").Run.WantExit(3).WantStdout("docs/n", "never stored", "--deleted")
	j.Restore("", "--deleted").WantFiles(3, before)
	j.Restore("other").WantExact(j.Source.Path("other"))

	refusal.Remove()
	store(j)
	j.WantRestorable()
}

func TestARestoreNamesTheFileThatWasTooYoungBesideADeparture(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "old": "2"})
	store(j)
	j.Source.Remove("old")
	j.Source.Write(rig.Files{"young": "2, and more"})
	store(j, "--set=ignoreModifiedTimeLessThanSeconds=3600")
	j.Restore("").Run.WantExit(3).WantStdout("young", "never stored")
}

func TestAFileThatReturnsIsRestored(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "docs/deep/file": "2"})
	store(j)
	away := rig.NewTree(t, nil).Path("docs")
	rig.Exec(t, "mv", j.Source.Path("docs"), away)
	store(j)
	wantLeftOut(j.WantRestorable(), 1)

	rig.Exec(t, "mv", away, j.Source.Path("docs"))
	store(j)
	wantLeftOut(j.WantRestorable(), 0)
}

func TestALaterUploadWinsOverADeparture(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{"another size": "longer", "the same size": "x"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobWithADeletion(t)
			key := rig.Key("docs/deleted")
			metadata := j.Bucket.Head(key).Metadata // it may outlive the bytes
			maps.DeleteFunc(metadata, func(name, _ string) bool { return strings.HasPrefix(name, "md5") })
			j.Bucket.PutWithMetadata(key, body, metadata)
			wantLeftOut(j.Restore("").WantFiles(0, rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": body}), 0)
		})
	}
}

func TestTheSameBytesUploadedAgainAreRestoredWithAWarning(t *testing.T) {
	t.Parallel()
	for name, keepsTime := range map[string]bool{"with the file's time": true, "without metadata": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobWithADeletion(t)
			left := time.Now()
			key := rig.Key("docs/deleted")
			metadata := map[string]string{}
			if keepsTime {
				metadata["mtime"] = j.Bucket.Head(key).Metadata["mtime"]
			}
			rig.Eventually(t, "the object's time, which is in whole seconds, shows that it is later", func() bool {
				j.Bucket.PutWithMetadata(key, "3", metadata)
				return j.Bucket.Head(key).LastModified.After(left)
			})
			back := j.Restore("").WantFiles(0, rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": "3"})
			wantSaid(t, back.Run, "may have been uploaded again")
		})
	}
}

func TestAnObjectThatTheCatalogDoesNotKnowIsRestored(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "removed/file": "2"})
	store(j)
	j.Source.Remove("removed")
	store(j)
	j.Bucket.PutFiles(rig.Prefix, rig.Files{"unknown": "3", "new/unknown": "4", "removed/unknown": "5"})
	wantLeftOut(j.Restore("").WantFiles(0, rig.Files{"stays": "1", "unknown": "3", "new/unknown": "4", "removed/unknown": "5"}), 1)
}

func TestAttributesAndLinksApplyOnlyToTheObjectThatTheyDescribe(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"first": "ours"})
	j.Source.Chmod("first", 0o777)
	hardLink(t, j.Source, "first", "second")
	store(j)
	j.Bucket.Put(rig.Key("second"), "evil")
	back := j.Restore("").WantFiles(0, rig.Files{"first": "ours", "second": "evil"})
	rig.WantMode(t, back.Tree.Path("first"), 0o777)
	rig.WantMode(t, back.Tree.Path("second"), 0o600)
}

func TestALiveEntryWhoseObjectIsGoneIsANamedFailure(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	j.Bucket.Delete(rig.Key("docs/stays"))
	j.Restore("").WantFiles(3, rig.Files{"top": "1"}).Run.WantFailure("docs/stays", "its object is gone")
	j.Restore("docs/stays").Run.WantExit(3).WantFailure("stays", "its object is gone")

	store(j, audit)
	j.WantRestorable()
}

func TestADropFolderKeepsItsDeletedFilesInTheTree(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"monday/scan": "1"}, "--set=deletes=archive")
	store(j)
	j.Source.Remove("monday")
	j.Source.Write(rig.Files{"tuesday/scan": "2"})
	store(j)
	j.Source.Remove("tuesday")
	store(j)
	wantLeftOut(j.Restore("").WantFiles(0, rig.Files{"monday/scan": "1", "tuesday/scan": "2"}), 0)
}

func TestAJobThatBecomesADropFolderGetsItsDeletedFilesBack(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	store(j, "--set=deletes=archive")
	j.Restore("").WantFiles(0, rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": "3"})
}

// massChange is just past the number of files that never need a confirmation.
const massChange = 101

// newJobAfterAMassChange returns the tree as it was before, too.
func newJobAfterAMassChange(t *testing.T, change func(*rig.Tree), flags ...string) (j *rig.Job, before *rig.Tree) {
	t.Helper()
	j = rig.NewJob(t, rig.EmptyFiles("work", massChange), flags...)
	j.Source.Write(rig.Files{"stays": "1"})
	store(j)
	before = j.Source.Snapshot()
	change(j.Source)
	j.Sync()
	return j, before
}

func removeWork(tree *rig.Tree) { tree.Remove("work") }

var advisedMoment = regexp.MustCompile(`--at (\d\S+)`)

// wantQuestion requires a restore that stops to ask, and returns the moment that it advises.
func wantQuestion(j *rig.Job) (moment string) {
	j.T.Helper()
	asked := j.Restore("")
	asked.Run.WantExit(3)
	rig.WantEqual(j.T, "whether something is restored", asked.Tree.Has("stays"), false)
	wantSaid(j.T, asked.Run, "101 files")
	advice := advisedMoment.FindStringSubmatch(said(asked.Run))
	if advice == nil {
		j.T.Fatal("no moment is advised")
	}
	return advice[1]
}

func TestAMassChangeMakesARestoreAsk(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*rig.Tree){
		"deleted": removeWork,
		"renamed": func(tree *rig.Tree) { tree.Rename("work", "work.locked") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, before := newJobAfterAMassChange(t, change)
			j.Restore("", "--at", wantQuestion(j)).WantExact(before.Root)
			wantLeftOut(j.Restore("", "--at", "now").WantExact(j.Source.Root), massChange)
			before.Write(j.Source.Files())
			j.Restore("", "--deleted").WantFiles(0, before.Files())

			j.Run("confirm-deletes").WantExit(0).WantStdout("101 files")
			store(j)
			j.WantRestorable()
		})
	}
}

func TestAMassChangeThatAMirrorHoldsMakesARestoreAsk(t *testing.T) {
	t.Parallel()
	j, before := newJobAfterAMassChange(t, removeWork, mirror)
	j.Restore("", "--at", wantQuestion(j)).WantExact(before.Root)
}

func TestAMassChangeOutlastsTheState(t *testing.T) {
	t.Parallel()
	j, before := newJobAfterAMassChange(t, removeWork)
	j.LoseState()
	j.Sync().WantExit(3)
	j.Restore("", "--at", wantQuestion(j)).WantExact(before.Root)

	j.Run("confirm-deletes").WantExit(0).WantStdout("101 files")
	store(j)
	j.WantRestorable()
}

func TestAMassChangeFromBeforeTheCatalogHasNoMomentToAdvise(t *testing.T) {
	t.Parallel()
	j, before := newJobAfterAMassChange(t, removeWork, noCatalog)
	j.Sync("--set=catalog=true").WantExit(3)
	asked := j.Restore("").Run.WantExit(3)
	wantSaid(t, asked, "--deleted")
	rig.WantEqual(t, "the advised moment", advisedMoment.FindString(said(asked)), "")
	j.Restore("", "--deleted").WantFiles(0, before.Files())
}

func TestAMirrorFromABucketHoldsWhatItsFirstCatalogCallsDeleted(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t, noCatalog)
	replica := rig.NewJobOn(t, j.Bucket, nil, mirror)
	replica.Ends = []string{j.Ends[1], replica.Source.Root}
	replica.WantSync(rig.Counts{OK: 3})

	store(j, "--set=catalog=true")
	wantSaid(t, replica.Sync(), "confirm-deletes")
	replica.Source.WantFiles(rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": "3"})
	replica.Run("confirm-deletes").WantExit(0)
	store(replica)
	rig.WantSameTree(t, j.Source.Root, replica.Source.Root)

	j.Source.Remove("top")
	store(j, "--set=catalog=true")
	store(replica)
	rig.WantSameTree(t, j.Source.Root, replica.Source.Root)
}
