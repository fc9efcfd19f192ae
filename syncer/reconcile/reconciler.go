package reconcile

import (
	"context"
	"errors"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Reconciler works on many paths at once, but is never given the same path twice at a time.
type Reconciler struct {
	Source      store.Source
	Filter      *filter.Filter
	Guard       Guard
	Brake       Brake
	Destination store.Destination
	Index       Index
	Comparer    *identity.Comparer
	Mover       Mover
	Tracker     *events.Tracker
	Denials     *events.Denials
	Policy      Policy
	Job         Job
	Began       time.Time // the run

	shared shared
}

// shared is what the workers of a run tell each other, and the index does not show. None of it outlasts the run.
type shared struct {
	claims      claims
	linkGroups  linkGroups
	provenFiles provenFiles
	folderTimes folderTimes
	requests    wayRequests
	freeNames   freeNames
}

// Job is whom the Reconciler works for.
type Job struct {
	Identity identity.Job
	// Secret makes the keys of what is set aside unguessable.
	Secret []byte
	// HasEnded, if set, tells whether another job has been retired.
	HasEnded func(context.Context, entry.JobID) (bool, error)
	// InPlace is nil unless the job is an exact restore.
	InPlace InPlace
}

// Index is the job's record of the destination.
type Index interface {
	Lookup(entry.Path) (*entry.Record, error)
	Evidence(entry.Path) (*entry.Record, *entry.Intent, error)
	KeyHolders(entry.Key) ([]entry.Record, error)
	ByInode(inode uint64, limit int) ([]entry.Record, error)
	HasDir(entry.Path) (bool, error)
	HasContents(entry.Path) (bool, error)
	AnyQueued(dir entry.Path, deep bool) (bool, error)
	Queued(entry.Path) (bool, error)

	AnyPathIn(dir entry.Path) (*entry.Path, error)
	QueueObstacle(obstacle entry.Path, picked func(*entry.Record) bool) error
	Unfinished(obstacle, except entry.Path, margin time.Duration) (bool, error)

	NamesOf(file *entry.Entry, limit int) ([]entry.Record, error)
	PathsWithInode(inode uint64, after entry.Path, limit int) ([]entry.Path, error)
	UpdateETag(record *entry.Record, etag string) error

	WalkFolders(visit func(*entry.Record)) error
	IsReversed() (bool, error)
	MarkReversed() error

	HasUnrecorded() bool
	WalkUnrecorded(visit func([]entry.Object) error) error
	Unrecorded(entry.Key) (*entry.Object, error)
	AnyUnrecordedIn(folder entry.Key) (bool, error)
	NoteUnrecorded(entry.Object) error
	ForgetUnrecorded(entry.Key) error

	Disputed(entry.Key) (etag string, err error)
	Dispute(key entry.Key, etag string) error
	RecordRetired(*entry.Record) error
	RecordUncommitted(*entry.Record) error

	Folding() entry.Folding
	SaveFolding(entry.Folding) error
	Intend(taskID int64, intent entry.Intent) error
}

// Guard knows which parts of the source cannot be trusted.
type Guard interface {
	// Away is why the path's file system is not there, as far as is known, or nil.
	Away(entry.Path) error
	// Check is Away after a fresh look.
	Check(entry.Path) error
}

// Brake knows how many old files have changed.
type Brake interface {
	Admits(changed, noticed time.Time) (bool, error)
}

// Mover is a transfer.Mover, or its stand-in for a dry run.
type Mover interface {
	PartSize(*store.Content) int64
	CanCopy(content *store.Content, from *entry.Record) bool
	Upload(context.Context, *transfer.Write) (transfer.Result, error)
	Copy(ctx context.Context, w *transfer.Write, from *entry.Record) (transfer.Result, error)
	HardLink(ctx context.Context, w *transfer.Write, to *entry.Record) (transfer.Result, error)
	Checkpoint(entry.Path) (*entry.Upload, error)
	Abandon(context.Context, *entry.Upload) error
}

// Task is a path to look at, and what the queue knows of it.
type Task struct {
	ID     int64
	Path   entry.Path
	Size   int64
	Record *entry.Record // nil if the path has none
	Intent *entry.Intent // nil unless an earlier try may have written

	Since    time.Time
	Attempts int
	Urgency  entry.Urgency
	// Released: the guard against mass deletion has let the deletion of its object through.
	Released  bool
	Overwrite entry.Overwrite
	Origin    Origin
	// Activity is told whenever the work advances. It may be nil.
	Activity *events.Activity
	// Busy is how a file is read that has been seen to change. The zero value is as any other.
	Busy Busy
}

// Origin is what the start of the run implies for a task.
type Origin struct {
	// Inherited: an earlier run may have been at work on it.
	Inherited bool
	// FirstPass: the run began with no records, so there are none to look up.
	FirstPass bool
	// CleanStart: nor had an earlier run left any task, so nothing of this job's is at the destination.
	CleanStart bool
	// JustListed: it was found by the scan that followed a listing of the destination.
	JustListed bool
}

// Busy is for a file that is not expected to hold still. It is read once more,
// beforehand, so that it can be sent though it grows.
type Busy struct {
	Seen bool
	// MustLast is for how long its bytes must stay, if they are new.
	MustLast time.Duration
}

// Result is what came of a task. After an error it says how far the work got.
type Result struct {
	// Step is the one that ended the work.
	Step Step
	// Source is what the source was found to have.
	Source SourceFacts
	// Away is the cause, if the source is Unavailable.
	Away error

	Effect    entry.Effect
	Record    *entry.Record
	Displaced entry.Path // another path, whose record is void now

	Key        entry.Key
	Done, Sent int64 // bytes
	// Intent is nil if nothing can have been written to the key.
	Intent    *entry.Intent
	Overwrite entry.Overwrite
	// MovedOn is set if the source has a newer version than Record's already.
	MovedOn    bool
	XattrsLost bool
	// Dropped is as in store.Written.
	Dropped []string
	// SetAside is set if the key's former object was moved away.
	SetAside bool
}

// Reconcile looks at the task's path afresh, and does whatever that calls for.
// Once the result is committed, or dropped, the caller must Release it.
func (r *Reconciler) Reconcile(ctx context.Context, task *Task) (*Result, error) {
	if r.Destination.Folders() != nil {
		defer r.shared.folderTimes.touch(task.Path)
	}
	result, err := r.reconcile(ctx, task)
	if localfs.IsHung(err) && result.Intent == nil {
		if cause := r.Guard.Check(task.Path); cause != nil {
			result.Step = r.unavailable(task, cause).Step
			result.Away = cause
			err = nil
		}
	}
	stillAsks := result.Step.Action == Blocked || err == nil && result.Step.Reason == ReasonObstacle
	if !stillAsks {
		r.shared.requests.withdraw(task.Path)
	}
	return result, err
}

// Release lets other paths have the result's key. Until then the index does not show that it is taken.
func (r *Reconciler) Release(result *Result) {
	if result.Effect == entry.Stored {
		r.shared.claims.release(result.Key, result.Source.Entry.Path)
	}
}

func (r *Reconciler) reconcile(ctx context.Context, task *Task) (*Result, error) {
	if cause := r.Guard.Away(task.Path); cause != nil {
		return r.unavailable(task, cause), nil
	}
	content, err := r.Source.Open(ctx, task.Path, r.listedSize(task))
	switch {
	case errors.Is(err, entry.ErrExcluded) && !isRetired(task.Record):
		return r.excluded(ctx, task)
	case errors.Is(err, entry.ErrAbsent), errors.Is(err, entry.ErrExcluded):
		return r.absent(ctx, task, errors.Is(err, entry.ErrNowDir))
	case err != nil:
		return &Result{}, err
	}
	defer content.Close()
	if r.Filter.Empty(&content.Entry) != "" {
		return r.excluded(ctx, task)
	}
	return r.present(ctx, task, content)
}

// listedSize keeps a tree from taking any path for a listed file, and so opening it without a look.
// The queue has a size of 0 for an empty file, but also for a path that no listing has shown.
func (r *Reconciler) listedSize(task *Task) int64 {
	if task.Size == 0 && !task.Origin.JustListed && r.Source.Traits().Hierarchical {
		return entry.UnknownSize
	}
	return task.Size
}

func (r *Reconciler) newFacts(path entry.Path, presence Presence) Facts {
	return Facts{
		Job:         r.Job.Identity,
		Destination: r.Destination.Traits(),
		Source:      SourceFacts{Presence: presence, Entry: entry.Entry{Path: path}},
	}
}

func (r *Reconciler) decide(facts *Facts) Step { return Decide(facts, &r.Policy, time.Now()) }

func (r *Reconciler) unavailable(task *Task, cause error) *Result {
	facts := r.newFacts(task.Path, Unavailable)
	return &Result{Step: r.decide(&facts), Source: facts.Source, Away: cause}
}

func (r *Reconciler) excluded(ctx context.Context, task *Task) (*Result, error) {
	facts := r.newFacts(task.Path, Excluded)
	facts.Evidence.Record = task.Record
	result := &Result{Step: r.decide(&facts), Source: facts.Source}
	if result.Step.Action == NeedHead {
		facts.Key.Name = task.Record.Key
		if err := r.look(ctx, &facts); err != nil {
			return result, err
		}
		result.Step = r.decide(&facts)
	}
	switch {
	case result.Step.Action == Forget:
		result.Effect = entry.Forgotten
	case task.Record.IsGone():
		result.Effect = entry.Returned // what is excluded is never deleted
	}
	return result, r.abandonUpload(ctx, task.Path)
}

// abandonUpload is for a path that has nothing to send.
func (r *Reconciler) abandonUpload(ctx context.Context, path entry.Path) error {
	upload, err := r.Mover.Checkpoint(path)
	if upload == nil {
		return err
	}
	return r.Mover.Abandon(ctx, upload)
}

// HasLeft reports whether the source is known not to have the path, which its own task may not have found out yet.
func (r *Reconciler) HasLeft(ctx context.Context, path entry.Path) bool {
	return errors.Is(r.probe(ctx, path), entry.ErrAbsent) && r.Guard.Check(path) == nil
}

// probe opens a path only to see whether that works.
func (r *Reconciler) probe(ctx context.Context, path entry.Path) error {
	content, err := r.Source.Open(ctx, path, entry.UnknownSize)
	if err != nil {
		return err
	}
	return content.Close()
}
