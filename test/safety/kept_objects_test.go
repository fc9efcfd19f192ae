package safety

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// With deletes: keep, an object that is in a live path's way is set aside and not destroyed.

// The forms of the path "thing". No two have the same bytes.
var (
	asFile   = rig.Files{"thing": "the only copy"}
	asLink   = rig.Files{"thing.rclonelink": "some/target"}
	asFolder = rig.Files{"thing/inner": "in the folder"}
)

type typeChange struct {
	from, to rig.Files
	kept     string
}

var typeChanges = map[string]typeChange{
	"file to link":   {from: asFile, to: asLink, kept: "the only copy"},
	"file to folder": {from: asFile, to: asFolder, kept: "the only copy"},
	"link to file":   {from: asLink, to: asFile, kept: "some/target"},
	"link to folder": {from: asLink, to: asFolder, kept: "some/target"},
}

func replaceThing(j *rig.Job, with rig.Files) {
	j.T.Helper()
	j.Source.Remove("thing")
	j.Source.Write(with)
}

// wantKept requires that exactly these contents are set aside, under whatever names.
func wantKept(t *testing.T, in destination, want ...string) {
	t.Helper()
	got := slices.Sorted(maps.Values(in.SetAside()))
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("what is set aside is %q, want %q", got, want)
	}
}

func TestKeepSetsAsideTheObjectOfAPathThatChangesType(t *testing.T) {
	t.Parallel()
	for kind, newJob := range jobsByDestination {
		for name, change := range typeChanges {
			t.Run(name+" in a "+kind, func(t *testing.T) {
				t.Parallel()
				j := newJob(t, change.from)
				j.WantSync(rig.Counts{OK: 1})
				replaceThing(j, change.to)
				result := j.Sync()
				wantKept(t, destinationOf(j), change.kept)
				result.WantExit(0).WantCounts(rig.Counts{OK: 1})
				destinationOf(j).WantFiles(change.to)

				j.WantSync(rig.Counts{Skip: 1}, audit)
				wantKept(t, destinationOf(j), change.kept)
				verify(j).WantExit(0).WantStdout(`"extra":0`)
				if j.Bucket != nil {
					restored := rig.NewTree(t, nil)
					j.Agent.Sync(j.Ends[1], restored.Root).WantExit(0).WantCounts(rig.Counts{OK: 1})
					restored.WantFiles(change.to)
				}
			})
		}
	}
}

func TestKeepSetsAsideEachObjectThatAPathHasHad(t *testing.T) {
	t.Parallel()
	for kind, newJob := range jobsByDestination {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, nil)
			for _, form := range []rig.Files{asFile, asLink, {"thing": "a second file"}, asFolder} {
				replaceThing(j, form)
				j.WantSync(rig.Counts{OK: 1})
			}
			wantKept(t, destinationOf(j), "the only copy", "some/target", "a second file")
		})
	}
}

func TestKeepSetsAsideWhatChangesTypeInASourceBucket(t *testing.T) {
	t.Parallel()
	for kind, newCopy := range copiesByDestination {
		for name, change := range typeChanges {
			t.Run(name+" in a "+kind, func(t *testing.T) {
				t.Parallel()
				upload := rig.NewJob(t, change.from, mirror)
				upload.WantSync(rig.Counts{OK: 1})
				job := newCopy(t, upload.Bucket, upload.Bucket)
				job.agent.Sync(job.args...).WantExit(0)

				replaceThing(upload, change.to)
				upload.Sync().WantExit(0)
				job.agent.Sync(job.args...).WantExit(0)
				wantKept(t, job.destination, change.kept)
				job.destination.WantFiles(change.to)
			})
		}
	}
}

func TestKeepFailsTheLivePathIfTheOldObjectCannotBeSetAside(t *testing.T) {
	t.Parallel()
	for name, change := range typeChanges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, change.from)
			j.WantSync(rig.Counts{OK: 1})
			replaceThing(j, change.to)
			refusal := j.Proxy.On(s3op.CopyObject, s3op.UploadPartCopy).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
			for range 2 {
				result := j.Sync()
				for key, want := range change.from {
					if got, _ := j.Bucket.Lookup("p/" + key); got != want {
						t.Fatalf("the old object holds %q, want %q", got, want)
					}
				}
				failures := fileLines(result.WantExit(3), "fail")
				if len(failures) == 0 || !strings.HasPrefix(failures[0].Path, "thing") {
					t.Fatalf("the failures are %+v, want one of the live path", failures)
				}
			}

			refusal.Remove()
			j.Sync().WantExit(0)
			wantKept(t, destinationOf(j), change.kept)
			destinationOf(j).WantFiles(change.to)
		})
	}
}

func TestASourcePathAmongTheKeptObjectsIsANamedFailure(t *testing.T) {
	t.Parallel()
	for kind, newJob := range jobsByDestination {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{".sync-agent/kept/x": "a restore would leave this out", "stays": "0"})
			if failure := onlyFailure(t, j.Sync()); failure.Path != ".sync-agent/kept/x" {
				t.Errorf("the failure is %+v", failure)
			}
			wantKept(t, destinationOf(j))
			destinationOf(j).WantFiles(rig.Files{"stays": "0"})
		})
	}
}
