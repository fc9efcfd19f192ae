// Package syncer runs a job: it holds listings of the source against the index,
// queues what differs, and works the queue off.
//
// The queue is the only way to the destination. A queued path says only "look
// here"; its worker opens the path afresh and does whatever that calls for, and no
// path has two workers at once. So the order of notices never matters, and a
// one-off run and the daemon differ only in where notices come from and when they
// stop. The package prints nothing: it emits events.
//
// diff*.go fills the queue, dispatch.go serves it, work*.go does one task, and commit.go
// records the outcomes. once.go drives them for one pass; daemon.go and follow.go for ever.
package syncer

import (
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Settings are the user's choices.
type Settings struct {
	transfer.Settings
	MinAge filter.MinAge
	Settle time.Duration
	// RescanInterval is nil for automatic, and zero for never.
	RescanInterval *time.Duration
	ScanRate       int           // paths a second; zero is no limit
	AuditInterval  time.Duration // zero is never again after the first

	Mirror      bool
	MaxDeletes  DeleteCap
	DeleteDelay time.Duration
	// AcceptSource takes whatever file systems are at the source for the right ones.
	AcceptSource bool
}

type Options struct {
	Settings
	Source      store.Source
	Tree        *localfs.Tree // behind Source, if that is a directory
	Filter      *filter.Filter
	Destination store.Destination
	State       *state.DB
	Endpoints   pace.Endpoints
	Budget      *pace.Budget
	// Gates are waited for before a path is opened.
	Gates    []pace.Gate
	Observer events.Observer
}

// Engine runs one job, one run at a time. Its other methods are safe to call meanwhile.
type Engine struct {
	Options
	current atomic.Pointer[run]
}

func New(opts Options) *Engine { return &Engine{Options: opts} }
