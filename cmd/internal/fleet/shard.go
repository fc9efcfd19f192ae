package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// shard is one attempt at a task.
type shard struct {
	worker *jobWorker
	task   task

	mu      sync.Mutex
	outcome outcome
	job     *job.Job // while it is open
	latest  checkpoint
}

// Shard fails only if another worker should take over. Whatever else goes wrong is in the outcome.
func (w *jobWorker) Shard(ctx context.Context, t task) (outcome, error) {
	if activity.HasHeartbeatDetails(ctx) {
		if err := activity.GetHeartbeatDetails(ctx, &t.Resume); err != nil {
			return outcome{}, err
		}
	}
	s := &shard{worker: w, task: t, latest: t.Resume}
	stopHeartbeat := heartbeat(ctx, s.checkpoint)
	defer stopHeartbeat()
	err := w.slot.Acquire(ctx, 1)
	if err == nil {
		defer w.slot.Release(1)
		w.note("shard %d %s: %s %s", t.Number, t.Round.verb(), t.Order.Action, t.Span)
		err = w.withinShare(ctx, s.runWhenReachable)
	}
	switch {
	case temporal.IsCanceledError(context.Cause(ctx)):
		s.outcome.Exit = report.Interrupted
		s.outcome.Findings = nil
	case ctx.Err() != nil, errors.Is(err, errLostTouch):
		last := s.checkpoint()
		activity.RecordHeartbeat(context.WithoutCancel(ctx), last)
		return outcome{}, temporal.NewApplicationError(w.id+" was stopped or lost touch", "stopped", last)
	case err != nil:
		s.outcome.Faults = []fault{*faultOf(err)}
		s.outcome.Exit = report.Worst(s.outcome.Exit, report.Incomplete)
		w.log.Note(events.Note{Kind: events.Trouble, Text: entry.Explain(err)})
	}
	w.note("shard %d has ended", t.Number)
	return s.outcome, nil
}

// runWhenReachable waits out an outage that the engine, at its start, would take for a wrong endpoint.
// The worker would otherwise fail a shard every other second.
func (s *shard) runWhenReachable(ctx context.Context) error {
	timeout := time.Duration(s.worker.config.OutageTimeout)
	for {
		err := s.run(ctx)
		if s.outcome.Started || !errors.Is(err, pace.ErrUnreachable) {
			s.worker.unreachableSince = time.Time{}
			return err
		}
		if s.worker.unreachableSince.IsZero() {
			s.worker.unreachableSince = time.Now()
			text := "shards wait, for up to outageTimeout: " + entry.Explain(err)
			s.worker.log.Note(events.Note{Kind: events.Trouble, Text: text})
		}
		timedOut := timeout > 0 && time.Since(s.worker.unreachableSince) >= timeout
		if timedOut || pace.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

func (s *shard) run(ctx context.Context) error {
	if err := s.worker.accept(s.task.Order); err != nil {
		return err
	}
	options := job.Options{Observer: s, Shard: &job.Shard{Span: s.task.Span, Limit: s.worker.limit}}
	if s.task.Round == witnessing {
		options.Shard = nil // or a list would have only this shard's lines
	}
	wiring, err := job.Wire(ctx, s.worker.agent, s.worker.config, options)
	if err != nil {
		return err
	}
	defer wiring.Close()
	if err := s.worker.checkSameView(wiring, &s.task); err != nil {
		return err
	}
	switch {
	case s.task.Round == witnessing:
		return s.witness(ctx, wiring)
	case s.task.Order.Action == Verify:
		return s.compare(ctx, wiring)
	}
	return s.sync(ctx, wiring)
}

func (s *shard) File(event events.File) {
	s.worker.log.File(event)
	if event.Err != nil {
		s.addProblem(problem{Path: event.Path, Size: event.Size, Status: event.Status, Fault: faultOf(event.Err)})
	}
}

func (s *shard) Note(note events.Note) { s.worker.log.Note(note) }

func (s *shard) addProblem(p problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Problems.add(p, shardProblems)
}

// forgetProblems is for a retry, which reports again those that remain.
func (s *shard) forgetProblems() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Problems = problems{}
}
