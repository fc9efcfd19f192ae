package syncer

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/follow"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/scan"
	"sync-agent/syncer/worker"
	"sync-agent/watcher"
	"sync-agent/watcher/localfs"
)

// Serve catches up and then follows the source until ctx ends, which is no error.
func (e *Engine) Serve(ctx context.Context) Summary {
	settings := &e.opts.Settings
	r, err := newRun(e.opts, queue.Schedule{Continuous: true, Settle: settings.Policy.Settle})
	if err != nil {
		return failedToStart(state.ByDaemon, err)
	}
	options := follow.Options{Scanner: r.scanner, Guard: r.guard, Tracker: r.tracker, RescanInterval: settings.RescanInterval}
	if tree := e.opts.Tree; tree != nil {
		options.FollowsLinks = tree.Links == localfs.FollowLinks
		options.Watcher = watcher.New(tree)
		defer options.Watcher.Close()
		r.scanner.Watcher = options.Watcher
	}
	options.AfterFirstScan = r.tellOfUnmatchedPatterns
	r.follower = follow.New(options)
	r.overwrites.ScannedUntil = r.follower.ScannedUntil
	return e.execute(ctx, r, state.ByDaemon, r.checkNewJob, r.serve)
}

// checkNewJob leaves a job that has worked before to take a missing end for an outage, and wait.
func (r *run) checkNewJob(ctx context.Context) error {
	if !r.job.Scanned.IsZero() {
		return nil
	}
	err := r.checkEnds(ctx, true)
	if errors.Is(err, pace.ErrUnreachable) || localfs.IsHung(err) {
		return nil // the network may come up after the agent
	}
	return err
}

func (r *run) serve(ctx context.Context) error {
	r.opts.State.WhenFull(r.waitForSpace(ctx))
	defer r.opts.State.WhenFull(nil)
	if err := r.parkLeftovers(); err != nil {
		return err
	}
	lingering, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		r.sendBusyFiles(lingering)
		stop(context.Cause(ctx))
	})()
	group, working := errgroup.WithContext(lingering)
	group.Go(func() error { return r.follower.Run(working) })
	group.Go(func() error {
		// Changes are queued from the start, but nothing is sent on a record that may be wrong.
		if err := r.checkIndex(working); err != nil {
			return err
		}
		group.Go(func() error { return r.auditor.Repeat(working) })
		group.Go(func() error { return r.upkeep(working) })
		group.Go(func() error { return r.weighOverwrites(working) })
		if r.keeper != nil {
			group.Go(func() error { return r.keeper.Follow(working, r.follower.ScannedUntil) })
		}
		return r.newDispatcher(&worker.Daemon{Run: r.workers, Follower: r.follower, Tree: r.opts.Tree}).Serve(working)
	})
	err := group.Wait()
	r.publishOnStop(ctx)
	r.warnOfBusyFiles()
	return err
}

// sendBusyFiles holds a stop up for a moment, since their changes may have waited for minutes.
func (r *run) sendBusyFiles(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	db := r.opts.State
	now := time.Now()
	if busy, _ := db.BusyFiles(); busy == 0 || db.HurryAwaited(now) != nil {
		return // what stays is warned of
	}
	for {
		if unsent, _ := db.AnyBusyUnsent(now); !unsent || pace.Sleep(ctx, pollInterval) != nil {
			return
		}
	}
}

// warnOfBusyFiles is for those that a stop has had to leave.
func (r *run) warnOfBusyFiles() {
	busy, err := r.opts.State.BusyFiles()
	if err == nil && busy > 0 {
		r.tracker.Note(events.Warning, "the latest changes of %s are not stored; the next run sends them, "+
			"and agent status --wait does so before a stop", english.Plural(int(busy), "busy file", ""))
	}
}

// publishOnStop does not hold a shutdown up for long. What it cannot write stays in the journal.
func (r *run) publishOnStop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := r.opts.State.HurryForDepartures(time.Now()) // so that the catalog names them
	if err == nil {
		err = r.publish(ctx, r.follower.ScannedUntil())
	}
	if err != nil {
		r.tracker.Note(events.Warning, "the catalog lacks the latest changes until the next run")
	}
}

// checkIndex makes do with a spot check if there has ever been an audit. One that is due runs beside the transfers.
func (r *run) checkIndex(ctx context.Context) error {
	lastAudit := r.job.Audited
	if !lastAudit.IsZero() {
		lastAudit = time.Now()
	}
	return scan.Persist(ctx, r.tracker, func() error { return r.auditor.Check(ctx, lastAudit) })
}

// waitForSpace holds up the state's one writer, and so the whole job, while its disk is full.
// Events meanwhile gather as hints, in bounded memory.
func (r *run) waitForSpace(ctx context.Context) func(cause error) (tryAgain bool) {
	diskFull := r.tracker.NewObstacle("the state can be written again")
	return func(cause error) bool {
		if cause == nil {
			diskFull.Clear()
			return true
		}
		diskFull.Raise(cause)
		return pace.Sleep(ctx, time.Second) == nil
	}
}

// upkeep does what no event announces. While all is well it makes no request and no write.
func (r *run) upkeep(ctx context.Context) error {
	var lastChange int64
	var advised bool
	var inherited int64
	for {
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return err
		}
		if err := r.guard.Refresh(); err != nil {
			return err
		}
		if err := r.releaseDeletions(); err != nil {
			return err
		}
		change := r.opts.State.Change()
		if change == lastChange {
			continue
		}
		lastChange = change
		advised = r.adviseOnWatches(advised)
		if err := r.opts.State.ForgetFormerFolders(r.follower.ScannedUntil()); err != nil {
			return err
		}
		var err error
		if inherited, err = r.tellOfInherited(inherited); err != nil {
			return err
		}
		if err := r.workers.Reconciler.Finish(ctx); err != nil && ctx.Err() == nil {
			r.tracker.Note(events.Warning, "%s", entry.Explain(err))
		}
	}
}

// releaseDeletions waits out a full scan, which may yet find more that is missing.
func (r *run) releaseDeletions() error {
	if !r.opts.Settings.Policy.Mirror || r.scanner.Scanning() {
		return nil
	}
	return r.deletions.Release(r.opts.Settings.DeleteDelay, r.follower.ScannedUntil())
}

// adviseOnWatches warns once of a shortage, when a scan has found out how large it is.
func (r *run) adviseOnWatches(advisedBefore bool) (advised bool) {
	if r.scanner.Watcher == nil {
		return false
	}
	advice := r.scanner.Watcher.Status().Advice
	if advice == "" {
		return false
	}
	if advisedBefore || r.scanner.Scanning() {
		return advisedBefore
	}
	r.tracker.Note(events.Warning, "%s", advice)
	return true
}
