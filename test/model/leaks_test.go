package model

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"sync-agent/test/rig"
)

// A gauge's slack is the growth that is allowed: what pools may gain, whatever the number of rounds.
var gauges = []struct {
	name   string
	slack  float64
	warmUp int // the rounds that pass before it is first read
}{
	{"process_open_fds", 20, 1},
	{"go_goroutines", 30, 1},
	{"go_gc_heap_live_bytes", 4 * rig.MiB, 1},
	{"process_resident_memory_bytes", 8 * rig.MiB, 4}, // the allocators take about 7 MB once, in the first reloads
}

// One agent lives through the model's changes and faults. At rest it must then hold no more than
// after its first rounds.
func TestDaemonModelLeaksNothing(t *testing.T) {
	t.Parallel()
	chosen := worlds()[4:5]
	watched := gauges[:3] // the race detector's memory is not flat
	rounds := 2
	steps := 40
	if soaking() {
		chosen = worlds()
		watched = gauges
		rounds = 10
		steps = 250
	}
	ops := slices.DeleteFunc(slices.Clone(whileRunning), func(op operation) bool { return op == opStop })
	totals := newTotals(t)
	for seed, world := range chosen {
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals, "listen=127.0.0.1:0")
			monitor := m.job.Agent.FindMonitor(m.job.Daemon)
			first := map[string]float64{}
			for round := range rounds {
				m.play(rapid.SliceOfN(world.randomStep(ops), steps, steps).Example(seed*rounds + round))
				m.converge()
				for _, gauge := range watched {
					if round+1 == gauge.warmUp {
						first[gauge.name] = monitor.Series(gauge.name)
					}
				}
			}
			for _, gauge := range watched {
				last := awaitFlat(t, monitor, gauge.name, first[gauge.name], gauge.slack)
				t.Logf("%s: %.0f after round %d, %.0f after %d", gauge.name, first[gauge.name], gauge.warmUp, last, rounds)
			}
		})
	}
}

// awaitFlat waits, since idle connections are closed only after a while.
func awaitFlat(t *testing.T, monitor *rig.Monitor, gauge string, first, slack float64) (last float64) {
	defer func() {
		if t.Failed() {
			t.Logf("%s went from %.0f to %.0f", gauge, first, last)
		}
	}()
	monitor.Daemon.Eventually(gauge+" is back where it was", func() bool {
		last = monitor.Series(gauge)
		return last > 0 && last <= first+slack
	})
	return last
}
