package blocking

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"sync-agent/test/rig"
)

const mirror = "--set=deletes=mirror"

// The forms of the name "out". No two files have the same bytes.
var (
	asFile   = rig.Files{"out": "the file"}
	asLink   = rig.Files{"out.rclonelink": "the/target"}
	asFolder = rig.Files{"out/a": "first", "out/nothing": "", "out/deep/er/b": "second", "out/private/c": "third", "out/empty/": ""}
)

// scene is a job whose destination is a bucket, or else a directory.
type scene struct {
	*rig.Job
	mirrors bool
	// stored are the bytes of every file that a run is known to have stored.
	stored []string
}

func newScene(t *testing.T, destination, deletes string) *scene {
	t.Helper()
	files := rig.Files{"stays": "so that no mirror is emptied"}
	s := &scene{mirrors: deletes == "mirror"}
	if destination == "bucket" {
		s.Job = rig.NewJob(t, files)
	} else {
		s.Job = rig.NewJobOn(t, rig.NewFakeBucket(t), files)
		s.Bucket = nil
		s.Ends[1] = rig.Dir(t)
	}
	s.Set("deletes=" + deletes)
	return s
}

// inEachScene runs the test for both kinds of destination, under keep and under mirror.
func inEachScene(t *testing.T, test func(*testing.T, *scene)) {
	t.Helper()
	for _, destination := range []string{"bucket", "directory"} {
		for _, deletes := range []string{"keep", "mirror"} {
			t.Run(destination+" "+deletes, func(t *testing.T) {
				t.Parallel()
				test(t, newScene(t, destination, deletes))
			})
		}
	}
}

// become gives the name "out" another form. Nil leaves it free.
func (s *scene) become(form rig.Files) {
	s.T.Helper()
	s.Source.Remove("out")
	s.Source.Write(form)
	if form["out/private/c"] != "" {
		s.Source.Chmod("out/private", 0o700) // so that it has a marker
	}
}

// files are those that a listing of the destination shows, as they are read back.
func (s *scene) files() rig.Files {
	if s.Bucket == nil {
		return rig.TreeAt(s.T, s.Ends[1]).Files()
	}
	return s.Bucket.Files(rig.Prefix)
}

func (s *scene) setAside() []string {
	if s.Bucket == nil {
		return slices.Sorted(maps.Values(rig.TreeAt(s.T, s.Ends[1]).SetAside()))
	}
	return slices.Sorted(maps.Values(s.Bucket.SetAside(rig.Prefix)))
}

// sync makes a one-off run, after which a mirror must have nothing but the source's files.
func (s *scene) sync() rig.Result {
	s.T.Helper()
	result := s.Sync().WantExit(0)
	s.wantLiveFiles()
	if !s.mirrors {
		s.wantNothingLost()
		return result
	}
	if diff := s.Source.Files().Diff(s.files()); diff != "" {
		s.T.Fatalf("in the mirror:\n%s", diff)
	}
	if left := s.setAside(); len(left) > 0 {
		s.T.Fatalf("the mirror still has %q set aside", left)
	}
	return result
}

// wantLiveFiles requires that each of the source's files can be listed and read at the destination.
func (s *scene) wantLiveFiles() {
	s.T.Helper()
	if diff := s.lacking(s.files()); diff != "" {
		s.T.Fatalf("at the destination:\n%s", diff)
	}
	s.stored = slices.AppendSeq(s.stored, maps.Values(s.Source.Files()))
}

// awaitLiveFiles does without status --wait, which scans, and would wait for a mirror's delayed deletions.
func (s *scene) awaitLiveFiles() {
	s.T.Helper()
	s.AwaitStatus("the live files are stored", func(status rig.Status) bool {
		if status.Backlog > 0 || status.Failed > 0 {
			return false
		}
		if s.Bucket != nil {
			return s.lacking(s.files()) == ""
		}
		listed, err := rig.TreeAt(s.T, s.Ends[1]).Read()
		return err == nil && s.lacking(listed) == ""
	})
	s.stored = slices.AppendSeq(s.stored, maps.Values(s.Source.Files()))
}

// lacking says which of the source's files are not among those listed.
func (s *scene) lacking(listed rig.Files) string {
	live := s.Source.Files()
	maps.DeleteFunc(listed, func(name, _ string) bool {
		_, isLive := live[name]
		return !isLive
	})
	return live.Diff(listed)
}

func (s *scene) wantNothingLost() {
	s.T.Helper()
	// In this order, so that no object is missed that is on its way from the one to the other.
	have := slices.Collect(maps.Values(s.files()))
	have = append(have, s.setAside()...)
	for _, bytes := range s.stored {
		if !slices.Contains(have, bytes) {
			s.T.Fatalf("the bytes %.40q are nowhere at the destination", bytes)
		}
	}
}

// put writes to the destination as another tool would.
func (s *scene) put(name, bytes string) {
	s.T.Helper()
	if s.Bucket == nil {
		rig.TreeAt(s.T, s.Ends[1]).Write(rig.Files{name: bytes})
	} else {
		s.Bucket.Put(rig.Key(name), bytes)
	}
}

// remove deletes from the destination as a user would.
func (s *scene) remove(name string) {
	s.T.Helper()
	if s.Bucket == nil {
		s.Must(os.Remove(rig.TreeAt(s.T, s.Ends[1]).Path(name)))
	} else {
		s.Bucket.Delete(rig.Key(name))
	}
}

func (s *scene) wantInPlace(name, want string) {
	s.T.Helper()
	rig.WantEqual(s.T, "the destination's "+name, s.files()[name], want)
}

func largeFolder(count int) rig.Files {
	files := rig.Files{}
	for i := range count {
		files[fmt.Sprintf("out/%d/%d", i%3, i)] = fmt.Sprint("number ", i)
	}
	return files
}
