// Package syncer runs a job. It wires the packages below it together, for one pass
// (once.go) or until it is stopped (serve.go), and holds no rules of its own.
//
//	follow -> scan -> queue -> worker -> reconcile -> transfer -> store
//
// The queue is the only way to the destination. The package prints nothing: it emits events.
package syncer

import (
	"context"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/exact"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Settings are the user's choices.
type Settings struct {
	Policy   reconcile.Policy
	Transfer transfer.Settings
	DryRun   bool

	// RescanInterval is nil for automatic, and zero for never.
	RescanInterval *time.Duration
	ScanRate       int           // paths a second; zero is no limit
	AuditInterval  time.Duration // zero is never again after the first

	MaxOverwrites guard.OverwriteCap
	MaxDeletes    guard.DeleteCap
	DeleteDelay   time.Duration
	// AcceptSource takes whatever file systems are at the source for the right ones.
	AcceptSource bool
}

type Options struct {
	Settings    Settings
	Source      store.Source
	Tree        *localfs.Tree // behind Source, if that is a directory; it is what is watched and guarded
	Snapshots   Snapshots     // may be nil
	Filter      *filter.Filter
	Destination store.Destination
	Catalog     *catalog.Settings // nil unless the destination can have one
	Restore     *catalog.Source   // behind Source, if that reads catalogs
	Exact       *exact.Run        // set for an exact restore
	Rehearsal   store.Rehearsal   // for a dry run
	State       *state.DB
	Endpoints   pace.Endpoints
	Budget      *pace.Budget
	// Gates are waited for before a path is opened.
	Gates    []pace.Gate
	Observer events.Observer
}

// Snapshots gives each pass the tree as it is at one moment.
type Snapshots interface {
	// Take has the Tree read a snapshot until release is called.
	Take(context.Context) (release func(), err error)
}

// Engine runs one job, one run at a time. Its other methods are safe to call meanwhile.
type Engine struct {
	opts    Options
	current atomic.Pointer[run]
}

func New(opts Options) *Engine {
	if opts.Settings.DryRun {
		opts.Destination = store.DryRun(opts.Destination, opts.Rehearsal)
	}
	if opts.Exact != nil {
		opts.Source = opts.Exact
		opts.Settings.Policy = reconcile.Policy{Overwrite: reconcile.Exact}
	}
	opts.Settings.Policy.MinResendInterval = opts.Destination.Limits().MinResendInterval
	return &Engine{opts: opts}
}
