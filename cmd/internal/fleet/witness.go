package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
)

// Each worker has its own mounts and lists. One that sees an empty folder where the others see files would take its
// shards' files for deleted, and they may be too few to pass the job's cap. In a verification it would take their
// objects for extra ones, and compare nothing. So the workers check each other.

// departure is a file that a worker has found to have left the source.
type departure struct {
	Worker string
	Path   entry.Path
}

// sighting is a departed file that a witness has found in its own view of the source.
type sighting struct {
	departure
	Witness string
}

// departuresPerShard is the size of a shard's sample. Where there are many shards, fewer of each are looked for.
const departuresPerShard = 8

func sampleDepartures(index *state.Reader, worker string) (departures []departure, err error) {
	records, err := index.SampleDeparted(departuresPerShard)
	for _, record := range records {
		departures = append(departures, departure{Worker: worker, Path: record.Path})
	}
	return departures, err
}

// extraSample is a reservoir sample of the files that a verification's extra objects would have had.
type extraSample struct {
	worker string

	mu         sync.Mutex
	offered    int
	departures []departure
}

func (s *extraSample) offer(path entry.Path) {
	if !fs.ValidPath(string(path)) { // a marker, or a key that no file could have
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offered++
	extra := departure{Worker: s.worker, Path: path}
	if len(s.departures) < departuresPerShard {
		s.departures = append(s.departures, extra)
	} else if place := rand.IntN(s.offered); place < departuresPerShard {
		s.departures[place] = extra
	}
}

// callWitnesses has each worker look for some files of each shard whose departures another has found.
func (r *run) callWitnesses(ctx workflow.Context) {
	if !r.plan.LocalSource || r.blindSpot() != "" {
		return
	}
	departures := r.departuresAtStake()
	sightings := r.lookFor(ctx, departures, func(d departure, home string) bool { return d.Worker != home })
	// A file may have come back since. If so, the worker that missed it sees it now too.
	sighted := slices.DeleteFunc(departures, func(d departure) bool { return !slices.ContainsFunc(sightings, d.isIn) })
	returned := r.lookFor(ctx, sighted, func(d departure, home string) bool { return d.Worker == home })
	for _, s := range sightings {
		if !slices.ContainsFunc(returned, s.isIn) && ctx.Err() == nil {
			r.disagree(s.Witness, &outcome{Exit: report.Incomplete, Faults: []fault{{
				Cause: fmt.Sprintf("%s sees %s in the source and %s does not", s.Witness, s.Path, s.Worker),
				Cure:  "give every worker the same source, and run again",
			}}})
			return
		}
	}
}

func (d departure) isIn(s sighting) bool { return s.departure == d }

func (r *run) departuresAtStake() (departures []departure) {
	for _, found := range r.findings() {
		isAtStake := r.result.Order.Action == Verify || found.Tally.ToAnnounce || r.plan.Mirror && found.Tally.ToDelete
		if isAtStake {
			room := min(len(found.Departed), MaxShards/len(r.shards))
			departures = append(departures, found.Departed[:room]...)
		}
	}
	return departures
}

// lookFor is a round in which each worker looks for the files that are for it.
func (r *run) lookFor(ctx workflow.Context, departures []departure, isFor func(d departure, home string) bool) []sighting {
	var tasks []task
	for shard, home := range r.layout.Homes {
		if isItsFirst := slices.Index(r.layout.Homes, home) == shard; !isItsFirst {
			continue
		}
		t := r.layout.task(r.result.Order, shard)
		t.Round = witnessing
		t.Departures = slices.DeleteFunc(slices.Clone(departures), func(d departure) bool { return !isFor(d, home) })
		if len(t.Departures) > 0 {
			tasks = append(tasks, t)
		}
	}
	r.sightings = nil
	r.runRound(ctx, tasks)
	return r.sightings
}

func (r *run) hearWitness(shard int, ended *outcome) {
	r.sightings = append(r.sightings, ended.Sightings...)
	// A verification may take days, and is not spoilt by a worker that has finished its part and left.
	isExcused := r.result.Order.Action == Verify && !ended.Started
	if ended.Exit != report.Done && !isExcused {
		r.disagree(r.layout.Homes[shard], ended)
	}
}

func (r *run) disagree(witness string, why *outcome) {
	r.result.add(why)
	r.disagreement = witness + " does not bear out that the files have left; mend that, and run again"
}

// witness counts a file that it cannot look at as seen, since that is no evidence that it has left.
func (s *shard) witness(ctx context.Context, wiring *job.Wiring) error {
	s.outcome.Started = true
	for _, lost := range s.task.Departures {
		content, err := wiring.Source.Open(ctx, lost.Path, entry.UnknownSize)
		if err == nil {
			content.Close()
		}
		if !errors.Is(err, entry.ErrAbsent) {
			s.outcome.Sightings = append(s.outcome.Sightings, sighting{departure: lost, Witness: s.worker.id})
		}
	}
	return nil
}
