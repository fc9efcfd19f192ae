package catalog

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestEveryKindOfPathComesBack(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	addEveryKind(t, j.Source)
	setLargeAttribute(t, j.Source, "", 3)
	j.Source.Chmod("", 0o750|os.ModeSetgid)
	j.Source.SetModTime("", rig.LongAgo)
	store(j)
	wantLeftOut(j.WantRestorable(), 1)
	wantLeftOut(j.Restore("kinds").WantExact(j.Source.Path("kinds")), 0)
	j.Restore("kinds/caf\xe9").WantExact(j.Source.Path("kinds/caf\xe9"))
	j.Restore("kinds/empty").WantExact(j.Source.Path("kinds/empty"))
	wantLeftOut(j.Restore("docs/").WantExact(j.Source.Path("docs")), 1)

	synced := rig.NewTree(t, nil)
	rig.NewAgent(t, j.Bucket).Sync(j.Ends[1], synced.Root).WantExit(0)
	rig.WantSameTree(t, j.Source.Root, synced.Root)
}

func TestChangesThatOnlyTheCatalogHoldsComeBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	addEveryKind(t, j.Source)
	store(j)
	agent := rig.NewAgent(t, j.Bucket)
	into := rig.NewTree(t, nil)
	agent.Run("restore", j.Ends[1], into.Root).WantExit(0)

	setLargeAttribute(t, j.Source, "kinds/tagged", 4)
	setLargeAttribute(t, j.Source, "kinds/empty", 5)
	j.Source.SetModTime("kinds", rig.LongAgo)
	hardLink(t, j.Source, "kinds/private/key", "key")
	store(j)
	j.WantRestorable()
	agent.Run("restore", j.Ends[1], into.Root).WantExit(0)
	rig.WantSameTree(t, j.Source.Root, into.Root)
}

func TestOneFileComesBackAndItsFolderIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	addEveryKind(t, j.Source)
	store(j)
	for name, want := range map[string]rig.Files{
		"kinds/tagged":          {"tagged": "tagged"},
		"kinds/private/script":  {"script": "#!/bin/sh"},
		"kinds/link":            {"link" + rig.LinkSuffix: "script"},
		"kinds/caf\xe9/men\xfc": {"men\xfc": "latin-1"},
	} {
		t.Run(fmt.Sprintf("%q", name), func(t *testing.T) {
			into := rig.NewTree(t, nil)
			into.Chmod("", 0o777)
			run := rig.NewAgent(t, j.Bucket).Run("restore", "--json", j.Bucket.URL(rig.Key(name)), into.Root)
			run.WantExit(0).WantCounts(rig.Counts{OK: 1})
			into.WantFiles(want)
			rig.WantMode(t, into.Root, 0o777)
			rig.WantEqual(t, "what rsync would change", rig.Exec(t, "rsync", "-ancAXi", j.Source.Path(name), into.Root), "")
		})
	}
}

func TestOneFileComesBackAndAnEarlierRestoresOthersAreLeftAsTheyAre(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ path, flags string }{
		"by force":      {"wanted", "-D overwrite=always"},
		"exactly":       {"wanted", "--exact --yes"},
		"by an include": {"", "-D overwrite=always -D includes=wanted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"edited": "1", "wanted": "2", "removed": "3"})
			store(j)
			into := rig.NewTree(t, nil)
			agent := rig.NewAgent(t, j.Bucket)
			agent.Run("restore", j.Ends[1], into.Root).WantExit(0)
			into.Write(rig.Files{"edited": "new work", "wanted": "spoilt"})
			into.Remove("removed")

			agent.Run(append([]string{"restore", j.Bucket.URL(rig.Key(c.path)), into.Root}, strings.Fields(c.flags)...)...).WantExit(0)
			for file, want := range (rig.Files{"edited": "new work", "wanted": "2"}) {
				rig.WantEqual(t, "the content of "+file, rig.Exec(t, "cat", into.Path(file)), want)
			}
			rig.WantEqual(t, "the removed file", rig.Exec(t, "find", into.Root, "-name", "removed"), "")

			agent.Run("restore", "--json", j.Ends[1], into.Root).WantExit(3).WantCounts(rig.Counts{OK: 1, Skip: 1, Fail: 1})
		})
	}
}

func TestARestoreSaysHowAMirrorsDeletionsComeBack(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "gone": "2"}, "-D", "deletes=mirror")
	store(j)
	j.Source.Remove("gone")
	store(j)
	agent := rig.NewAgent(t, j.Bucket)
	agent.Run("restore", "--deleted", j.Ends[1], t.TempDir()).WantExit(0).WantStderr("comes back with --at")
	agent.Run("restore", j.Bucket.URL(rig.Key("gone")), t.TempDir()).WantExit(1).WantStderr("restore --at brings it back")
}

func TestAJobOfAConfigIsRestored(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "deleted": "2"})
	agent := rig.NewAgent(t, nil)
	config := agent.WriteFile("config.yaml", fmt.Sprintf(`
remotes:
  vault: {endpoint: %[1]q, provider: %[2]s}
jobs:
  - {name: projects, source: %[3]q, destination: "vault://%[4]s/p"}
  - {name: mail, source: %[5]q, destination: "vault://%[4]s/mail", deletes: mirror}
`, j.Bucket.Endpoint(), j.Bucket.Provider(), j.Source.Root, j.Bucket.Name, rig.NewTree(t, rig.Files{"inbox": "3"}).Root))
	agent.Sync("--config", config).WantExit(0)
	j.Source.Remove("deleted")
	agent.Sync("--config", config).WantExit(0)

	into := rig.NewTree(t, nil)
	agent.Run("restore", "--config", config, into.Root).WantExit(1).WantStderr("--job")
	run := agent.Run("restore", "--config", config, "--job", "projects", into.Root).WantExit(0)
	wantSaid(t, run, "left out 1 file")
	wantSaid(t, run, "--deleted")
	rig.WantSameTree(t, j.Source.Root, into.Root)

	occupied := rig.NewTree(t, rig.Files{"mine": "4"})
	agent.Run("restore", "--config", config, "--job", "mail", occupied.Root).WantExit(0)
	occupied.WantFiles(rig.Files{"mine": "4", "inbox": "3"})

	// The server's own disk has been replaced, and its state is still there.
	j.Source.Remove("stays")
	agent.Run("restore", "--config", config, "--job", "projects", j.Source.Root).WantExit(0)
	j.Source.WantFiles(rig.Files{"stays": "1"})
}

// newJobWithAFolderDeletedWhole returns the folder docs as it was just before. One of its files had gone earlier.
func newJobWithAFolderDeletedWhole(t *testing.T) (j *rig.Job, before *rig.Tree) {
	t.Helper()
	j = newJobWithADeletion(t)
	addEveryKind(t, rig.TreeAt(t, j.Source.Path("docs")))
	store(j)
	before = rig.TreeAt(t, j.Source.Path("docs")).Snapshot()
	j.Source.Remove("docs")
	store(j)
	return j, before
}

func TestWhatWasDeletedWholeComesBackAsItWasBefore(t *testing.T) {
	t.Parallel()
	j, before := newJobWithAFolderDeletedWhole(t)
	j.WantRestorable()
	folder := j.Restore("docs").WantExact(before.Root)
	wantSaid(t, folder.Run, "was deleted at")
	wantLeftOut(folder, 1)
	j.Restore("docs/kinds/private").WantFiles(0, rig.Files{"key": "secret", "script": "#!/bin/sh"})
	j.Restore("docs/kinds/link").WantFiles(0, rig.Files{"link" + rig.LinkSuffix: "script"})
	wantSaid(t, j.Restore("docs/deleted").WantFiles(0, rig.Files{"deleted": "3"}).Run, "was deleted at")
}

func TestAFolderDeletedWholeComesBackFromACatalogThatWasWrittenAnew(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*rig.Job){
		"after a lost state": (*rig.Job).LoseState,
		"after damage":       func(j *rig.Job) { damages["cut short"].apply(j, catalogKeys(j)[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, before := newJobWithAFolderDeletedWhole(t)
			spoil(j)
			store(j, audit)
			j.Restore("docs").WantExact(before.Root)
		})
	}
}

func TestAllOfADeletedFolderComesBackAfterItsParentIsOpenedUp(t *testing.T) {
	t.Parallel()
	files := rig.Files{"open": "1", "private": "2"}
	j := rig.NewJob(t, rig.Files{"stays": "0", "docs/open": "1", "docs/private": "2"})
	j.Source.Chmod("", 0o700)
	j.Source.Chmod("docs/private", 0o600)
	store(j)
	j.Source.Remove("docs")
	store(j)
	j.Source.Chmod("", 0o755)
	store(j)
	j.Restore("docs").WantFiles(0, files)
}

func TestWhatWasDeletedWholeUnderTheDaemonComesBack(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"stays": "1", "file": "2", "docs/a": "3", "docs/deep/b": "4", "docs/empty/": ""}).Start()
	j.Run("status", "--wait").WantExit(0)
	before := j.Source.Files()
	away := rig.NewTree(t, nil).Path("docs")
	rig.Exec(t, "mv", j.Source.Path("docs"), away)
	j.Source.Remove("file")
	j.Run("status", "--wait").WantExit(0)
	wantLeftOut(j.WantRestorable(), 3)
	j.Restore("docs").WantExact(away)
	j.Restore("file").WantFiles(0, rig.Files{"file": before["file"]})
}

func TestDeletedFilesComeBackWhereNoLivePathIsInTheirWay(t *testing.T) {
	t.Parallel()
	for name, newBucket := range map[string]func(testing.TB) *rig.Bucket{"real": rig.NewBucket, "flat": rig.NewFakeBucket} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := rig.Files{
				"was-file": "1", "was-folder/file": "2", "lib/file": "3", "was-link" + rig.LinkSuffix: "lib", "plain/deleted": "4",
			}
			j := rig.NewJobOn(t, newBucket(t), files)
			store(j)
			for _, name := range []string{"was-file", "was-folder", "was-link", "plain"} {
				j.Source.Remove(name)
			}
			j.Source.Rename("lib", "lib-1.2")
			store(j)
			j.Source.Write(rig.Files{"was-file/file": "5", "was-folder": "6", "lib" + rig.LinkSuffix: "lib-1.2", "was-link": "7"})
			store(j)
			j.WantRestorable()
			j.Restore("was-folder").WantFiles(0, rig.Files{"was-folder": "6"})
			j.Restore("was-file").WantExact(j.Source.Path("was-file"))

			want := j.Source.Files()
			want["plain/deleted"] = "4"
			j.Restore("", "--deleted").WantFiles(0, want)
		})
	}
}

func TestAFileReplacedSinceTheMomentIsANamedFailure(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"deleted": "1", "edited": "2"})
	store(j)
	moment := time.Now().Format(time.RFC3339Nano)
	j.Source.Remove("deleted")
	j.Source.Write(rig.Files{"edited": "3", "later": "4"})
	store(j)
	j.Restore("", "--at", moment).WantFiles(3, rig.Files{"deleted": "1"}).Run.WantFailure("edited", "did not keep that version")
	wantSaid(t, j.Restore("", "--at", "24h").Run.WantExit(3), "no catalog here is as old")
}

func TestADryRunOfARestoreChangesNothing(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	j.Proxy.ClearLog()
	dry := rig.Restore(t, j.Proxy, j.Ends[1], "--dry-run")
	dry.Run.WantExit(0).WantCounts(rig.Counts{OK: 2})
	wantLeftOut(dry, 1)
	rig.WantEqual(t, "whether the folder is made", dry.Tree.Has(""), false)
	j.WantRequests(0, allWrites...)
}

func TestBadArgumentsOfARestoreAreExplained(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	from := j.Ends[1]
	into := rig.NewTree(t, rig.Files{"file": "mine"})
	for name, c := range map[string]struct {
		args []string
		exit int
		text string
	}{
		"none":                {nil, 2, "DIR"},
		"too many":            {[]string{from, into.Root, "more"}, 2, "DIR"},
		"no job":              {[]string{into.Root}, 1, "--config"},
		"no folder":           {[]string{from}, 2, "DIR"},
		"the wrong way round": {[]string{into.Root, from}, 1, "from a bucket to a directory"},
		"into a bucket":       {[]string{from, j.Bucket.URL("q")}, 1, "from a bucket to a directory"},
		"into a file":         {[]string{from, into.Path("file")}, 1, "directory"},
		"no such prefix":      {[]string{j.Bucket.URL("p/dogs"), into.Root}, 1, "p/dogs"},
		"no such bucket":      {[]string{"s3://no-such-bucket/p", into.Root}, 1, "no-such-bucket"},
		"no moment":           {[]string{"--at", "yesterday", from, into.Root}, 2, "2027-01-02 14:00"},
		"a future moment":     {[]string{"--at", "2999-01-01 00:00", from, into.Root}, 2, "in the past"},
	} {
		t.Run(name, func(t *testing.T) {
			wantSaid(t, rig.NewAgent(t, j.Bucket).Run(append([]string{"restore"}, c.args...)...).WantExit(c.exit), c.text)
			rig.TreeAt(t, into.Root).WantFiles(rig.Files{"file": "mine"})
		})
	}
}
