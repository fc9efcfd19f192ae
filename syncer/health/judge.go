package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

const (
	reasonSending = "it is being sent, and that advances"
	reasonInLine  = "it waits for its turn, and the backlog advances"
	reasonStuck   = "the work on it does not advance"
	reasonNoTurn  = "it waits for its turn, and the backlog does not advance"
)

// Judge does no I/O and reads no clock.
func Judge(f *Facts, now time.Time) Report {
	j := judge{Facts: f, now: now}
	report := Report{Overdue: j.overdueFiles()}
	if f.Hold != "" {
		return report
	}
	found := []Fault{
		{FilesOverdue, filesFault(report.Overdue)},
		{WorkStuck, j.workFault()},
		{ScanStuck, j.scanFault()},
		{CatalogBehind, j.catalogFault()},
	}
	for _, fault := range found {
		if fault.Text != "" {
			report.Faults = append(report.Faults, fault)
		}
	}
	if len(report.Faults) == 0 {
		report.Stalled = j.stalled()
	}
	return report
}

type judge struct {
	*Facts
	now time.Time
}

// freeSince leaves out of a span the time in which the job was held or not running.
func (j judge) freeSince(moment time.Time) time.Duration {
	free := min(j.now.Sub(moment), j.now.Sub(j.Released))
	if j.Run != nil {
		free = min(free, j.now.Sub(j.Run.Began))
	}
	return free
}

func (j judge) isLongAgo(moment time.Time) bool { return j.freeSince(moment) > j.Limit }

// moment is enough for a worker to look at a file.
func (j judge) moment() time.Duration { return max(j.Limit/60, time.Second) }

func (j judge) overdueFiles() (files []File) {
	for i := range j.Tasks {
		task := &j.Tasks[i]
		if j.now.Sub(task.Since) <= j.Limit {
			continue
		}
		reason, fault := j.whyOverdue(task)
		if reason == "" {
			continue
		}
		if j.Hold != "" && !task.Failed() {
			reason = j.Hold
		}
		files = append(files, File{Path: task.Path, Since: task.Since, Reason: reason, Fault: fault && j.Hold == ""})
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(rank(&a)-rank(&b), a.Since.Compare(b.Since), cmp.Compare(a.Path, b.Path))
	})
	return files[:min(len(files), MostNamed)]
}

func rank(file *File) int {
	if file.Fault {
		return 0
	}
	return 1
}

// whyOverdue is for a task that is older than the limit. It returns no reason if the settings explain that.
func (j judge) whyOverdue(task *state.Task) (reason string, fault bool) {
	watched := j.Run != nil && j.Run.Continuous
	if task.Failed() {
		if !watched && task.Attempts < 2 {
			return "", false // its next try is the next run's
		}
		return task.Cause, true
	}
	if task.Reason != state.Changed || task.Path.IsDir() {
		return "", false
	}
	work := j.workOn(task.Path)
	delay := task.Delay
	isTaken := work != nil && j.now.Sub(work.Began) > j.moment() && task.Attempts == 0
	// A row that has been due for a while no longer waits for the reason that it was given.
	isPutOff := delay.Reason != "" && !isTaken && (work != nil || j.Run == nil || j.now.Sub(task.Due) < j.Limit/4)
	switch {
	case work != nil && j.isStuck(work):
		return reasonStuck, true
	case isPutOff && (delay.Overdue.IsZero() || delay.Overdue.After(j.now)):
		return "", false
	case isPutOff:
		return delay.Reason, !watched || j.freeSince(task.Since) > j.moment()
	case work != nil:
		return reasonSending, false
	case j.Run == nil || !task.Due.Before(state.NextRun):
		return "", false
	case j.backlogIsStuck():
		return reasonNoTurn, true
	}
	return reasonInLine, false
}

func (j judge) underway(kind events.ActivityKind) (underway []*events.Underway) {
	if j.Run == nil {
		return nil
	}
	for i := range j.Run.Underway {
		if activity := &j.Run.Underway[i]; activity.Kind == kind {
			underway = append(underway, activity)
		}
	}
	return underway
}

func (j judge) workOn(path entry.Path) *events.Underway {
	for _, work := range j.underway(events.Working) {
		if work.Path == path {
			return work
		}
	}
	return nil
}

func (j judge) isStuck(work *events.Underway) bool {
	return j.isLongAgo(work.Advanced) && !j.Run.Crawling
}

func (j judge) backlogIsStuck() bool {
	advances := func(work *events.Underway) bool { return !j.isStuck(work) }
	return j.isLongAgo(j.Run.LastWorkEnded) && !j.Run.Crawling && !slices.ContainsFunc(j.underway(events.Working), advances)
}

func filesFault(files []File) string {
	if len(files) == 0 || !files[0].Fault {
		return ""
	}
	text := files[0].String()
	if len(files) > 1 && files[1].Fault {
		text += "; agent status names more"
	}
	return text
}

func (f File) String() string {
	return fmt.Sprintf("%s has had no current copy since %s: %s", entry.Printable(string(f.Path)), timeText(f.Since), f.Reason)
}

func timeText(moment time.Time) string { return moment.Local().Format(time.DateTime) }

func pathText(path entry.Path) string { return entry.Printable(string(cmp.Or(path, "the source"))) }

const cureOfAHang = "see that the disks and the endpoint answer, or restart the agent"

// longestStill returns nil if there are none.
func longestStill(activities []*events.Underway) *events.Underway {
	if len(activities) == 0 {
		return nil
	}
	return slices.MinFunc(activities, func(a, b *events.Underway) int { return a.Advanced.Compare(b.Advanced) })
}

func (j judge) workFault() string {
	work := longestStill(j.underway(events.Working))
	if work == nil || !j.isStuck(work) {
		return ""
	}
	return standstillText(work)
}

// stalled is all that shows of a call that is never given up, as one into a local disk.
func (j judge) stalled() string {
	still := longestStill(slices.Concat(j.underway(events.Working), j.underway(events.Listing)))
	if still == nil || j.Patience == 0 || j.Run.Crawling || j.freeSince(still.Advanced) <= j.Patience {
		return ""
	}
	return standstillText(still)
}

func standstillText(activity *events.Underway) string {
	what := "the work on"
	if activity.Kind == events.Listing {
		what = "the scan of"
	}
	return fmt.Sprintf("%s %s has not advanced since %s; %s", what, pathText(activity.Path), timeText(activity.Advanced), cureOfAHang)
}

// endlessAfter is, in limits, how long a scan may take though it advances.
const endlessAfter = 24

func (j judge) scanFault() string {
	scan := longestStill(j.underway(events.Listing))
	switch {
	case j.Run == nil:
		return ""
	case scan != nil && j.isLongAgo(scan.Advanced):
		return standstillText(scan)
	case j.Run.ScannedUntil.IsZero() || !j.isLongAgo(j.Run.ScannedUntil):
		return ""
	case scan == nil && j.isLongAgo(j.Run.LastScanEnded):
		return fmt.Sprintf("a scan that was due at %s has not been made; %s", timeText(j.Run.ScannedUntil), cureOfAHang)
	case j.freeSince(j.Run.ScannedUntil) > endlessAfter*j.Limit:
		return fmt.Sprintf("a scan that was due at %s has not ended; raise scanRate, exclude folders or split the job", timeText(j.Run.ScannedUntil))
	}
	return ""
}

// catalogRounds is the time for a few of the catalog's writes, however short the limit is.
const catalogRounds = time.Minute

func (j judge) catalogFault() string {
	if j.CatalogBehind.IsZero() || j.freeSince(j.CatalogBehind) <= max(j.Limit, catalogRounds) {
		return ""
	}
	return fmt.Sprintf("the catalog has been behind, and not written, since %s, so a restore may bring deleted files back; %s",
		timeText(j.CatalogBehind), cureOfAHang)
}
