package fleet

import (
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// layout is how a source is cut, and what else one run leaves for the next.
type layout struct {
	Ends   string      // a digest of the source and the destination
	Asked  int         // the order's Shards, of which a source of few files has fewer
	Cuts   []entry.Key // the last key of each shard but the last
	Homes  []string    // for each shard, the worker that has its state, or empty
	Notes  []notes     // for each shard
	Mounts []entry.Path
	// SourceKnown is set once a run has found every file that the job has stored, or a user has confirmed that the rest were deleted.
	SourceKnown bool
	// Deleted outlasts the shards' states, which count the same.
	Deleted deletionLog
}

// notes are what a shard's state cannot be trusted to remember, since the next run may not have that state.
type notes struct {
	// Emptied is set while the source has no files left in the shard.
	Emptied bool `json:",omitempty"`
	// Lost is set from when the shard has had to leave its state behind until it has Claimed.
	Lost bool `json:",omitempty"`
	// Claimed is set once its present state has taken on the orphans of all earlier ones.
	Claimed bool `json:",omitempty"`
	// Held is set while its deletions wait for a confirmation.
	Held bool `json:",omitempty"`
	// Orphans are those that the last run has counted, and so all that a confirmation may cover.
	Orphans state.Orphans `json:",omitzero"`
}

func (l *layout) span(shard int) (span entry.Span) {
	if shard > 0 {
		span.After = l.Cuts[shard-1]
	}
	if shard < len(l.Cuts) {
		span.Through = l.Cuts[shard]
	}
	return span
}

// task is the shard's first pass.
func (l *layout) task(order Order, shard int) task {
	t := task{Order: order, Number: shard + 1, Span: l.span(shard), Ends: l.Ends, MayBeEmpty: l.Notes[shard].Emptied}
	for _, top := range l.Mounts {
		if t.Span.Meets(entry.Key(entry.Naming{}.Spell(top))) {
			t.Mounts = append(t.Mounts, top)
		}
	}
	return t
}

// move gives a shard a home, and reports whether that is a new one.
func (l *layout) move(shard int, worker string) bool {
	former := l.Homes[shard]
	if former == worker {
		return false
	}
	l.Homes[shard] = worker
	l.Notes[shard].Claimed = false
	l.Notes[shard].Lost = l.Notes[shard].Lost || former != ""
	return true
}

// succeed has a fresh layout take the place of one with other cuts.
func (l *layout) succeed(former *layout) {
	l.SourceKnown = former.SourceKnown
	l.Deleted = former.Deleted
	for shard := range l.Notes {
		l.Notes[shard].Lost = true
	}
}

// deletionLog has the job's unconfirmed deletions by the hour, oldest first.
type deletionLog []deletedInHour

type deletedInHour struct {
	Hour  time.Time
	Files int64
}

func (log deletionLog) lastDay(now time.Time) deletionLog {
	dayBefore := now.Truncate(time.Hour).Add(-24 * time.Hour)
	return slices.DeleteFunc(slices.Clone(log), func(d deletedInHour) bool { return d.Hour.Before(dayBefore) })
}

func (log deletionLog) files() (sum int64) {
	for _, deleted := range log {
		sum += deleted.Files
	}
	return sum
}

func (log deletionLog) with(now time.Time, files int64) deletionLog {
	log = log.lastDay(now)
	hour := now.Truncate(time.Hour)
	switch last := len(log) - 1; {
	case files <= 0:
	case last >= 0 && log[last].Hour.Equal(hour):
		log[last].Files += files
	default:
		log = append(log, deletedInHour{Hour: hour, Files: files})
	}
	return log
}
