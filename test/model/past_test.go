package model

import (
	"fmt"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// The same scripts on a bucket that keeps versions. Whenever the agent says that it has caught up, the tree
// is copied. At the end each of those moments must come back exactly, and be shown so, whatever has happened since.
func TestPastModel(t *testing.T) {
	t.Parallel()
	seeds := 2
	kills := 3
	if soaking() {
		seeds = 20
		kills = 8
	}
	totals := newTotals(t)
	for seed := range seeds {
		world := world{from: directoryEnd, to: bucketEnd, hardLinks: true, versioned: true, deletes: []string{"keep", "mirror"}[seed%2]}
		// With versioning, the other servers never let a name pass between a file and a folder.
		world.mixedNames = rig.ServerKind() == s3server.MinIO
		world.largeFiles = soaking() && seed%5 == 0
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world.deletes), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals)
			m.converge()
			m.play(world.script(kills).Example(seed))
			m.converge()
			m.wantMoments(m.moments)
			kept := m.prune()
			m.wantMoments(kept)
			m.wantPutBack(kept[0])
			m.job.Daemon.Stop().WantExit(0)
		})
	}
}

// noteMoment is called when the agent has caught up.
func (m *model) noteMoment() {
	if m.world.versioned {
		m.moments = append(m.moments, rig.Moment{Time: time.Now(), Tree: m.job.Source.Snapshot()})
		m.totals.add(countMoments)
	}
}

func (m *model) wantMoments(moments []rig.Moment) {
	for _, moment := range moments {
		m.job.Restore("", "--at", moment.At()).WantExact(moment.Tree.Root)
		m.job.WantMountable(moment)
	}
}

// prune thins the first half of the history away, beside the running agent. It returns the moments that must be left.
func (m *model) prune() []rig.Moment {
	kept := m.moments[len(m.moments)/2:]
	var later int
	for _, moment := range m.job.Prune("last=10000", "--dry-run").WantExit(0).KeptMoments() {
		written, err := time.Parse(time.RFC3339Nano, moment)
		m.job.Must(err)
		if written.After(kept[0].Time) {
			later++
		}
	}
	// One more is the first kept moment's own head, and the agent may write another meanwhile.
	m.job.Prune(fmt.Sprint("last=", later+2)).WantExit(0)
	return kept
}

// wantPutBack restores a moment in place, beside the running agent.
func (m *model) wantPutBack(moment rig.Moment) {
	source := m.job.Source.Root
	rig.NewAgent(m.t, m.job.Bucket).Run("restore", "--exact", "--yes", "--at", moment.At(), m.job.Bucket.URL(rig.Prefix), source).WantExit(0)
	rig.WantSameTree(m.t, moment.Tree.Root, source, "--exclude", rig.ReservedFolder)
}
