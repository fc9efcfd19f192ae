package fleet

import (
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/guard"
)

func TestDeletionsAreJudgedOnTheJobsTotals(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	waiting := func(n int64) *state.Deletions { return &state.Deletions{Files: 200, Waiting: n} }
	confirmed := &state.Deletions{Files: 200, Confirmed: 60}
	for name, test := range map[string]struct {
		shards  []*state.Deletions // nil has not got to its end
		wasHeld bool
		isNew   bool // the source
		deleted deletionLog
		release guard.Release
		held    int64
	}{
		"one shard is emptied":     {shards: []*state.Deletions{{Files: 9, Waiting: 9}, waiting(0)}, release: guard.ReleaseAll},
		"all are emptied":          {shards: []*state.Deletions{{Files: 9, Waiting: 9}, {Files: 1, Waiting: 1}}, release: guard.ReleaseConfirmed, held: 10},
		"too many together":        {shards: []*state.Deletions{waiting(60), waiting(60)}, release: guard.ReleaseConfirmed, held: 120},
		"a shard has broken off":   {shards: []*state.Deletions{confirmed, nil}, release: guard.ReleaseNone, held: 60},
		"one worker has confirmed": {shards: []*state.Deletions{confirmed, waiting(60)}, wasHeld: true, release: guard.ReleaseConfirmed, held: 60},
		"a few of a new source":    {shards: []*state.Deletions{waiting(1)}, isNew: true, release: guard.ReleaseConfirmed, held: 1},
		"one worker has confirmed those of a new source": {
			shards: []*state.Deletions{{Files: 200, Confirmed: 1}, waiting(1)}, isNew: true, wasHeld: true, release: guard.ReleaseConfirmed, held: 1,
		},
		"with the day's": {
			shards: []*state.Deletions{waiting(60)}, deleted: deletionLog{}.with(now.Add(-23*time.Hour), 60), release: guard.ReleaseConfirmed, held: 60,
		},
		"a day later": {
			shards: []*state.Deletions{waiting(60)}, deleted: deletionLog{}.with(now.Add(-25*time.Hour), 60), release: guard.ReleaseAll,
		},
		"after a confirmation": {
			shards: []*state.Deletions{confirmed, waiting(60)}, deleted: deletionLog{}.with(now, 60), release: guard.ReleaseAll,
		},
	} {
		r := &run{plan: plan{Mirror: true, MaxDeletes: guard.DeleteCap{Percent: 10}}, layout: layout{SourceKnown: !test.isNew, Deleted: test.deleted}}
		for _, deletions := range test.shards {
			var shard shardRun
			if deletions != nil {
				shard.total.Findings = &findings{Tally: guard.Tally{Deletions: *deletions}}
			}
			r.shards = append(r.shards, shard)
			r.layout.Notes = append(r.layout.Notes, notes{Held: test.wasHeld})
		}
		if got := r.judgeDeletions(now); got.Release != test.release || got.Held != test.held {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
