package test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"sync-agent/test/rig"
)

// modelGauges have the growth that is allowed: what pools may gain, whatever the number of rounds.
var modelGauges = []struct {
	name  string
	slack float64
}{
	{"process_open_fds", 20},
	{"go_goroutines", 30},
	{"go_gc_heap_live_bytes", 4 * rig.MiB},
	{"process_resident_memory_bytes", 8 * rig.MiB},
}

// One agent lives through the model's changes and faults. At rest it must then hold no more than
// after the first round.
func TestDaemonModelLeaksNothing(t *testing.T) {
	t.Parallel()
	worlds, gauges, rounds, steps := modelWorlds()[4:5], modelGauges[:3], 2, 40 // the race detector's memory is not flat
	if modelSoaks() {
		worlds, gauges, rounds, steps = modelWorlds(), modelGauges, 10, 250
	}
	ops := slices.DeleteFunc(slices.Clone(modelWhileRunning), func(op modelOp) bool { return op == modelStop })
	totals := newModelTotals(t)
	for seed, world := range worlds {
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals, "listen=127.0.0.1:0")
			monitor := monitorFind(t, m.agent, m.Process)
			first := map[string]float64{}
			for round := range rounds {
				m.play(rapid.SliceOfN(world.step(ops), steps, steps).Example(seed*rounds + round))
				m.converge()
				for _, gauge := range gauges {
					if round == 0 {
						first[gauge.name] = monitor.series(gauge.name)
					}
				}
			}
			for _, gauge := range gauges {
				last := modelAwaitFlat(monitor, gauge.name, first[gauge.name], gauge.slack)
				t.Logf("%s: %.0f after one round, %.0f after %d", gauge.name, first[gauge.name], last, rounds)
			}
		})
	}
}

// modelAwaitFlat waits, since idle connections are closed only after a while.
func modelAwaitFlat(monitor *monitored, gauge string, first, slack float64) (last float64) {
	defer func() {
		if monitor.t.Failed() {
			monitor.t.Logf("%s went from %.0f to %.0f", gauge, first, last)
		}
	}()
	monitor.Eventually(gauge+" is back where it was", func() bool {
		last = monitor.series(gauge)
		return last > 0 && last <= first+slack
	})
	return last
}
