// Package scan holds listings of the source against the index, and queues what differs.
// For a path that has not changed it writes nothing. It knows nothing of the destination.
//
// Absence is only ever inferred from a listing that was complete, and even then it
// only queues the path: its worker looks once more before anything is concluded.
package scan

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/store"
	"sync-agent/watcher"
	"sync-agent/watcher/filter"
)

// Scanner runs any number of scans at once.
type Scanner struct {
	Source   store.Source
	Filter   *filter.Filter
	State    *state.DB
	Guard    *guard.Source
	Tracker  *events.Tracker
	Watcher  *watcher.Watcher // nil unless the source is watched
	Schedule queue.Schedule
	Settings Settings
	AtStart  AtStart
	// Bypass, if set, may deal with notices at once. It returns those that are to be queued.
	Bypass func(context.Context, []state.Notice) ([]state.Notice, error)

	scanningAll atomic.Bool
	firstEnded  atomic.Pointer[time.Time]
	linkedFiles linkedFiles
}

type Settings struct {
	MinAge filter.MinAge
	Mirror bool
	// QueuesYoung has a one-off run queue even the files that are too young to send.
	QueuesYoung bool
	// Resend makes the run's first scan queue every path.
	Resend bool
	// Brake has the old files that may have got other bytes marked in the queue.
	Brake bool
	Rate  int // paths a second; zero is no limit
}

// AtStart is how the state was when the run began. What was empty need not be read.
type AtStart struct {
	IndexEmpty bool
	QueueEmpty bool
}

// Purpose is why a scan is made.
type Purpose uint8

const (
	// First is a run's first scan, whose paths make up its "found".
	First Purpose = iota
	// Again looks for what gave no event.
	Again
	// Hinted follows an event.
	Hinted
)

// Scanning reports whether All is under way.
func (s *Scanner) Scanning() bool { return s.scanningAll.Load() }

// InFirstScan reports whether the moment came before the end of the first call of All.
func (s *Scanner) InFirstScan(moment time.Time) bool {
	ended := s.firstEnded.Load()
	return ended == nil || moment.Before(*ended)
}

// All lists the whole source, and then lets through what earlier runs left in the queue.
func (s *Scanner) All(ctx context.Context, purpose Purpose) error {
	s.scanningAll.Store(true)
	defer s.scanningAll.Store(false)
	// A link in the source's path may have been flipped.
	if err := s.Guard.RefreshFor([]entry.Path{entry.Root}); err != nil {
		return err
	}
	done, err := s.scan(ctx, entry.Scope{Dir: entry.Root}, purpose)
	if err != nil {
		return err
	}
	s.firstEnded.CompareAndSwap(nil, new(time.Now()))
	if err := s.Guard.Refresh(); err != nil {
		return err
	}
	for top, cause := range s.Guard.AllAway() {
		if _, told := done.hung.Load(top); told {
			continue
		}
		if err := s.fail(top, cause, purpose); err != nil {
			return err
		}
	}
	if s.Guard.Away(entry.Root) != nil {
		return nil
	}
	if err := s.State.Unpark(); err != nil {
		return err
	}
	return s.State.MarkScanned(time.Now())
}

// Below lists a directory and all that is below it.
func (s *Scanner) Below(ctx context.Context, dir entry.Path, purpose Purpose) error {
	_, err := s.scan(ctx, entry.Scope{Dir: dir}, purpose)
	return err
}

// Names looks at some names in a directory. It returns those that are directories, and does not enter them.
func (s *Scanner) Names(ctx context.Context, dir entry.Path, names []string) (subdirs []entry.Path, err error) {
	done, err := s.scan(ctx, entry.Scope{Dir: dir, Names: names}, Hinted)
	return done.subdirs, err
}

func (s *Scanner) scan(ctx context.Context, scope entry.Scope, purpose Purpose) (*diff, error) {
	d := &diff{scanner: s, ctx: ctx, purpose: purpose}
	defer d.pieces.close()
	d.activity = s.Tracker.Start(events.Listing, scope.Dir)
	defer d.activity.End()
	if limit := s.Settings.Rate; limit > 0 && purpose != Hinted {
		d.limiter = rate.NewLimiter(rate.Limit(limit), 1+limit/10)
	}
	return d, s.Source.Scan(ctx, scope, d)
}

// enter is called before a directory is read, so that no change falls between the listing and the watch.
func (s *Scanner) enter(dir entry.Path, volume entry.Volume) error {
	if err := s.Guard.Admit(dir, volume); err != nil {
		return err
	}
	if s.Watcher != nil {
		s.Watcher.Watch(dir)
	}
	return nil
}

// fail records that a path could not be read.
func (s *Scanner) fail(path entry.Path, cause error, purpose Purpose) error {
	if errors.Is(cause, state.ErrState) {
		return cause
	}
	task, err := s.State.Task(path)
	if err != nil {
		return err
	}
	if purpose == First || !task.Failed() {
		s.Tracker.Report(&events.File{Path: path, Status: entry.Fail, Err: cause})
	}
	attempts := 0
	if task != nil {
		attempts = task.Attempts
	}
	return s.State.Fail(state.ScanFailure{
		Path:  path,
		Cause: cause,
		Due:   s.Schedule.Retry(attempts),
		// In a tree there is no telling what it is or holds. A bad line of a list hides no other.
		Unlisted: s.Source.Traits().Hierarchical,
	})
}
