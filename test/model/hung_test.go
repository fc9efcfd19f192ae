package model

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// The same scripts, with the tree behind a FUSE mount that hangs at random, for more or less time than the agent waits.
func TestHungMountModel(t *testing.T) {
	t.Parallel()
	seeds := 1
	kills := 2
	if soaking() {
		seeds = 6
		kills = 4
	}
	totals := newTotals(t)
	for seed := range seeds {
		world := world{from: directoryEnd, to: bucketEnd, hangs: true, deletes: []string{"mirror", "keep"}[seed%2]}
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world.deletes), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals, "rescanInterval=150ms")
			m.play(world.script(kills).Example(seed))
			m.converge()
			m.job.Daemon.Stop().WantExit(0)
		})
	}
}

// mountThatHangs shows the tree at the folder that it returns. The mount hangs only while the network has faults too.
func (m *model) mountThatHangs(seed uint64) string {
	point := rig.Dir(m.t)
	mount := rig.MountFUSE(m.t, m.job.Source.Root, point)
	random := rand.New(rand.NewPCG(seed, 1))
	ended := make(chan struct{})
	pause := func(most time.Duration) (goesOn bool) {
		select {
		case <-time.After(time.Duration(random.Int64N(int64(most)))):
			return true
		case <-ended:
			return false
		}
	}
	var hanging sync.WaitGroup
	hanging.Go(func() {
		for pause(stallTimeout / 2) {
			if m.network.faulty.Load() {
				mount.Hang()
				m.totals.add(countHangs)
				pause(stallTimeout)
				mount.Resume()
			}
		}
	})
	m.t.Cleanup(func() {
		close(ended)
		hanging.Wait()
	})
	return point
}
