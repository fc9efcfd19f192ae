package model

import (
	"fmt"
	"os"
	"testing"
)

// The same scripts, judged by the way back: whenever the agent says that it has caught up,
// a restore on another machine gives exactly the tree.
func TestRestoreModel(t *testing.T) {
	t.Parallel()
	seeds := 4
	kills := 2
	if soaking() {
		seeds = 40
		kills = 8
	}
	totals := newTotals(t)
	for seed := range seeds {
		deletes := []string{"keep", "mirror"}[seed%2]
		world := world{from: directoryEnd, to: bucketEnd, mixedNames: true, hardLinks: true, deletes: deletes}
		world.largeFiles = soaking() && seed%5 == 0
		t.Run(fmt.Sprintf("seed=%d,%s", seed, deletes), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals)
			m.play(world.script(kills).Example(seed))
			m.converge()
			m.job.Daemon.Stop().WantExit(0)
		})
	}
}

func (m *model) convergeToRestore() {
	var output []byte
	defer func() {
		if m.t.Failed() {
			m.t.Logf("the last status:\n%s", output)
		}
	}()
	if m.world.versioned {
		// A name outside the tree is in the link count that a view shows, but not in that of the moment's copy.
		m.job.Must(os.RemoveAll(m.outside.Path("dir")))
	}
	m.job.Daemon.Eventually("the agent has caught up", func() bool {
		var err error
		output, err = m.job.Agent.Command("status", "--wait", "--failed").CombinedOutput()
		return err == nil
	})
	m.job.WantRestorable()
	m.noteMoment()
	m.checkReads()
}
