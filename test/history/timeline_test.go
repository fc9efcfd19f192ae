package history

import (
	"slices"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestATimelineCountsEachChangeOnce(t *testing.T) {
	inBothModes(t, func(t *testing.T, deletes string) {
		j := newJob(t, rig.Files{"a": "1", "d/b": "22", "d/c": "333"}, deletes)
		j.Sync().WantExit(0)
		syncAfter(j, write(j, "a", "4444"), remove(j, "d/b"), func() { j.Source.Chmod("a", 0o600) }, func() {})
		want := activity{Added: 3, Changed: 2, Deleted: 1, Bytes: 10}
		rig.WantEqual(t, "the activity", sum(ask(j, "", "--json")), want)

		j.LoseState()
		syncAfter(j, write(j, "e", "55555"))
		want.Added++
		want.Bytes += 5
		run := ask(j, "", "--json", "--by", "day")
		rig.WantEqual(t, "the activity after the job was taken up", sum(run), want)
		wantVersions(j, "d/c", "d/c added")
		wantVersions(j, "d/b", "d/b deleted", "d/b added")

		newest := rig.Lines[period](run, "period")[0]
		rig.WantEqual(t, "the period", newest.Period, "day")
		j.Restore("", "--at", newest.Moment).WantExact(j.Source.Root)
		ask(j, "").WantExit(0).WantStdout("ADDED", newest.Moment, "The oldest moment is")
		folder := sum(ask(j, "d", "--json"))
		rig.WantEqual(t, "the files that the folder has gained", folder.Added-folder.Deleted, 1)
	})
}

func TestJobsThatShareAPrefixAreSummed(t *testing.T) {
	t.Parallel()
	first := newJob(t, rig.Files{"a": "1"})
	second := rig.NewJobOn(t, first.Bucket, rig.Files{"b": "22"})
	first.Sync().WantExit(0)
	second.Sync().WantExit(0)
	syncAfter(first, write(first, "a", "333"))
	rig.WantEqual(t, "the activity", sum(ask(first, "", "--json")), activity{Added: 2, Changed: 1, Bytes: 6})
	wantVersions(first, "a", "a bytes", "a added")
	wantVersions(first, "b", "b added")
}

func wantMarked(j *rig.Job, good rig.Moment, confirmed bool) {
	j.T.Helper()
	run := ask(j, "", "--json").WantExit(0)
	found := rig.Lines[struct {
		LastGood  string `json:"last_good"`
		Confirmed bool
	}](run, "mass_change")
	marked := slices.ContainsFunc(rig.Lines[period](run, "period"), func(p period) bool { return p.MassChange })
	if len(found) != 1 || found[0].Confirmed != confirmed || !marked {
		j.T.Fatalf("want one mass change, confirmed: %v, in:\n%s", confirmed, run.Stdout)
	}
	j.Restore("", "--at", found[0].LastGood).WantExact(good.Tree.Root)
	ask(j, "").WantStdout("MASS CHANGE", "The last good moment is "+found[0].LastGood)
}

func TestAMassChangeIsMarkedAlsoOnceItIsConfirmed(t *testing.T) {
	t.Parallel()
	files := rig.EmptyFiles("d", 101)
	files["stays"] = "1"
	j := newJob(t, files, "--set=maxDeletes=5")
	good := j.StoreMoment()
	j.Source.Remove("d")
	j.Sync()
	wantMarked(j, good, false)
	j.Run("confirm-deletes").WantExit(0)
	j.Sync().WantExit(0)
	wantMarked(j, good, true)
	ask(j, "d").WantExit(0).WantStdout("d/ was deleted at ", "The last moment with d/ is ")
	j.Restore("d", "--at", rig.Lines[version](ask(j, "d", "--json"), "version")[1].Moment).WantExact(good.Tree.Path("d"))
}

func TestAMassOverwriteIsMarked(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 101, 8)
	j := newJob(t, files)
	for name := range files {
		j.Source.SetModTime(name, time.Now().AddDate(0, -1, 0))
	}
	good := j.StoreMoment()
	for name := range files {
		j.Source.Write(rig.Files{name: "encrypted"})
	}
	j.Sync()
	wantMarked(j, good, false)
	j.Run("confirm-overwrites").WantExit(0)
	j.Sync().WantExit(0)
	wantMarked(j, good, true)
}

func TestHistoryOnlyReads(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	syncAfter(j, write(j, "f", "first"), write(j, "f", "second"))
	j.Proxy.ClearLog()
	ask(j, "").WantExit(0)
	ask(j, "f").WantExit(0)
	j.WantRequests(0, slices.Concat(s3op.Writes, []s3op.Op{s3op.PutCatalog, s3op.GetObject, s3op.ListObjectVersions})...)
}
