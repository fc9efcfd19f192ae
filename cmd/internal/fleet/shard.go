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
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// shard is one attempt at a task.
type shard struct {
	*jobWorker
	task

	mu      sync.Mutex
	outcome outcome
	engine  *syncer.Engine // while it is open
	latest  checkpoint
}

// Shard fails only if another worker should take over. Whatever else goes wrong is in the outcome.
func (w *jobWorker) Shard(ctx context.Context, t task) (outcome, error) {
	if activity.HasHeartbeatDetails(ctx) {
		if err := activity.GetHeartbeatDetails(ctx, &t.Resume); err != nil {
			return outcome{}, err
		}
	}
	s := &shard{jobWorker: w, task: t, latest: t.Resume}
	defer heartbeat(ctx, s.checkpoint)()
	err := w.turn.Acquire(ctx, 1)
	if err == nil {
		defer w.turn.Release(1)
		w.note("shard %d begins: %s %s", t.Number, t.Order.Action, t.Span)
		err = s.runWhenReachable(ctx)
	}
	switch {
	case temporal.IsCanceledError(context.Cause(ctx)):
		s.outcome.Exit = report.Interrupted
	case ctx.Err() != nil:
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
	for patience := time.Duration(s.config.OutageTimeout); ; {
		err := s.run(ctx)
		if s.outcome.Started || !errors.Is(err, pace.ErrUnreachable) {
			s.unreachableSince = time.Time{}
			return err
		}
		if s.unreachableSince.IsZero() {
			s.unreachableSince = time.Now()
			s.log.Note(events.Note{Kind: events.Trouble, Text: "shards wait, for up to outageTimeout: " + entry.Explain(err)})
		}
		if patience > 0 && time.Since(s.unreachableSince) >= patience || pace.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

func (s *shard) run(ctx context.Context) error {
	if err := s.accept(s.Order); err != nil {
		return err
	}
	options := job.Options{Observer: s, Shard: &job.Shard{Span: s.Span, Limit: s.limit}}
	wiring, err := job.Wire(ctx, s.agent, s.config, options)
	if err != nil {
		return err
	}
	defer wiring.Close()
	if err := s.sameView(wiring, &s.task); err != nil {
		return err
	} else if s.Order.Action == Verify {
		return s.compare(ctx, wiring)
	}
	return s.sync(ctx, wiring)
}

func (s *shard) sync(ctx context.Context, wiring *job.Wiring) error {
	opened, err := wiring.Open()
	if err != nil {
		return err
	}
	db := opened.Engine.State
	if err := takeOver(db, s.Resume.Uploads); err != nil {
		return err
	}
	s.follow(opened.Engine)
	defer s.follow(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened.KeepWindow(ctx)
	summary := opened.Runner.Run(ctx, s.forgetProblems)
	summary.Counts.Bytes += s.Resume.Counts.Bytes
	s.outcome.Counts, s.outcome.Started, s.outcome.Exit = summary.Counts, summary.Started, report.ExitOf(&summary)
	if summary.Err == nil && summary.Counts.Found == 0 {
		summary.Err = s.unlessKnown(db.Reader)
	}
	if summary.Counts.Found > 0 {
		s.outcome.Worker = s.id
	}
	return summary.Err
}

// unlessKnown lets a shard be empty if this worker saw its files before: then its state knows the disks.
func (s *shard) unlessKnown(index *state.Reader) error {
	if index == nil {
		return s.errHollow()
	}
	stored, err := index.Job()
	if err == nil && stored.Files == 0 {
		return s.errHollow()
	}
	return err
}

func (s *shard) File(event events.File) {
	s.log.File(event)
	if event.Err != nil {
		s.addProblem(problem{Path: event.Path, Size: event.Size, Status: event.Status, Fault: faultOf(event.Err)})
	}
}

func (s *shard) Note(note events.Note) { s.log.Note(note) }

func (s *shard) addProblem(p problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Problems.add(p, shardProblems)
}

// forgetProblems is for a retry, which tells again of those that remain.
func (s *shard) forgetProblems() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Problems = problems{}
}
