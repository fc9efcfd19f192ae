package pastview

import (
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestBothViewsHaveEachMomentUnlisted(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first", "docs/deleted": "1", "link" + rig.LinkSuffix: "f", "caf\xe9/men\xfc": "raw"}, mirror)
	change(j, `ln f docs/same; setfacl -m u:4003:rx docs`)
	first := storeNamedMoment(j)
	change(j, `rm docs/deleted; echo new >docs/new`)
	second := storeNamedMoment(j)
	for _, view := range bothViews(j, "--allow-other") {
		view.WantFiles(second.Tree.Files())
		rig.WantShown(t, first.Tree.Root, view.Path(folderOf(first)))
		rig.WantShown(t, second.Tree.Root, view.Path(folderOf(second)))

		// The linked file is the same in both moments.
		inodes := func(dir string) []string {
			return strings.Fields(rig.Exec(t, "find", view.Path(dir), "-printf", `%i\n`))
		}
		others := append(inodes("."), inodes(folderOf(second))...)
		for _, inode := range inodes(folderOf(first)) {
			rig.WantEqual(t, "another tree has inode "+inode, slices.Contains(others, inode), false)
		}
		for _, name := range []string{
			nameOf(time.Now().Add(time.Hour)), nameOf(first.Time.Add(-time.Hour)), "@GMT-0001.01.01-00.00.00",
			"@GMT-2027.13.01-00.00.00", nameOf(first.Time) + ".0", "latest", ".history",
		} {
			wantAbsent(t, view.Path(".history/"+name))
		}
		wantAbsent(t, view.Path("docs/.history"))
	}
}

func TestTheDaemonsViewMakesNoRequestOutsideItsHistory(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewVersionedBucket(t), rig.Files{"docs/f": "first"})
	before := storeNamedMoment(j)
	j.Source.Write(rig.Files{"docs/f": "second"})
	j.StoreMoment()

	j.Proxy.ClearLog()
	browsed := j.Agent.Mount(j.Args()...)
	rig.Exec(t, "ls", "-laR", browsed.Root)
	wantAbsent(t, browsed.Path("missing"))
	j.WantRequests(0)

	dir := rig.MountPoint(t)
	j.Set("mount=" + dir)
	j.Start()
	rig.WantShown(t, before.Tree.Root, path.Join(dir, folderOf(before)))
}

func TestWithoutACatalogThereIsNoHistory(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"}, "--set=catalog=false")
	j.StoreMoment()
	for _, view := range bothViews(j) {
		wantAbsent(t, view.Path(".history"))
	}
}

func TestATreesOwnHistoryFolderStaysReachable(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{".history/draft": "own", ".sync-agent-history/forged": "1"})
	moment := storeNamedMoment(j)
	for _, view := range bothViews(j) {
		view.WantFiles(rig.Files{".history/draft": "own"})
		wantAbsent(t, view.Path(folderOf(moment)))
		wantAbsent(t, view.Path(".sync-agent-history/forged"))
		rig.WantShown(t, moment.Tree.Root, view.Path(".sync-agent-history/"+nameOf(moment.Time)))
	}
}

// copyHeadTo gives the job's catalog, which has one segment, an earlier moment with the same tree.
func copyHeadTo(j *rig.Job, times ...time.Time) {
	keys := j.Bucket.Keys(rig.Key(".sync-agent/catalog/"))
	rig.WantEqual(j.T, "the number of segments", len(keys), 1)
	folder, name := path.Split(keys[0])
	_, afterCountdown, _ := strings.Cut(name, "-")
	head := j.Bucket.Get(keys[0])
	for _, at := range times {
		j.Bucket.Put(fmt.Sprintf("%s%016x-%s", folder, math.MaxInt64-at.UnixNano(), afterCountdown), head)
	}
}

func TestEachRecentHourAndEachDayIsListed(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	latest := j.StoreMoment()
	hour := time.Now().UTC().Truncate(time.Hour)
	day := hour.Truncate(24 * time.Hour)
	listed := []time.Time{
		day.AddDate(0, 0, -400), day.AddDate(0, 0, -3).Add(20 * time.Hour), hour.Add(-5 * time.Hour), hour.Add(-3*time.Hour + time.Minute),
	}
	copyHeadTo(j, append(slices.Clone(listed), day.AddDate(0, 0, -3).Add(9*time.Hour), hour.Add(-3*time.Hour))...)
	view := rig.NewAgent(t, j.Proxy).Setenv("TZ", "UTC").Mount(j.Bucket.URL(rig.Prefix), "--staleness=1s")

	names := namesIn(t, view.Path(".history"))
	var want []string
	for _, at := range listed {
		want = append(want, nameOf(at))
	}
	rig.WantEqual(t, "the earlier moments", fmt.Sprint(names[:len(names)-1]), fmt.Sprint(want))
	for _, name := range names {
		rig.WantShown(t, latest.Tree.Root, view.Path(".history/"+name))
	}

	j.Source.Write(rig.Files{"f": "second"})
	j.StoreMoment()
	view.Process.Eventually("the new moment is listed", func() bool {
		return view.Holds(".history/"+slices.Max(namesIn(t, view.Path(".history")))+"/f", "second")
	})
}

func TestAccessIsThatOfTheMoment(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"closes": "1", "opens": "2", "dir/f": "3", "granted": "4", "denied": "5"})
	change(j, `chmod 700 .`)
	topClosed := storeNamedMoment(j)
	change(j, `chmod 755 .; chmod 600 opens granted; chmod 700 dir; setfacl -m u:4001:r granted; setfacl -m u:4001:- denied`)
	first := storeNamedMoment(j)
	change(j, `chmod 600 closes; chmod 644 opens; chmod 755 dir; setfacl -b granted denied`)
	second := storeNamedMoment(j)

	readableIn := func(dir string) string {
		names := []string{"closes", "opens", "dir/f", "granted", "denied"}
		return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !otherCanRead(path.Join(dir, name)) }), " ")
	}
	for _, view := range bothViews(j, "--allow-other") {
		rig.WantEqual(t, "behind a closed top", readableIn(view.Path(folderOf(topClosed))), "")
		rig.WantEqual(t, "at first", readableIn(view.Path(folderOf(first))), "closes granted")
		rig.WantEqual(t, "later", readableIn(view.Path(folderOf(second))), "opens dir/f denied")
	}
	rig.WantEqual(t, "with --at, behind a closed top", readableIn(mountBucket(j, "--allow-other", "--at", topClosed.At()).Root), "")
	rig.WantEqual(t, "with --at", readableIn(mountBucket(j, "--allow-other", "--at", first.At()).Root), "closes granted")
	rig.WantEqual(t, "without --allow-other", readableIn(mountBucket(j).Path(folderOf(first))), "")
}

func TestLookingForAFileInManyMomentsIsCheapAndHoldsLittle(t *testing.T) {
	t.Parallel()
	const moments = 50
	j := newJob(t, rig.Files{"docs/2026/plan": "first"})
	j.StoreMoment()
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	copyHeadTo(j, began)
	view := mountBucket(j, "--staleness=1h")
	statAt := func(second int) {
		_, err := os.Stat(view.Path(".history/" + nameOf(began.Add(time.Duration(second)*time.Second)) + "/docs/2026/plan"))
		j.Must(err)
	}
	temporaryFiles := func() int {
		return strings.Count(rig.Exec(t, "ls", "-l", fmt.Sprintf("/proc/%d/fd", view.Process.PID())), "sync-agent-catalog-")
	}
	statAt(0)
	held := temporaryFiles()
	j.Proxy.ClearLog()
	for second := range moments {
		statAt(1 + second)
	}
	j.WantRequests(moments) // each finds its head
	j.WantRequests(0, s3op.GetObject, s3op.HeadObject)
	rig.WantEqual(t, "the temporary files", temporaryFiles(), held)
}
