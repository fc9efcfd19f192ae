package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Inspection tells what a default restore would make of a job's destination, by the restore's own rules.
// It is given the whole listing with Add, then loaded, and may then be asked from many goroutines.
type Inspection struct {
	tree    *tree
	listing *lister
	jobs    []entry.JobID
	archive bool
	// written is the head that the job's state has last written, or zero.
	written name
}

// Inspect takes the IDs that the job may go by. The index may be nil.
func Inspect(settings *Settings, source *Source, jobs []entry.JobID, index *state.Reader) (*Inspection, error) {
	i := &Inspection{jobs: jobs, archive: settings.Archive}
	if index != nil {
		if err := i.recall(index); err != nil {
			return nil, err
		}
	}
	t, err := newTree(source)
	if err != nil {
		return nil, err
	}
	i.tree = t
	i.listing = &lister{prefix: source.Prefix, into: t.listed}
	return i, nil
}

// recall comes before the bucket is read, since a running agent may write another head at any time.
func (i *Inspection) recall(index *state.Reader) error {
	job, err := index.Job()
	if err != nil {
		return err
	}
	_, at, err := progressOf(index)
	i.jobs = slices.Concat(i.jobs, []entry.JobID{job.ID, job.FirstID, at.Claims.Job})
	i.written, _ = parseName(at.head())
	return err
}

func (i *Inspection) Close() { i.tree.close() }

// Add takes a page of the destination's listing.
func (i *Inspection) Add(objects []entry.Object) error {
	items := make([]entry.Item, len(objects))
	for n := range objects {
		items[n].Entry = objects[n].AsEntry()
	}
	return i.listing.Visit(entry.Batch{Items: items})
}

// Problem is a catalog that a restore would have to do without.
type Problem struct {
	// Folder is a whole key.
	Folder entry.Key
	Err    error
}

const cureByAudit = "run agent sync --once -D auditInterval=1ms, or agent verify --repair, to write it anew"

// Load reads every block of every catalog that bears on the destination.
func (i *Inspection) Load(ctx context.Context) (problems []Problem, err error) {
	t := i.tree
	if err := t.load(ctx, i.listing.bases); err != nil {
		return nil, err
	}
	t.revived = nil // the source is there, so nothing has been deleted whole
	for _, fault := range t.catalog.Faults {
		problems = append(problems, Problem{Folder: fault.Folder, Err: entry.WithCure(fault, i.cureOf(fault))})
	}
	if i.written.text != "" && !slices.ContainsFunc(t.catalog.Faults, i.isOwnFault) && !slices.ContainsFunc(t.catalog.logs, i.isCurrent) {
		cause := "the catalog that the job last wrote is missing, so a restore may bring deleted files back"
		problems = append(problems, Problem{Folder: t.source.Prefix + entry.CatalogFolder, Err: entry.Refusal(cause, cureByAudit)})
	}
	return problems, nil
}

func (i *Inspection) cureOf(fault *Fault) string {
	switch {
	case !fault.isLasting():
		return "let the credentials list and read that folder"
	case errors.Is(fault.Cause, errNewer):
		return "upgrade the agent"
	case i.isOwnFault(fault):
		return cureByAudit
	}
	return fmt.Sprintf("it is another job's; where that runs, %s", cureByAudit)
}

func (i *Inspection) isOwnFault(fault *Fault) bool {
	return slices.ContainsFunc(i.jobs, func(job entry.JobID) bool { return fault.Folder == i.tree.source.Prefix+folderOf(job) })
}

func (i *Inspection) isOwn(l *Log) bool {
	return l.Base == i.tree.source.Prefix && slices.Contains(i.jobs, l.Header.Job)
}

// isCurrent reports whether the log is the one that the state has written, or a later one in its place.
func (i *Inspection) isCurrent(l *Log) bool {
	return i.isOwn(l) && overlap(l.Header.Span, i.tree.source.Span) && !l.head.written.Before(i.written.written)
}

// Found reports whether there is any catalog that can be read.
func (i *Inspection) Found() bool { return len(i.tree.catalog.logs) > 0 }

// AsksForChoice reports whether a mass change would stop a restore until a tree is chosen.
func (i *Inspection) AsksForChoice() bool { return !i.tree.survey.mass.began.IsZero() }

// CallsDeleted reports whether the key's path has left the tree, as the catalog has it.
func (i *Inspection) CallsDeleted(ctx context.Context, key entry.Key) (bool, error) {
	e, err := i.tree.find(ctx, key, "")
	if e == nil {
		return false, err
	}
	wanted, err := i.tree.wants(ctx, e)
	return !wanted, err
}

// Prospect is what a restore does with an object whose path the source lacks.
type Prospect uint8

const (
	// LeftOut: the catalog knows that it was deleted.
	LeftOut Prospect = iota
	// Unrecorded: the job's catalog has not heard of the deletion.
	Unrecorded
	// Archived: it stays part of the tree under deletes: archive.
	Archived
	// OfAnotherJob: another job's catalog has it in its tree.
	OfAnotherJob
	// Unknown: no catalog knows this object.
	Unknown
)

func (i *Inspection) ProspectOf(ctx context.Context, object *entry.Object) (Prospect, error) {
	e, err := i.tree.find(ctx, object.Key, object.ETag)
	if e == nil {
		return Unknown, err
	}
	wanted, err := i.tree.wants(ctx, e)
	switch {
	case err != nil:
		return Unknown, err
	case wanted && !i.isOwn(e.Log):
		return OfAnotherJob, nil
	case wanted && (i.archive || e.Fate != entry.Live):
		return Archived, nil
	case wanted:
		return Unrecorded, nil
	case e.Path.IsDir(), plainlyLeft(e, object.Size, object.ETag, object.Modified):
		return LeftOut, nil
	}
	examined := &scan{tree: i.tree}
	if err := examined.examine(ctx, suspect{object, e}); err != nil || len(examined.items) > 0 {
		return Unknown, err
	}
	return LeftOut, nil
}

// MetaOfFile is the metadata that a restore would give the object. Bytes are known to equal its own.
func (i *Inspection) MetaOfFile(ctx context.Context, head *store.Head, bytes store.Bytes) (*store.Meta, error) {
	e, err := i.tree.find(ctx, head.Key, head.ETag)
	if e == nil {
		return &head.Meta, err
	}
	content := &store.Content{Entry: head.AsEntry(), Meta: &head.Meta, Checksums: head.Checksums, Bytes: bytes}
	err = i.tree.correct(ctx, content, e)
	return content.Meta, err
}

// MetaOfFolder is the metadata that a restore would give the folder, or nil if no catalog knows it.
func (i *Inspection) MetaOfFolder(ctx context.Context, key entry.Key) (*store.Meta, error) {
	e, err := i.tree.find(ctx, key, "")
	if e == nil {
		return nil, err
	}
	content, err := i.tree.contentOfFolder(ctx, e)
	if err != nil {
		return nil, err
	}
	return content.Meta, nil
}
