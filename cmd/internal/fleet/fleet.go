// Package fleet runs one job on many machines, with Temporal to hand out the work
// and to notice a worker's death.
//
// A run is a workflow. One activity lists the source and cuts it into spans of
// keys; each span is then an activity that runs the ordinary engine, with a state
// of its own on the worker's disk. That state is only a cache: a worker without it
// adopts what is at the destination, and gets open uploads from the last heartbeat.
// The next run keeps the cuts, and offers each shard to the worker that has its state.
//
// This file has all that enters a workflow's history. It names a job, but holds
// none of its settings: each worker reads those, and its credentials, from its own config.
package fleet

import (
	"errors"
	"slices"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/verify"
)

// MaxShards bounds a run's history, whatever the size of the source.
const MaxShards = 1000

// Action is what a run does with its shards.
type Action string

const (
	Sync   Action = "sync"
	Verify Action = "verify"
)

// Order asks for a run.
type Order struct {
	Job       string
	Action    Action
	Deep      bool
	Shards    int  // zero is as before, or else automatic
	Recut     bool // the last run's layout is not used
	Scheduled bool
	// Settings is the digest that the workers' config must have, or empty for any.
	Settings string
}

func jobQueue(job string) string             { return "sync-agent/" + job }
func workerQueue(job, worker string) string  { return jobQueue(job) + "/worker/" + worker }
func runID(job string, action Action) string { return jobQueue(job) + "/" + string(action) }
func layoutID(job string) string             { return jobQueue(job) + "/layout" }
func scheduleID(job string) string           { return jobQueue(job) + "/schedule" }

// layout is how a source is cut, which one run leaves for the next.
type layout struct {
	Ends   string      // a digest of the source and the destination
	Asked  int         // the order's Shards, of which a source of few files has fewer
	Cuts   []entry.Key // the last key of each shard but the last
	Homes  []string    // for each shard, the worker that has its state, or empty
	Mounts []entry.Path
}

func (l *layout) span(shard int) (span entry.Span) {
	if shard > 0 {
		span.After = l.Cuts[shard-1]
	}
	if shard < len(l.Cuts) {
		span.Through = l.Cuts[shard]
	}
	return span
}

// plan is a layout, and the job as the worker that made it knows it.
type plan struct {
	Layout              layout
	Settings            string
	Source, Destination string
	Mirror              bool
	MaxDeletes          guard.DeleteCap
	MaxOverwrites       guard.OverwriteCap
	Refusal             *fault
}

// task is one shard's work.
type task struct {
	Order  Order
	Number int // from 1
	Span   entry.Span
	Ends   string
	Mounts []entry.Path // that reach into the span
	Resume checkpoint
	// MassChange is set for a second round, which only records that.
	MassChange bool
	// Verdict is set for a second round, which only carries that out.
	Verdict guard.Verdict
}

// checkpoint is a shard's heartbeat.
type checkpoint struct {
	Counts entry.Counts
	// Uploads come without their parts, which may be thousands and which the server lists.
	Uploads []entry.Upload
}

// fault is an error in a form that a workflow's history can hold.
type fault struct{ Cause, Cure string }

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	return &fault{Cause: err.Error(), Cure: entry.CureOf(err)}
}

func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return entry.WithCure(errors.New(f.Cause), f.Cure)
}

// problem is a path that a sync left with a Status, or a comparison with a Result.
type problem struct {
	Path    entry.Path
	Size    int64
	Status  entry.Status   `json:",omitempty"`
	Result  verify.Result  `json:",omitempty"`
	Restore verify.Restore `json:",omitempty"`
	Fault   *fault         `json:",omitempty"`
}

// problems keeps as many as a history has room for.
type problems struct {
	Listed   []problem
	Unlisted int64
	Bytes    int
}

// The bytes of problems that a shard, and a whole run, may report.
const (
	shardProblems = 8 << 10
	runProblems   = 512 << 10
)

func (ps *problems) add(p problem, limit int) {
	size := len(p.Path) + 64
	if p.Fault != nil {
		size += len(p.Fault.Cause) + len(p.Fault.Cure)
	}
	if ps.Bytes+size > limit {
		ps.Unlisted++
		return
	}
	ps.Listed = append(ps.Listed, p)
	ps.Bytes += size
}

// outcome is what came of one shard, or of several.
type outcome struct {
	Worker     string // that has the shard's state now
	Started    bool
	Exit       report.Exit
	Counts     entry.Counts
	Compared   verify.Counts
	Departures state.RecentDepartures
	Overwrites state.Overwrites
	Problems   problems
	Faults     []fault // why shards did not get to their ends
}

const faultsKept = 10

func (o *outcome) add(other *outcome) {
	o.Started = o.Started || other.Started
	o.Exit = report.Worst(o.Exit, other.Exit)
	o.Counts.Add(&other.Counts)
	o.Compared.Add(&other.Compared)
	o.Departures.Files += other.Departures.Files
	o.Departures.Departed += other.Departures.Departed
	o.Overwrites.Add(other.Overwrites)
	o.Problems.Unlisted += other.Problems.Unlisted
	for _, p := range other.Problems.Listed {
		o.Problems.add(p, runProblems)
	}
	for _, f := range other.Faults {
		if len(o.Faults) < faultsKept && !slices.Contains(o.Faults, f) {
			o.Faults = append(o.Faults, f)
		}
	}
}

// refused is the outcome of what could not begin.
func refused(why *fault) outcome { return outcome{Exit: report.CouldNotRun, Faults: []fault{*why}} }

// progress is a run's figures over the shards that have ended.
type progress struct {
	Shards, Done int
	Exit         report.Exit
	Counts       entry.Counts
	Compared     verify.Counts
}

// result is what came of a run.
type result struct {
	outcome
	Order               Order
	Source, Destination string
	Mirror              bool
	Began, Ended        time.Time
}
