// Package fleet runs one job on many machines, with Temporal to hand out the work
// and to notice a worker's death.
//
// A run is a workflow. One activity lists the source and cuts it into spans of
// keys; each span is then an activity that runs the ordinary engine, with a state
// of its own on the worker's disk. That state is only a cache: a worker without it
// adopts what is at the destination, and gets open uploads from the last heartbeat.
// The next run keeps the cuts, and offers each shard to the worker that has its state.
// What only the whole job can judge waits for further rounds (rulings.go).
//
// This file and layout.go have what enters a workflow's history. It names a job, but
// holds none of its settings: each worker reads those, and its credentials, from its own config.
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
	Repair    bool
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
func listingID(job string) string            { return jobQueue(job) + "/listing" }
func scheduleID(job string) string           { return jobQueue(job) + "/schedule" }

// plan is a layout, and the job as the worker that made it knows it.
type plan struct {
	Layout              layout
	Settings            string
	Source, Destination string
	LocalSource         bool // each worker has its own view of it
	Mirror, Archive     bool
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
	// MayBeEmpty is set if an earlier run has seen all the shard's files go.
	MayBeEmpty bool `json:",omitempty"`

	Round      round        `json:",omitempty"`
	Ruling     guard.Ruling `json:",omitzero"`
	Departures []departure  `json:",omitempty"` // for a witness
}

// round is what a task does with its shard.
type round uint8

const (
	firstPass round = iota
	secondPass
	// ruled carries out a ruling on what the shard's last pass has found.
	ruled
	witnessing
)

// scans is true of the rounds that any worker can make.
func (r round) scans() bool { return r == firstPass || r == secondPass }

func (r round) verb() string {
	return [...]string{firstPass: "begins", secondPass: "is scanned again", ruled: "goes on", witnessing: "looks for files that seem to have left"}[r]
}

// findings are what a shard's state says at the end of a round. A verification has only Departed.
type findings struct {
	At            time.Time // by its worker's clock
	Tally         guard.Tally
	Orphans       state.Orphans
	Departed      []departure `json:",omitempty"`
	HasUnrecorded bool
	HasFolders    bool // the destination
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
	Worker    string // that has the shard's state now
	Started   bool
	Exit      report.Exit
	Counts    entry.Counts
	Compared  verify.Counts
	Repaired  int64      `json:",omitempty"`
	Findings  *findings  `json:",omitempty"` // of a shard that has got to its end
	Sightings []sighting `json:",omitempty"` // of a witness
	Problems  problems
	Faults    []fault // why shards did not get to their ends
}

const faultsKept = 10

func (o *outcome) add(other *outcome) {
	o.Started = o.Started || other.Started
	o.Exit = report.Worst(o.Exit, other.Exit)
	o.Counts.Add(&other.Counts)
	o.Compared.Add(&other.Compared)
	o.Repaired += other.Repaired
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
	Hold                string // why deletions are held
	Began, Ended        time.Time
}
