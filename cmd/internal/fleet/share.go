package fleet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sync-agent/syncer/pace"
)

// The job's bandwidth is split evenly among the workers that have one of its shards. Temporal knows which
// those are, and stops counting a dead one when it gives its shard away.

// shareInterval is how often a worker counts them.
const shareInterval = time.Second

// errLostTouch ends a shard whose share the other workers may have taken over.
var errLostTouch = errors.New("no answer from Temporal")

// share is one worker's part of the bandwidth.
type share struct {
	limit *pace.Limit
	// count includes this worker.
	count func(context.Context) (workers int, err error)
	tell  func(workers int)

	counted  int       // the last count
	sharers  int       // by which the limit goes
	answered time.Time // when that was made
}

// during keeps the limit at the worker's share for as long as the work takes.
func (s *share) during(ctx context.Context, work func(context.Context) error) error {
	if err := s.join(ctx); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var counting sync.WaitGroup
	counting.Go(func() {
		for pace.Sleep(ctx, shareInterval) == nil {
			if s.recount(ctx) != nil && time.Since(s.answered) >= silenceLimit {
				stop(errLostTouch)
			}
		}
	})
	err := work(ctx)
	stop(nil)
	counting.Wait()
	if errors.Is(context.Cause(ctx), errLostTouch) {
		return errLostTouch
	}
	return err
}

// join waits until the others have made room. They still count a worker that has only just finished a shard.
func (s *share) join(ctx context.Context) error {
	if time.Since(s.answered) < shareInterval {
		return nil
	}
	isNewcomer := time.Since(s.answered) >= 2*shareInterval
	if isNewcomer {
		s.counted = 0
	}
	for began := time.Now(); s.recount(ctx) != nil; {
		if time.Since(began) >= silenceLimit || pace.Sleep(ctx, shareInterval) != nil {
			return errLostTouch
		}
	}
	if !isNewcomer || s.sharers == 1 {
		return nil
	}
	if err := pace.Sleep(ctx, shareInterval); err != nil {
		return err
	}
	_ = s.recount(ctx) // more may have joined; else the last count will do
	return nil
}

// recount takes more only after two counts, since a worker is missing from one that falls between two of its shards.
func (s *share) recount(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit/3)
	defer cancel()
	workers, err := s.count(ctx)
	if err != nil {
		return err
	}
	sharers := max(workers, s.counted)
	s.counted = workers
	s.answered = time.Now()
	if sharers != s.sharers {
		s.sharers = sharers
		s.limit.ShareWith(sharers)
		s.tell(sharers)
	}
	return nil
}

func (w *jobWorker) newShare() share {
	tell := func(workers int) { w.note("this worker has 1/%d of the bandwidth", workers) }
	return share{limit: w.limit, count: w.countWorkers, tell: tell}
}

// withinShare asks Temporal nothing for a job without a bandwidth.
func (w *jobWorker) withinShare(ctx context.Context, work func(context.Context) error) error {
	if w.limit == nil || len(w.limit.Bandwidth) == 0 {
		return work(ctx)
	}
	return w.share.during(ctx, work)
}

func (w *jobWorker) countWorkers(ctx context.Context) (int, error) {
	workers := []string{w.id}
	for _, action := range []Action{Sync, Verify} {
		now, err := describe(ctx, w.temporal, w.config.Name, action)
		if err != nil {
			return 0, err
		}
		workers = append(workers, now.Workers...)
	}
	slices.Sort(workers)
	return len(slices.Compact(workers)), nil
}
