package blocking

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAKillWhileObjectsMakeWayLosesNothing(t *testing.T) {
	t.Parallel()
	points := map[string]func(*scene, takeover) *rig.Hold{
		"after a copy": func(s *scene, _ takeover) *rig.Hold { return s.Proxy.On(s3op.CopyObject).HoldReply() },
		"after a deletion": func(s *scene, c takeover) *rig.Hold {
			return s.Proxy.On(s3op.DeleteObject).Key(rig.Key(c.old)).HoldReply()
		},
		"before the write": func(s *scene, c takeover) *rig.Hold { return s.Puts(c.live).Hold() },
	}
	for point, hold := range points {
		for name, change := range takeovers {
			for _, deletes := range []string{"keep", "mirror"} {
				t.Run(strings.Join([]string{name, point, deletes}, ", "), func(t *testing.T) {
					t.Parallel()
					s := newScene(t, "bucket", deletes)
					s.become(change.from)
					s.sync()
					s.become(change.to)
					held := hold(s, change)
					s.StartSync().KillAt(held, 1)
					s.wantNothingLost()
					s.sync()
				})
			}
		}
	}
}

func TestAKillWhileFilesMakeWayInADirectoryLosesNothing(t *testing.T) {
	t.Parallel()
	for _, deletes := range []string{"keep", "mirror"} {
		s := newScene(t, "directory", deletes)
		s.become(largeFolder(90))
		s.sync()
		s.become(asFile)
		s.Launch()
		s.Daemon.Eventually("a file is being set aside", func() bool { return rig.TreeAt(t, s.Ends[1]).Has(rig.ReservedFolder) })
		s.Daemon.Kill()
		s.wantNothingLost()
		s.sync()
	}
}

func TestAnObjectThatAKillLeftWithoutARecordMakesWay(t *testing.T) {
	t.Parallel()
	inEachTakeover(t, inABucket, func(_ *testing.T, s *scene, change takeover) {
		s.become(change.to)
		held := s.Puts(change.live).HoldReply()
		s.StartSync().KillAt(held, 1)
		s.wantLiveFiles()
		s.become(change.from)
		s.sync()
	})
}
