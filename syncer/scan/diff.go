package scan

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/guard"
)

// diff is one scan. It receives the listing, from several goroutines at once.
type diff struct {
	scanner  *Scanner
	ctx      context.Context
	purpose  Purpose
	limiter  *rate.Limiter // nil without a scanRate
	pieces   pieces
	activity *events.Activity
	hung     sync.Map // has the parts of the source that did not answer

	overtaken atomic.Int64 // how many of its old files have gone ahead of the backlog
	subdirs   []entry.Path // among the names that it was asked about, which come in one batch
}

// findings are what comes of one batch.
type findings struct {
	covered      []bool              // by the item's place: its record leaves nothing to do
	suspects     map[entry.Path]bool // as in state.Notice
	missing      []entry.Path
	notices      []state.Notice
	files, bytes int64 // of the batch's own notices
}

func (d *diff) Enter(dir entry.Path, volume entry.Volume) error { return d.scanner.enter(dir, volume) }

func (d *diff) Visit(batch entry.Batch) (err error) {
	d.activity.Advance()
	if err := d.keepRate(len(batch.Items)); err != nil {
		return err
	}
	if batch.Extent == entry.Piece {
		batch.Items, err = d.pieces.add(d.scanner.State, batch.Items)
		if err != nil {
			return err
		}
	}
	found, err := d.compare(batch)
	if err != nil {
		return err
	}
	for i := range batch.Items {
		if err := d.judge(&batch.Items[i], found.covered[i], batch.Extent, found); err != nil {
			return err
		}
	}
	// The missing go first: an object may have to make way for a directory of its name.
	if err := d.noticeMissing(found.missing); err != nil {
		return err
	}
	d.scanner.Tracker.Queued(found.files, found.bytes)
	if bypass := d.scanner.Bypass; bypass != nil {
		found.notices, err = bypass(d.ctx, found.notices)
		if err != nil {
			return err
		}
	}
	return d.scanner.State.Enqueue(found.notices)
}

func (d *diff) keepRate(paths int) error {
	if d.limiter == nil {
		return nil
	}
	for burst := d.limiter.Burst(); paths > 0; paths -= burst {
		err := d.limiter.WaitN(d.ctx, min(paths, burst))
		if d.ctx.Err() != nil {
			return context.Cause(d.ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *diff) judge(item *entry.Item, covered bool, extent entry.Extent, found *findings) error {
	switch item.Verdict {
	case entry.Subdir:
		if extent == entry.Named {
			found.missing = append(found.missing, item.Path.Bare()) // it may have been a file
			d.subdirs = append(d.subdirs, item.Path)
		}
	case entry.Absent:
		found.missing = append(found.missing, item.Path, otherType(item.Path))
	case entry.Unreadable:
		if part, hung := d.scanner.Guard.HungPart(item.Path, item.Err); hung {
			return d.failHung(part, item.Err)
		}
		if !errors.Is(item.Err, guard.ErrAway) { // that is reported when the scan ends
			return d.scanner.fail(item.Path, item.Err, d.purpose)
		}
	case entry.Excluded:
		d.passOver(item, entry.ConditionNotMatch, "")
	case entry.Eligible:
		return d.judgeEligible(item, covered, extent, found)
	}
	return nil
}

// failHung makes one failure of all that a mount has left unanswered.
func (d *diff) failHung(part entry.Path, cause error) error {
	if _, told := d.hung.LoadOrStore(part, struct{}{}); told {
		return nil
	}
	if err := d.scanner.Guard.RefreshFor([]entry.Path{part}); err != nil {
		return err
	}
	return d.scanner.fail(part, cause, d.purpose)
}

func (d *diff) judgeEligible(item *entry.Item, covered bool, extent entry.Extent, found *findings) error {
	resend := d.scanner.Settings.Resend && d.purpose == First
	if covered && !resend {
		d.passOver(item, entry.Skip, "")
		return nil
	}
	if d.leavesYoung(item) {
		d.passOver(item, entry.ConditionNotMatch, events.TooYoung)
		return nil
	}
	if extent == entry.Named && !item.Path.IsDir() {
		found.missing = append(found.missing, item.Path+"/") // it may have been a directory
	}
	d.notice(item, found)
	d.noteLinkedFile(item)
	return nil
}

// leavesYoung is for a one-off run, which will not see the file come of age. Some
// queue it all the same, for the sake of any former name of it.
func (d *diff) leavesYoung(item *entry.Item) bool {
	s := d.scanner
	if s.Schedule.Continuous || s.Settings.QueuesYoung || item.Size == entry.UnknownSize {
		return false
	}
	now := time.Now()
	return s.Settings.MinAge.Reached(&item.Entry, now).After(now)
}

func (d *diff) passOver(item *entry.Item, status entry.Status, detail events.Detail) {
	if d.purpose == First {
		d.scanner.Tracker.Report(&events.File{Path: item.Path, Status: status, Size: item.Size, Detail: detail})
	}
}

func (d *diff) notice(item *entry.Item, found *findings) {
	notice := state.Notice{Path: item.Path, Size: max(item.Size, 0), Due: d.due(&item.Entry), Suspect: found.suspects[item.Path]}
	notice.Linked = item.Links > 0
	if d.scanner.Settings.Mirror {
		notice.Inode = item.Inode
	}
	found.notices = append(found.notices, notice)
	if !item.Path.IsDir() {
		found.files++
		found.bytes += notice.Size
	}
}

// mostOvertaking keeps the files of one moved directory from crowding out all other changes.
const mostOvertaking = 256

// due lets the files of a directory that was just moved count as fresh, though their ctimes are old.
func (d *diff) due(changed *entry.Entry) time.Time {
	now := time.Now()
	due := d.scanner.Schedule.Due(changed, now)
	if due.IsZero() && d.purpose == Hinted && d.overtaken.Add(1) <= mostOvertaking {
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
