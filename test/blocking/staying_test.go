package blocking

import (
	"net/http"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// takeover is a name that passes from one form to another.
type takeover struct {
	from, to rig.Files
	// old is a file of the first form, and live one of the second.
	old, live string
}

var takeovers = map[string]takeover{
	"file to folder": {from: asFile, to: rig.Files{"out/a": "first"}, old: "out", live: "out/a"},
	"folder to file": {from: asFolder, to: asFile, old: "out/a", live: "out"},
}

// inEachTakeover runs the test under keep, once the first form is stored.
func inEachTakeover(t *testing.T, destinations []string, test func(*testing.T, *scene, takeover)) {
	t.Helper()
	for _, destination := range destinations {
		for name, change := range takeovers {
			t.Run(name+" in a "+destination, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, destination, "keep")
				s.become(change.from)
				s.sync()
				test(t, s, change)
			})
		}
	}
}

var (
	inABucket = []string{"bucket"}
	anywhere  = []string{"bucket", "directory"}
)

// wantBlocked makes two runs, since the first may forget what the second needs to know.
func (s *scene) wantBlocked(path, cause string, flags ...string) {
	s.T.Helper()
	for range 2 {
		s.Sync(flags...).WantExit(3).WantFailure(path, cause)
	}
}

func TestAnObjectThatSomeoneHasReplacedStays(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(_ *testing.T, s *scene, change takeover) {
		s.put(change.old, "someone's work")
		s.become(change.to)
		s.wantBlocked(change.live, "in the way")
		s.wantInPlace(change.old, "someone's work")

		s.remove(change.old)
		s.Sync().WantExit(0)
		s.wantLiveFiles()
	})
}

func TestAnotherJobsObjectStays(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(t *testing.T, s *scene, change takeover) {
		s.Source = rig.NewTree(t, s.Source.Files())
		s.Ends[0] = s.Source.Root
		s.Sync().WantExit(0)
		s.become(change.to)
		s.wantBlocked(change.live, "in the way")
		s.wantInPlace(change.old, change.from[change.old])
	})
}

func TestAnUnrecordedObjectStays(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(_ *testing.T, s *scene, change takeover) {
		s.LoseState()
		s.become(change.to)
		s.wantBlocked(change.live, "in the way", "--set=catalog=false")
		s.wantInPlace(change.old, change.from[change.old])
	})
}

func TestAnObjectThatWasPutIntoTheFolderSinceTheAuditStays(t *testing.T) {
	t.Parallel()
	for _, destination := range anywhere {
		s := newScene(t, destination, "keep")
		s.become(asFolder)
		s.sync()
		s.put("out/deep/theirs", "someone's work")
		s.become(asFile)
		s.wantBlocked("out", "")
		s.wantInPlace("out/deep/theirs", "someone's work")

		s.remove("out/deep/theirs")
		s.sync()
	}
}

func TestAnExcludedObjectStays(t *testing.T) {
	t.Parallel()
	for _, destination := range anywhere {
		s := newScene(t, destination, "keep")
		s.become(asFolder)
		s.sync()
		s.become(asFile)
		s.wantBlocked("out", "excluded", "--exclude=c")
		s.wantInPlace("out/private/c", "third")
		s.sync()
	}
}

func TestOverwriteNeverMovesNothing(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, anywhere, func(t *testing.T, s *scene, change takeover) {
		s.become(change.to)
		s.wantBlocked(change.live, "overwrite: never", "--set=overwrite=never")
		s.wantInPlace(change.old, change.from[change.old])
		rig.WantEqual(t, "objects set aside", len(s.setAside()), 0)
	})
}

func TestAReversedRunMovesNothing(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(t *testing.T, s *scene, change takeover) {
		s.become(change.to)
		want := s.Source.Files()
		s.Agent.Sync(mirror, s.Ends[1], s.Ends[0]).WantExit(3)
		s.Source.WantFiles(want)
		rig.WantEqual(t, "files set aside", len(s.Source.SetAside()), 0)
	})
}

func TestAMoveThatIsRefusedFailsOnlyTheLivePath(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(_ *testing.T, s *scene, change takeover) {
		s.become(change.to)
		refusal := s.Proxy.On(s3op.CopyObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
		s.wantBlocked(change.live, "cannot be set aside")
		s.WantSync(rig.Counts{Skip: 1, Fail: 1})
		s.wantInPlace(change.old, change.from[change.old])

		refusal.Remove()
		s.sync()
	})
}
