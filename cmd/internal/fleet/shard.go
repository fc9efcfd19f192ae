package fleet

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/guard"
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
	wiring, err := job.Wire(ctx, s.worker.agent, s.worker.config, options)
	if err != nil {
		return err
	}
	defer wiring.Close()
	if err := s.worker.checkSameView(wiring, &s.task); err != nil {
		return err
	}
	if s.task.Order.Action == Verify {
		return s.compare(ctx, wiring)
	}
	return s.sync(ctx, wiring)
}

func (s *shard) sync(ctx context.Context, wiring *job.Wiring) error {
	opened, err := wiring.Open()
	if err != nil {
		return err
	}
	db := opened.State
	if err := s.checkNewSource(wiring, db.Reader); err != nil {
		return err
	}
	if err := restoreUploads(db, s.task.Resume.Uploads); err != nil {
		return err
	}
	s.setJob(opened)
	defer s.setJob(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened.KeepWindow(ctx)
	if s.task.MassChange {
		return s.markMassChange(ctx, opened)
	}
	if s.task.Verdict != guard.NoVerdict {
		return s.carryVerdict(ctx, opened)
	}
	summary := opened.Runner.Run(ctx, s.forgetProblems)
	summary.Counts.Bytes += s.task.Resume.Counts.Bytes
	s.outcome.Counts = summary.Counts
	s.outcome.Started = summary.Started
	s.outcome.Exit = report.ExitOf(&summary)
	if err := s.countOverwrites(opened); err != nil {
		return err
	}
	if summary.Err == nil && s.outcome.Counts.Found+summary.Counts.LeftOut == 0 {
		summary.Err = s.checkEmpty(db.Reader)
	}
	if summary.Counts.Found > 0 || summary.Err == nil {
		s.outcome.Worker = s.worker.id
	}
	if summary.Err != nil {
		return summary.Err
	}
	return s.countDepartures(opened)
}

// checkNewSource refuses an empty directory on a worker that has never seen the shard's files. Its state could not
// tell a missing disk, and would take the files up from the catalog only to record them all as deleted.
func (s *shard) checkNewSource(wiring *job.Wiring, index *state.Reader) error {
	stored, err := index.Job()
	if err == nil && wiring.Tree != nil && stored.Scanned.IsZero() && isEmptyDir(wiring.Tree.Root) {
		return s.worker.emptyShardError()
	}
	return err
}

// isEmptyDir leaves it to the engine to say why a directory cannot be read.
func isEmptyDir(path string) bool {
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// checkEmpty accepts an empty shard only if the state has records of it: its own, or those that it has taken up from the catalog.
func (s *shard) checkEmpty(index *state.Reader) error {
	if index == nil {
		return s.worker.emptyShardError()
	}
	stored, err := index.Job()
	if err == nil && stored.Files == 0 {
		return s.worker.emptyShardError()
	}
	return err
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
