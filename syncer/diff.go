package syncer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// indexPage is how many records the diff holds at a time.
const indexPage = 4096

// diff holds one scan's listings against the index, and queues what differs.
// For paths that have not changed it writes nothing.
type diff struct {
	*run
	ctx        context.Context
	limiter    *rate.Limiter // nil without a scanRate
	counted    bool          // its paths make up the run's "found"
	hinted     bool          // it follows events
	overtaken  atomic.Int64  // how many of its old files have gone ahead of the backlog
	indexEmpty bool          // it is the first scan of an empty index, which need not be read

	mu         sync.Mutex
	seen       *state.Seen          // the paths of listings that come in pieces; made on demand
	matched    map[entry.Path]int64 // by a listing's Dir: how many of its paths have records that are not gone
	departures int64                // the state's, before the first piece was compared
}

func (r *run) scan(ctx context.Context, scope entry.Scope, d *diff) error {
	d.run, d.indexEmpty = r, d.counted && !r.indexed
	if d.ctx = ctx; r.ScanRate > 0 && !d.hinted {
		d.limiter = rate.NewLimiter(rate.Limit(r.ScanRate), 1+r.ScanRate/10)
	}
	err := r.Source.Scan(ctx, scope, d)
	if d.seen != nil {
		d.seen.Close()
	}
	return err
}

func (d *diff) Enter(dir entry.Path, volume entry.Volume) error {
	if err := d.volumes.admit(dir, volume); err != nil {
		return err
	}
	if !d.oneOff() {
		d.daemon.watcher.Watch(dir)
	}
	return nil
}

func (d *diff) Visit(batch entry.Batch) (err error) {
	if err := d.keepRate(len(batch.Items)); err != nil {
		return err
	}
	if batch.Extent == entry.Piece {
		if batch.Items, err = d.unseen(batch.Items); err != nil {
			return err
		}
	}
	found, err := d.compare(batch)
	for i := 0; i < len(batch.Items) && err == nil; i++ {
		err = d.judge(&batch.Items[i], found.covered[i], batch.Extent, found)
	}
	if err != nil {
		return err
	}
	// The missing go first: an object may have to make way for a directory of its name.
	if err := d.noticeMissing(found.missing); err != nil {
		return err
	}
	d.tally.queued(found.files, found.bytes)
	return d.enqueue(found.notices)
}

// findings are what comes of one batch.
type findings struct {
	covered      []bool // by the item's place: its record leaves nothing to do
	missing      []entry.Path
	notices      []state.Notice
	files, bytes int64 // of the batch's own notices
}

func (d *diff) keepRate(paths int) error {
	for ; paths > 0 && d.limiter != nil; paths -= d.limiter.Burst() {
		if err := d.limiter.WaitN(d.ctx, min(paths, d.limiter.Burst())); err != nil {
			return cmp.Or(context.Cause(d.ctx), err)
		}
	}
	return nil
}

func (d *diff) judge(item *entry.Item, covered bool, extent entry.Extent, found *findings) error {
	switch {
	case item.Verdict == entry.Subdir && extent == entry.Named:
		found.missing = append(found.missing, item.Path.Bare()) // it may have been a file
		d.daemon.descend(item.Path)
	case item.Verdict == entry.Subdir:
	case item.Verdict == entry.Absent:
		found.missing = append(found.missing, item.Path, otherType(item.Path))
	case item.Verdict == entry.Unreadable && errors.Is(item.Err, errAway): // reported when the scan ends
	case item.Verdict == entry.Unreadable:
		return d.failUnread(item.Path, item.Err, d.counted)
	case item.Verdict == entry.Excluded:
		d.passOver(item, entry.ConditionNotMatch, "")
	case covered && (!d.resendAll || !d.counted):
		d.passOver(item, entry.Skip, "")
	case d.leavesYoung(item):
		d.passOver(item, entry.ConditionNotMatch, events.TooYoung)
	default:
		if extent == entry.Named && !item.Path.IsDir() {
			found.missing = append(found.missing, item.Path+"/") // it may have been a directory
		}
		return d.notice(item, found)
	}
	return nil
}

// leavesYoung is for a one-off run, which will not see the file come of age. A mirror
// queues it all the same, to keep the object of any former name of it.
func (d *diff) leavesYoung(item *entry.Item) bool {
	now := time.Now()
	return d.oneOff() && !d.Mirror && item.Size != entry.UnknownSize && d.MinAge.Reached(&item.Entry, now).After(now)
}

func (d *diff) notice(item *entry.Item, found *findings) error {
	notice := state.Notice{Path: item.Path, Size: max(item.Size, 0), Due: d.due(&item.Entry, time.Now())}
	if d.Mirror {
		notice.Inode = item.Inode
	}
	if !item.Path.IsDir() {
		found.files, found.bytes = found.files+1, found.bytes+notice.Size
	}
	found.notices = append(found.notices, notice)
	return d.noticeOtherNames(item, found)
}

// due lets the files of a directory that was just moved count as fresh, though their
// ctimes are old; but only so many, or they would crowd out all other changes.
func (d *diff) due(e *entry.Entry, now time.Time) time.Time {
	due := d.dueTime(e, now)
	if due.IsZero() && d.hinted && d.overtaken.Add(1) <= 256 {
		return now
	}
	return due
}

// otherType is the path that the same name has as a directory if it is a file's, and the reverse.
func otherType(path entry.Path) entry.Path {
	if path.IsDir() {
		return path.Bare()
	}
	return path + "/"
}

func (d *diff) passOver(item *entry.Item, status entry.Status, detail events.Detail) {
	if d.counted {
		d.report(&events.File{Path: item.Path, Status: status, Size: item.Size, Detail: detail})
	}
}

// noticeOtherNames covers a file's hard links, since a write gives an event for one name only.
func (d *diff) noticeOtherNames(item *entry.Item, found *findings) error {
	if !item.Linked || !d.hinted {
		return nil
	}
	others, err := d.State.ByInode(item.Inode, indexPage)
	for i := range others {
		if others[i].Path != item.Path && others[i].Gone.IsZero() {
			found.notices = append(found.notices, state.Notice{Path: others[i].Path, Size: item.Size, Due: d.dueTime(&item.Entry, time.Now())})
		}
	}
	return err
}

func (r *run) enqueue(notices []state.Notice) error {
	if len(notices) == 0 {
		return nil
	}
	defer r.dispatcher.wake()
	return r.State.Enqueue(notices)
}

// failUnread records that a scan could not read a path.
func (r *run) failUnread(path entry.Path, cause error, counted bool) error {
	if errors.Is(cause, state.ErrState) {
		return cause
	}
	task, err := r.State.Task(path)
	if err != nil {
		return err
	}
	attempts := 0
	if task != nil {
		attempts = task.Attempts
	}
	if counted || task == nil || task.Cause == "" {
		r.report(&events.File{Path: path, Status: entry.Fail, Err: cause})
	}
	defer r.dispatcher.wake()
	return r.State.Fail(path, cause, r.retryTime(attempts))
}
