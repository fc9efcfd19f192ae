package fleet

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/guard"
)

func (s *shard) sync(ctx context.Context, wiring *job.Wiring) error {
	opened, err := s.open(wiring)
	if err != nil {
		return err
	}
	if err := restoreUploads(opened.State, s.task.Resume.Uploads); err != nil {
		return err
	}
	s.setJob(opened)
	defer s.setJob(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened.KeepWindow(ctx)
	summary := s.makeRound(ctx, opened)
	summary.Counts.Bytes += s.task.Resume.Counts.Bytes
	s.outcome.Counts = summary.Counts
	s.outcome.Started = summary.Started
	s.outcome.Exit = report.ExitOf(&summary)
	found, err := s.readFindings(opened)
	if err != nil {
		return err
	}
	if s.task.Round.scans() {
		s.outcome.Counts.Count(entry.Pending, found.Tally.Overwrites.Waiting) // until their ruling
		isEmpty := s.outcome.Counts.Found+summary.Counts.LeftOut == 0
		mayHaveOrphans := wiring.Rules.Mirror && found.HasUnrecorded
		if summary.Err == nil && isEmpty && !mayHaveOrphans {
			summary.Err = s.checkEmpty(opened.State.Reader)
		}
	}
	if summary.Counts.Found > 0 || summary.Err == nil {
		s.outcome.Worker = s.worker.id
	}
	if summary.Err == nil {
		s.outcome.Findings = found
	}
	return summary.Err
}

// open is for whatever may write to the destination.
func (s *shard) open(wiring *job.Wiring) (*job.Job, error) {
	opened, err := wiring.Open()
	if err != nil {
		return nil, err
	}
	return opened, s.checkNewSource(wiring, opened.State.Reader)
}

func (s *shard) makeRound(ctx context.Context, opened *job.Job) syncer.Summary {
	switch s.task.Round {
	case secondPass:
		return opened.Engine.Once(ctx, syncer.Pass{By: state.ByRetry})
	case ruled:
		return opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand, Ruling: &s.task.Ruling})
	default:
		return opened.Runner.Run(ctx, s.forgetProblems)
	}
}

func (s *shard) readFindings(opened *job.Job) (found *findings, err error) {
	db := opened.State
	found = &findings{At: time.Now(), HasUnrecorded: db.HasUnrecorded(), HasFolders: opened.Wiring.Destination.Traits().Hierarchical}
	found.Tally, err = guard.TallyOf(db.Reader, opened.Wiring.Catalog() != nil, found.At)
	if err != nil {
		return nil, err
	}
	found.Orphans, err = db.Orphans()
	if err != nil {
		return nil, err
	}
	found.Departed, err = sampleDepartures(db.Reader, s.worker.id)
	return found, err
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

// checkEmpty accepts an empty shard only if an earlier run has seen its files go, or if the state has records of it:
// its own, or those that it has taken up from the catalog.
func (s *shard) checkEmpty(index *state.Reader) error {
	if s.task.MayBeEmpty {
		return nil
	}
	if index == nil {
		return s.worker.emptyShardError()
	}
	stored, err := index.Job()
	if err == nil && stored.Files == 0 {
		return s.worker.emptyShardError()
	}
	return err
}
