package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Policy is what the user has asked for.
type Policy struct {
	Overwrite Overwrite
	Adopt     Adoption
	Mirror    bool // deletions are carried over
	Catalog   bool // the job keeps one
	Sharded   bool // other shards have the rest of the keys
	Resend    bool // everything is sent, whatever is recorded or already there
	// Repair is for a path that a verification has found wrong. Damage looks like
	// someone's newer work, so under Safe it is replaced all the same.
	Repair bool
	Brake  bool // maxOverwrites is not off

	// Headers is nil if the job has no such rules.
	Headers *headers.Rules

	MinAge filter.MinAge
	// Settle is the quiet time before a changed file is sent.
	Settle time.Duration
	// MaxLag is the longest that a busy small file's changes wait. If it is zero, no file counts as busy.
	MaxLag            time.Duration
	MinResendInterval time.Duration

	// Reversals are the known jobs that copy the other way.
	Reversals []Reversal
	// Refilling is set for a run into a directory that was empty, as after a disk has been replaced. It reverses nothing.
	Refilling bool
}

// Overwrite says when an object that differs from the source is replaced.
type Overwrite string

const (
	// Safe replaces this job's own objects, and those of no job's that are not newer than the file.
	Safe   Overwrite = "safe"
	Always Overwrite = "always"
	Newer  Overwrite = "newer"
	Never  Overwrite = "never"
	// Exact is no setting. It is for a restore in place, which needs Job.InPlace.
	Exact Overwrite = "exact"
)

// Adoption is what shows that an object already there is this file.
type Adoption string

const (
	AdoptByChecksum Adoption = "checksum"
	AdoptBySize     Adoption = "size"
)

// Reversal is a job whose source is all or part of this job's destination, and the other way round.
// Its source is the good copy, which swapped arguments would roll back.
type Reversal struct {
	Job      string     // in words
	Dir      entry.Path // the part of this job that it covers
	StateDir string
	// Writer is set if it is known only by the ID in the objects that it wrote.
	Writer entry.JobID
}

// reversalOf returns the job that the work on this path would reverse, or nil. Only Safe heeds one.
func (p *Policy) reversalOf(f *Facts) *Reversal {
	if p.Overwrite != Safe || p.Refilling {
		return nil
	}
	if isOriginal(f) {
		return &Reversal{Job: "the job that stored this very file"}
	}
	for i := range p.Reversals {
		reversal := &p.Reversals[i]
		if f.Source.Entry.Path.Within(reversal.Dir) && (reversal.Writer == "" || reversal.Writer == f.Evidence.SourceWriter) {
			return reversal
		}
	}
	return nil
}

// isOriginal reports whether the source's object was made from the file that it would now replace.
func isOriginal(f *Facts) bool {
	file := f.Object.Head
	if file == nil || !f.Source.Remote || !f.Destination.Hierarchical {
		return false
	}
	home := f.Source.Meta.User[store.MetaHome]
	return home != "" && home == file.Meta.User[store.MetaHome]
}
