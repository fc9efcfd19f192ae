package fleet

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
)

// Each worker has its own mounts. One that sees an empty folder where the others see files would take its shards'
// files for deleted, and they may be too few to pass the job's cap. So the workers check each other.

// departure is a file that a worker has found to have left the source.
type departure struct {
	Worker  string
	Path    entry.Path
	Size    int64
	ModTime entry.Time
}

// departuresPerShard is the size of a shard's sample. Where there are many shards, fewer of each are looked for.
const departuresPerShard = 8

func sampleDepartures(index *state.Reader, worker string) (departures []departure, err error) {
	records, err := index.SampleDeparted(departuresPerShard)
	for _, record := range records {
		departures = append(departures, departure{Worker: worker, Path: record.Path, Size: record.Size, ModTime: record.ModTime})
	}
	return departures, err
}

// callWitnesses has each worker look for some files of each shard whose departures another has found.
func (r *run) callWitnesses(ctx workflow.Context) {
	if !r.plan.FromDirectory || r.blindSpot() != "" {
		return
	}
	var departures []departure
	for _, found := range r.findings() {
		isAtStake := found.Tally.ToAnnounce || r.plan.Mirror && found.Tally.ToDelete
		if isAtStake {
			room := min(len(found.Departed), MaxShards/len(r.shards))
			departures = append(departures, found.Departed[:room]...)
		}
	}
	var tasks []task
	for shard, home := range r.layout.Homes {
		others := slices.DeleteFunc(slices.Clone(departures), func(d departure) bool { return d.Worker == home })
		if len(others) > 0 && slices.Index(r.layout.Homes, home) == shard {
			t := r.layout.task(r.result.Order, shard)
			t.Round = witnessing
			t.Departures = others
			tasks = append(tasks, t)
		}
	}
	r.runRound(ctx, tasks)
}

func (r *run) hearWitness(shard int, ended *outcome) {
	r.result.add(ended)
	if ended.Exit != report.Done {
		r.disagreement = r.layout.Homes[shard] + " does not bear out that the files have left; mend that, and run again"
	}
}

// witness fails if this worker sees the very file that another has lost.
func (s *shard) witness(ctx context.Context, wiring *job.Wiring) error {
	s.outcome.Started = true
	for _, lost := range s.task.Departures {
		content, err := wiring.Source.Open(ctx, lost.Path, entry.UnknownSize)
		if err != nil {
			continue
		}
		content.Close()
		if content.Size == lost.Size && content.ModTime == lost.ModTime {
			return entry.Refusal(
				fmt.Sprintf("%s sees %s in the source and %s does not, so no file counts as deleted", s.worker.id, lost.Path, lost.Worker),
				"mount the same source on every worker, and run again")
		}
	}
	return nil
}
