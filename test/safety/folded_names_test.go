package safety

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"sync-agent/test/rig"
)

// Two names that the destination takes for one are one, for writing and for deleting.

func newExFATJob(t testing.TB, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	j := newDirectoryJob(t, files, flags...)
	mountExFAT(t, j.Ends[1])
	return j
}

func TestMountedExFATKeepsAFileThroughARenameOfCase(t *testing.T) {
	t.Parallel()
	renames := map[string][2]string{"file": {"docs/readme.txt", "docs/README.txt"}, "folder": {"docs", "DOCS"}}
	for _, deletes := range []string{"mirror", "keep"} {
		for name, rename := range renames {
			t.Run(name+", "+deletes, func(t *testing.T) {
				t.Parallel()
				j := newExFATJob(t, rig.Files{"docs/readme.txt": "read me", "stays": "0"}, "--set=deletes="+deletes)
				j.WantSync(rig.Counts{OK: 2})
				j.Source.Rename(rename[0], rename[1])
				j.Sync().WantExit(0)
				destinationOf(j).WantFiles(j.Source.Files())

				j.WantSync(rig.Counts{Skip: 2})
				verify(j).WantExit(0).WantStdout(`"extra":0`)
				// No record of the old spelling is left for a mirror to delete.
				j.WantSync(rig.Counts{Skip: 2}, mirror, audit)
				destinationOf(j).WantFiles(j.Source.Files())
			})
		}
	}
}

// testCollision gives a mirror two files whose names its destination takes for one. spelling is the name
// under which the destination shows a file.
func testCollision(t *testing.T, newJob jobMaker, first, second string, spelling func(string) string) {
	// Both files get one mtime, so that neither is a conflict for its age.
	addFirst := func(j *rig.Job) {
		j.Source.Write(rig.Files{first: "first"})
		j.Source.SetModTime(first, rig.LongAgo)
	}
	for name, prepare := range map[string]func(*rig.Job){
		"in one run": addFirst,
		"one after the other": func(j *rig.Job) {
			addFirst(j)
			j.WantSync(rig.Counts{OK: 2})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{"stays": "0"}, mirror)
			prepare(j)
			j.Source.Write(rig.Files{second: "second"})
			j.Source.SetModTime(second, rig.LongAgo)

			failed := onlyFailure(t, j.Sync()).Path
			want := rig.Files{}
			for name, content := range j.Source.Files().Without(failed) {
				want[spelling(name)] = content
			}
			destinationOf(j).WantFiles(want)
			for _, flags := range [][]string{nil, {audit}} {
				if again := onlyFailure(t, j.WantSync(rig.Counts{Skip: 2, Fail: 1}, flags...)).Path; again != failed {
					t.Fatalf("%q failed at first, and now %q", failed, again)
				}
				destinationOf(j).WantFiles(want)
			}

			j.Source.Remove(failed)
			wantDeletions(t, j.Sync().WantExit(0), 0, 0)
			destinationOf(j).WantFiles(want)
		})
	}
}

func TestMountedExFATTakesOneOfTwoNamesThatDifferInCase(t *testing.T) {
	t.Parallel()
	testCollision(t, newExFATJob, "docs/Makefile", "docs/makefile", func(name string) string { return name })
}

// folding is a way in which a server takes two keys for one.
type folding struct {
	fold             func(string) string
	folded, unfolded string // two spellings of one name
}

var foldings = map[string]folding{
	"case":         {fold: strings.ToLower, folded: "readme", unfolded: "README"},
	"Unicode form": {fold: norm.NFC.String, folded: "caf\u00e9", unfolded: "cafe\u0301"},
}

// newJob returns a job whose server folds each key that it is given.
func (f folding) newJob(t testing.TB, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	j := rig.NewJob(t, files, flags...)
	j.Flags = append(j.Flags, "--provider=generic")
	j.Proxy.On().Do(rig.RewriteRequest(func(r *http.Request) {
		r.URL.Path = f.fold(r.URL.Path)
		r.URL.RawPath = ""
		if query := r.URL.Query(); query.Has("prefix") {
			query.Set("prefix", f.fold(query.Get("prefix")))
			r.URL.RawQuery = query.Encode()
		}
		if source, err := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source")); err == nil && source != "" {
			r.Header.Set("X-Amz-Copy-Source", (&url.URL{Path: f.fold(source)}).EscapedPath())
		}
	}))
	return j
}

func TestABucketThatFoldsKeysKeepsAFileThroughARename(t *testing.T) {
	t.Parallel()
	for name, f := range foldings {
		for direction, rename := range map[string][2]string{"to": {f.unfolded, f.folded}, "from": {f.folded, f.unfolded}} {
			for kind, below := range map[string]string{"file": "", "folder": "/f"} {
				t.Run(kind+" "+direction+" the folded "+name, func(t *testing.T) {
					t.Parallel()
					j := f.newJob(t, rig.Files{rename[0] + below: "renamed", "stays": "0"}, mirror)
					want := rig.Files{f.folded + below: "renamed", "stays": "0"}
					j.WantSync(rig.Counts{OK: 2})
					j.Source.Rename(rename[0], rename[1])
					j.Sync().WantExit(0)
					destinationOf(j).WantFiles(want)

					j.WantSync(rig.Counts{Skip: 2}, audit)
					destinationOf(j).WantFiles(want)
					if rename[1] == f.folded { // Otherwise the listing does not have the source's spelling.
						verify(j).WantExit(0)
					}
				})
			}
		}
	}
}

func TestABucketThatFoldsKeysTakesOneOfTwoNames(t *testing.T) {
	t.Parallel()
	for name, f := range foldings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testCollision(t, f.newJob, f.folded, f.unfolded, f.fold)
		})
	}
}
