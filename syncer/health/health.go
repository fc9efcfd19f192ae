// Package health says whether a job's work is arriving. It goes by progress that has been shown, and not
// by the absence of errors: whatever has not advanced for too long is a fault, though nobody knows why.
//
// Judge is the rule, and is pure. A Watch gathers its facts, and warns of what it finds.
package health

import (
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// Facts are a job at one moment.
type Facts struct {
	// Limit is for how long anything may wait, or fail to advance.
	Limit time.Duration
	// Patience is for how long work may stand still before it is named. Zero names none.
	Patience time.Duration
	// Hold says why the user keeps the job from working, or is empty.
	Hold string
	// Released is when it was last held.
	Released time.Time
	// Run is nil between runs.
	Run *Run
	// Tasks are the rows of the queue that have waited longest, in any order.
	Tasks []state.Task
	// CatalogBehind is since when the catalog has lacked changes and not been written, or zero.
	CatalogBehind time.Time
}

// Run is what only a run under way can show.
type Run struct {
	events.Activities
	Began      time.Time
	Continuous bool
	// Crawling: requests advance, at the pace of a limit or of a slow network.
	Crawling bool
	// ScannedUntil is a time such that every scan that was called for before it has ended. It is zero in a one-off run.
	ScannedUntil time.Time
}

// Report is empty for a job that keeps up.
type Report struct {
	Faults []Fault `json:"faults,omitempty"`
	// Overdue are the first of the files that have had no current copy for too long, those that are faults first.
	Overdue []File `json:"overdue,omitempty"`
	// Stalled names the work that has stood still longest, well before that is a fault.
	Stalled string `json:"stalled,omitempty"`
}

// Fault is a way in which work is not arriving.
type Fault struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// Kind names no file, and so may be shown to anybody.
type Kind string

const (
	FilesOverdue  Kind = "files_overdue"
	WorkStuck     Kind = "work_stuck"
	ScanStuck     Kind = "scan_stuck"
	CatalogBehind Kind = "catalog_behind"
)

func Kinds() []Kind { return []Kind{FilesOverdue, WorkStuck, ScanStuck, CatalogBehind} }

// File has had no current copy since that time.
type File struct {
	Path   entry.Path `json:"path"`
	Since  time.Time  `json:"since"`
	Reason string     `json:"reason"`
	// Fault is false if it is on its way, or waits because the user has asked for that.
	Fault bool `json:"fault"`
}

// MostNamed limits a report's files.
const MostNamed = 100
