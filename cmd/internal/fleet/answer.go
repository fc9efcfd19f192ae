package fleet

import (
	"context"
	"fmt"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	// questionTimeout also ends a confirmation whose command has given up, before a later run could meet it.
	questionTimeout = 5 * time.Minute
	// answerBytes bounds the paths of one answer, well below the limit of a payload.
	answerBytes = 256 << 10
)

// question asks a shard's worker about the deletions that wait for a confirmation.
type question struct {
	Job, Home string
	Shard     int // from 1
	Span      entry.Span
	Orphans   state.Orphans // as the last run left them
	Confirm   bool          // or else list
	Listed    int           // how many earlier answers have had
}

type answer struct {
	Paths     []entry.Path
	More      bool
	Confirmed int64
	Refusal   *fault
}

func (w *jobWorker) Answer(ctx context.Context, q question) (answer, error) {
	stopHeartbeat := heartbeat(ctx, func() checkpoint { return checkpoint{} })
	defer stopHeartbeat()
	if err := w.slot.Acquire(ctx, 1); err != nil {
		return answer{}, err
	}
	defer w.slot.Release(1)
	a, err := w.answer(ctx, &q)
	a.Refusal = faultOf(err)
	return a, nil
}

func (w *jobWorker) answer(ctx context.Context, q *question) (a answer, err error) {
	wiring, err := job.Wire(ctx, w.agent, w.config, job.Options{Shard: &job.Shard{Span: q.Span}})
	if err != nil {
		return a, err
	}
	defer wiring.Close()
	db, err := state.Reopen(wiring.StateDir())
	if err != nil {
		return a, entry.WithCure(fmt.Errorf("%s cannot open the state of shard %d: %w", w.id, q.Shard, err), cureByRun)
	}
	defer db.Close()
	orphans, err := db.Orphans()
	if err != nil {
		return a, err
	}
	if orphans != q.Orphans {
		return a, entry.Refusal(fmt.Sprintf("shard %d has other deletions than the last run has counted", q.Shard), cureByRun)
	}
	if q.Confirm {
		a.Confirmed, err = db.ConfirmDeletions()
		return a, err
	}
	return pageOf(db.EachUnconfirmedDeletion, q.Listed)
}

const cureByRun = "run the job, and then try again"

// pageOf has the paths after the first so many, as far as there is room.
func pageOf(each func(visit func(entry.Path)) error, skipped int) (a answer, err error) {
	size := 0
	err = each(func(path entry.Path) {
		switch {
		case skipped > 0:
			skipped--
		case size >= answerBytes:
			a.More = true
		default:
			a.Paths = append(a.Paths, path)
			size += len(path) + len(`"",`)
		}
	})
	return a, err
}
