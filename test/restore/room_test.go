package restore

import (
	"testing"

	"sync-agent/test/rig"
)

func TestRestoreGoesOnPastFilesThatCannotFit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		disk          int
		fit, tooLarge rig.Files
	}{
		"in one piece": {2 * rig.MiB, rig.RandomFiles(1, 30, rig.KiB), rig.Files{"d001/large": rig.Random(2, 3*rig.MiB)}},
		"in parts": {
			16 * rig.MiB,
			rig.Files{"a": "1", "medium": rig.Random(3, 9*rig.MiB), "z": "2"},
			rig.Files{"large": rig.Random(4, 21*rig.MiB), "larger": rig.Random(5, 24*rig.MiB)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			bucket.PutFiles("p/", c.fit)
			bucket.PutFiles("p/", c.tooLarge)
			target := rig.NewTree(t, nil)
			rig.Tmpfs(t, target.Root, c.disk)
			agent := rig.NewAgent(t, bucket)

			agent.Sync(bucket.URL("p"), target.Root).
				WantExit(3).WantCounts(rig.Counts{OK: len(c.fit), Fail: len(c.tooLarge)}).
				WantStdout("it does not fit on the destination's disk", "free some space")
			target.WantFiles(c.fit) // a draft would show

			rig.Exec(t, "mount", "-o", "remount,size=64m", target.Root)
			agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
			bucket.WantTree("p", target)
		})
	}
}
