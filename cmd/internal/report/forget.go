package report

import (
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// Forgetting is a job whose state is to be removed, and what goes with that.
type Forgetting struct {
	Type        string      `json:"type"`
	Job         string      `json:"job"`
	ID          entry.JobID `json:"job_id,omitempty"`
	Source      entry.Path  `json:"source"`
	Destination string      `json:"destination"`
	State       string      `json:"state"`
	Losses      []string    `json:"losses"`
	Retire      bool        `json:"retire,omitempty"`
	DryRun      bool        `json:"dry_run,omitempty"`
}

func (f *Forgetting) lose(format string, args ...any) {
	f.Losses = append(f.Losses, fmt.Sprintf(format, args...))
}

// AddUnreadable is for a state of which nothing more can be said.
func (f *Forgetting) AddUnreadable(cause error) {
	f.lose("whatever it holds, which cannot be told: %s", entry.Printable(cause.Error()))
}

// AddLosses finds what only the state knows.
func (f *Forgetting) AddLosses(db *state.DB) error {
	job, err := db.Job()
	if err != nil {
		return err
	}
	status, err := catalog.StatusOf(db.Reader)
	if err != nil {
		return err
	}
	uploads, err := db.UploadPaths()
	if err != nil {
		return err
	}
	snapshots, err := db.Snapshots()
	if err != nil {
		return err
	}
	overwrites, err := db.Overwrites(time.Now())
	if err != nil {
		return err
	}
	f.ID = job.ID
	f.lose("the records of %s (%s) and of past runs; if the job runs again, it reads every file to compare it", Files(job.Files), Bytes(job.Bytes))
	if unsent := max(job.Waiting, job.Failed); unsent > 0 {
		f.lose("the list of %s that have NOT reached the destination, with the causes", counted(unsent, "change"))
	}
	if held := overwrites.Held + overwrites.Waiting; held > 0 {
		f.lose("the hold on %s that may be damaged: a job that has neither this state nor its catalog replaces the stored versions", Files(held))
	}
	switch {
	case status == nil && job.Orphans > 0:
		f.lose("which %s at the destination had been deleted; a mirror will never delete them", Files(job.Orphans))
	case status != nil && status.Behind:
		f.lose("changes that the catalog lacks, so a restore may bring deleted files back; agent sync --once writes them")
	}
	if len(uploads) > 0 {
		f.lose("%s, whose parts stay at the destination until something aborts them", counted(int64(len(uploads)), "unfinished upload"))
	}
	for _, snapshot := range snapshots {
		f.lose("the note of the snapshot %s, which has not been released", entry.Printable(snapshot.Name))
	}
	if f.Retire {
		f.lose("the job's claim to its objects: another job with other bytes for a path then replaces them, " +
			"and the old bytes are LOST unless the bucket keeps versions")
		f.lose("the job's say in a restore: a file that another job has had and deleted, even before now, is left out, and a mirror may delete its object")
	}
	return nil
}

// Show comes before the question.
func (f *Forgetting) Show(c *Console) {
	if c.JSON {
		return
	}
	c.Printf("%s: %s to %s", entry.Printable(f.Job), f.Source, entry.Printable(f.Destination))
	c.Printf("No file and no object is removed. With the state in %s, these are lost:", entry.Printable(f.State))
	for _, loss := range f.Losses {
		c.Printf("  - %s", loss)
	}
}

func (f *Forgetting) PrintOutcome(c *Console) {
	job := entry.Printable(f.Job)
	switch {
	case c.JSON:
		Emit(c, f)
	case f.DryRun:
		c.Printf("%s: dry run: nothing is forgotten", job)
	case f.Retire:
		c.Printf("%s: retired and forgotten", job)
	default:
		c.Printf("%s: forgotten", job)
	}
}
