package pastview

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestEachMomentShowsExactly(t *testing.T) {
	t.Parallel()
	for _, deletes := range []string{"keep", "mirror"} {
		t.Run(deletes, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{
				"edited": "first", "large": rig.Random(1, 300*rig.KiB), "docs/deleted": "bytes", "docs/empty/": "", "docs-2/f": "2",
				"link" + rig.LinkSuffix: "edited", "link-2": "sorts between", "nothing": "", "caf\xe9/men\xfc": "raw", "100%": "sure",
			}, inParts, "--set=deletes="+deletes)
			change(j, `ln edited 'docs/other name'; chown 4001:4002 large; setfacl -m u:4003:r large; setfacl -m d:u:4003:rx docs
				setfattr -n user.note -v first edited; setfattr -n user.sync.state -v own nothing; setfattr -n trusted.t -v 1 docs`)
			moments := []rig.Moment{j.StoreMoment()}
			for _, script := range []string{
				`echo more >>edited; ln edited third; chmod 700 . docs; setfacl -b large; setfattr -n user.note -v second edited`,
				`head -c 307200 /dev/zero >large; echo something >nothing; rm link; echo file >link; mkdir later; mv docs papers`,
				`rm -r papers caf* link; ln -s edited link; ln -s later papers`,
				`rm papers; mkdir papers; echo back >papers/deleted`,
			} {
				change(j, script)
				moments = append(moments, j.StoreMoment())
			}
			for _, moment := range moments {
				j.WantMountable(moment)
			}
		})
	}
}

func TestAJobsMomentNeedsNoStateAndIsPrinted(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first", "deleted": "1"})
	before := j.StoreMoment()
	change(j, `echo second >f; rm deleted`)
	after := j.StoreMoment()
	j.LoseState()
	log := j.Agent.Mount(j.Args("--at", before.At())...).Process.Stderr()
	printed := regexp.MustCompile(`as it was at ([^\s"]+)`).FindStringSubmatch(log)
	if printed == nil {
		t.Fatal("no moment is printed")
	}
	j.Restore("", "--at", before.At()).Run.WantStderr(printed[0])
	rig.WantShown(t, before.Tree.Root, mountBucket(j, "--at", printed[1]).Root)
	rig.WantShown(t, after.Tree.Root, mountBucket(j, "--at", "now").Root)
}

func TestOneFolderOfAMomentShowsIfItWasThere(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"stays": "1", "docs/q3/figures": "2"}, mirror)
	before := j.StoreMoment()
	j.Source.Remove("docs")
	after := j.StoreMoment()
	docs := j.Bucket.URL(rig.Key("docs"))
	rig.WantMountable(t, j.Bucket, docs, rig.Moment{Time: before.Time, Tree: rig.TreeAt(t, before.Tree.Path("docs"))})
	j.Agent.Run("mount", "--at", after.At(), docs, rig.MountPoint(t)).WantExit(1).WantStderr("no such folder")
}

func TestATimeThatIsNoMomentIsRefused(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	j.StoreMoment()
	mountAt := func(at, prefix string) rig.Result {
		return j.Agent.Run("mount", "--at", at, j.Bucket.URL(prefix), rig.MountPoint(t))
	}
	mountAt("3h", rig.Prefix).WantExit(1).WantStderr("no catalog here is as old as", "choose a later moment")
	mountAt("now", rig.Key(".sync-agent/kept")).WantExit(1).WantStderr("part of no moment")
	for _, at := range []string{"", "yesterday", "2999-01-01T00:00:00Z"} {
		mountAt(at, rig.Prefix).WantExit(2).WantStderr("is no moment in the past")
	}
}

func TestAnExpiredVersionIsAnIOErrorThatTheLogExplains(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"small": "first", "large": rig.Random(1, 300*rig.KiB), "stays": "1"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"small": "later", "large": rig.Random(2, 300*rig.KiB)})
	j.StoreMoment()
	view := mountBucket(j, "--at", before.At())
	for _, name := range []string{"small", "large"} {
		j.Bucket.Expire(rig.Key(name), j.Bucket.Versions(rig.Key(name))[1])
		view.WantReadError(name, syscall.EIO)
		view.Process.AwaitOutput(`choose the moment of one" path=` + name)
	}
	view.Process.AwaitOutput("it has expired or been pruned")
	rig.WantEqual(t, "the other file can be read", view.Holds("stays", "1"), true)
}

func TestAFileThatIsReplacedWhileItIsReadKeepsItsBytes(t *testing.T) {
	t.Parallel()
	first := rig.Random(1, 2048*rig.KiB)
	j := newJob(t, rig.Files{"f": first})
	file, err := os.Open(mountBucket(j, "--at", j.StoreMoment().At()).Path("f"))
	j.Must(err)
	defer file.Close()
	start := make([]byte, 1)
	_, err = file.Read(start)
	j.Must(err)
	j.Source.Write(rig.Files{"f": rig.Random(2, len(first))})
	j.StoreMoment()
	rest, err := io.ReadAll(file)
	j.Must(err)
	rig.WantEqual(t, "the bytes are the first version's", string(start)+string(rest) == first, true)
	j.WantRequests(0, s3op.ListObjectVersions)
}

func TestAMomentHasWhatARestoreTakesFromOtherWriters(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"own": "1"})
	inner := rig.NewTree(t, rig.Files{"f": "first"})
	syncInner := func() {
		rig.NewAgent(t, j.Bucket).Sync(inner.Root, j.Bucket.URL(rig.Key("jobs/inner")), "-D", "jobId=inner").WantExit(0)
	}
	syncInner()
	innerBefore := inner.Snapshot()
	j.Bucket.PutFiles(rig.Prefix, rig.Files{"early": "2", "foreign/deep/early": "3"})
	before := storeNamedMoment(j)
	nextSecond(t) // a server may date objects by a coarser clock
	j.Bucket.PutFiles(rig.Prefix, rig.Files{"late": "4", "foreign/late": "5", "later/late": "6"})
	inner.Write(rig.Files{"f": "second", "g": "new"})
	syncInner()

	want := rig.Files{"own": "1", "early": "2", "foreign/deep/early": "3", "jobs/inner/f": "first"}
	j.Restore("", "--at", before.At()).WantFiles(0, want)
	view := mountBucket(j, "--at", before.At())
	wantAbsent(t, view.Path("later"))
	view.WantFiles(want)
	rig.WantShown(t, innerBefore.Root, view.Path("jobs/inner"))
}

func TestADirectoryOfSeveralPagesShowsWhole(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"large/link" + rig.LinkSuffix: "edited", "large/edited": "first"})
	change(j, `cd large; seq 1010 | xargs touch`)
	before := j.StoreMoment()
	change(j, `cd large; echo second >edited; rm 7; touch later`)
	j.StoreMoment()
	view := mountBucket(j, "--at", before.At())
	rig.WantEqual(t, "a name is found without a listing", view.Holds("large/link", "first"), true)
	wantAbsent(t, view.Path("large/later"))
	rig.WantShown(t, before.Tree.Root, view.Root)
}

func TestALongWalkThroughAMomentIsListedFlat(t *testing.T) {
	t.Parallel()
	const folders = 200
	files := rig.Files{}
	for i := range folders {
		files[fmt.Sprintf("d%03d/file", i)] = ""
	}
	j := newJob(t, files)
	before := j.StoreMoment()
	change(j, `rm -r d190; mkdir d191/later`)
	j.StoreMoment()
	j.Proxy.ClearLog()
	view := mountBucket(j, "--at", before.At(), "--staleness=1h")
	rig.WantEqual(t, "the differences", files.Diff(rig.TreeAt(t, view.Root).Files()), "")
	if requests := j.Proxy.Count(); requests > folders*2/3 {
		t.Errorf("%d folders took %d requests", folders, requests)
	}
}

func TestADropFoldersMomentHasWhatHadBeenRemoved(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"in/first": "1", "name/f": "2"}, "--set=deletes=archive")
	j.StoreMoment()
	change(j, `rm -r in name; ln -s in name`)
	moment := j.StoreMoment()
	restored := j.Restore("", "--at", moment.At()).WantFiles(0, rig.Files{"in/first": "1", "name" + rig.LinkSuffix: "in"})
	rig.WantShown(t, restored.Tree.Root, mountBucket(j, "--at", moment.At()).Root)
}

func TestAMomentWhoseCatalogIsDamagedIsAnError(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	moment := storeNamedMoment(j)
	for _, key := range j.Bucket.Keys(rig.Key(".sync-agent/catalog/")) {
		j.Bucket.Put(key, "no segment")
	}
	j.Agent.Run("mount", "--at", moment.At(), j.Bucket.URL(rig.Prefix), rig.MountPoint(t)).WantExit(1).WantStderr("it is damaged")
	mountBucket(j).WantReadError(folderOf(moment)+"/f", syscall.EIO)
}
