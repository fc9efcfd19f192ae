package safety

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// When a link or a folder takes a file's name, the file's object may be the only stored copy of it.

var successors = map[string]rig.Files{"a link": {"x.rclonelink": "y"}, "a folder": {"x/": ""}}

func wantSetAside(t *testing.T, j *rig.Job, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Values(destinationOf(j).SetAside())); !slices.Equal(got, want) {
		t.Fatalf("%q is set aside, want %q", got, want)
	}
}

func TestAMirrorKeepsAMovedFileUntilItsNewNameIsStored(t *testing.T) {
	t.Parallel()
	for kind, newJob := range jobsByDestination {
		for name, successor := range successors {
			t.Run(name+" in a "+kind, func(t *testing.T) {
				t.Parallel()
				j := newJob(t, rig.Files{"x": "the only copy", "stays": "0"}, mirror)
				j.WantSync(rig.Counts{OK: 2})
				j.Source.Rename("x", "y")
				j.Source.Write(successor)
				rig.Exec(t, "touch", "--no-dereference", "--date=2001-02-03", j.Source.Path("x"))

				wantDeletions(t, j.Sync("--set=ignoreModifiedTimeLessThanSeconds=3600").WantExit(0), 0, 0)
				wantSetAside(t, j, "the only copy")

				wantDeletions(t, j.Sync().WantExit(0), 1, 0)
				wantSetAside(t, j)
				destinationOf(j).WantFiles(j.Source.Files())
			})
		}
	}
}

func TestFilesThatBecomeLinksCountTowardsMaxDeletes(t *testing.T) {
	t.Parallel()
	const count = 120
	files := rig.Files{}
	links := rig.Files{}
	for i := range count {
		files[fmt.Sprint("f", i)] = "bytes"
		links[fmt.Sprint("f", i, ".rclonelink")] = "/nowhere"
	}
	j := newDirectoryJob(t, files, mirror)
	j.WantSync(rig.Counts{OK: count})
	j.Source.Write(links)

	wantDeletions(t, j.Sync("--dry-run"), 0, count)
	wantDeletions(t, j.Sync().WantExit(3), 0, count)
	rig.WantEqual(t, "files set aside", len(destinationOf(j).SetAside()), count)

	j.Agent.Run("confirm-deletes").WantExit(0)
	wantDeletions(t, j.Sync("--exclude=.*").WantExit(0), count, 0)
	wantSetAside(t, j)
}

func TestAMirrorThatCannotSetAFileAsideDeletesItInDueCourse(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"x": "the only copy", "stays": "0"}, mirror)
	j.WantSync(rig.Counts{OK: 2})
	j.Proxy.On(s3op.CopyObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	refusal := j.Puts("y").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.Source.Rename("x", "y")
	j.Source.Write(successors["a link"])

	j.WantSync(rig.Counts{OK: 1, Skip: 1, Fail: 1})
	rig.WantEqual(t, "the old object", j.Bucket.Get("p/x"), "the only copy")

	refusal.Remove()
	j.WantSync(rig.Counts{OK: 1, Skip: 2, Deleted: 1})
	j.WantMirrored()
}

func TestAnUncommittedEditStaysUntilTheLinkThatTakesItsNameIsStored(t *testing.T) {
	t.Parallel()
	edits := map[s3op.Op]string{s3op.PutObject: "never recorded", s3op.CompleteMultipartUpload: rig.Random(1, 4*rig.KiB)}
	for lastRequest, edit := range edits {
		t.Run(string(lastRequest), func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"x": "recorded"}, "--set=smallFileThreshold=1KiB")
			j.WantSync(rig.Counts{OK: 1})
			j.Source.Write(rig.Files{"x": edit})
			write := j.Proxy.On(lastRequest).Key(rig.Key("x")).HoldReply()
			j.StartSync().KillAt(write, 1)

			j.Source.Remove("x")
			j.Source.Write(successors["a link"])
			refusal := j.Puts("x.rclonelink").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
			j.WantSync(rig.Counts{Fail: 1})
			rig.WantEqual(t, "the old object", j.Bucket.Get("p/x"), edit)

			refusal.Remove()
			j.WantSync(rig.Counts{OK: 1})
			wantSetAside(t, j, edit)
		})
	}
}
