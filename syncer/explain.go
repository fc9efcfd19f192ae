package syncer

import (
	"errors"
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Standing is where a path stands with its job.
type Standing string

const (
	Synced   Standing = "synced"
	Waiting  Standing = "waiting"
	Failed   Standing = "failed"
	Orphan   Standing = "orphan"
	Excluded Standing = "excluded"
	Unknown  Standing = "unknown"
)

// Explanation says why a path is, or is not, at the destination.
type Explanation struct {
	Standing Standing
	Why      string
	Record   *entry.Record // what the destination holds, of whichever version
}

// Explainer needs no lock and makes no request.
type Explainer struct {
	MinAge    filter.MinAge
	Mirror    bool
	Overwrite transfer.Overwrite
	Filter    *filter.Filter
	Tree      *localfs.Tree // nil for a remote source, which is not asked
	State     *state.Reader // nil if the job has not run yet
}

func (x Explainer) Explain(path entry.Path, now time.Time) (result Explanation, err error) {
	var current *entry.Entry
	var openErr error
	if x.Tree != nil {
		path, current, openErr = x.look(path)
	} else if why := x.Filter.Check(path); why != "" {
		openErr = localfs.Exclusion{Why: why}
	}
	var task *state.Task
	if x.State != nil {
		if result.Record, err = x.State.Lookup(path); err != nil {
			return result, err
		}
		if task, err = x.State.Task(path); err != nil {
			return result, err
		}
	}
	result.Standing, result.Why = x.judge(current, openErr, result.Record, task, now)
	return result, nil
}

// look opens a name as what it is, a file or a directory.
func (x Explainer) look(path entry.Path) (entry.Path, *entry.Entry, error) {
	if _, err := x.Tree.Identify(path); err == nil && !path.IsDir() && x.Tree.Filter.Check(path.Parent()) == "" {
		path += "/"
	}
	opened, err := x.Tree.Open(path)
	if err != nil {
		return path, nil, err
	}
	defer opened.Close()
	if why := x.Filter.Empty(&opened.Entry); why != "" {
		return path, nil, localfs.Exclusion{Why: why}
	}
	return path, &opened.Entry, nil
}

func (x Explainer) judge(current *entry.Entry, openErr error, record *entry.Record, task *state.Task, now time.Time) (Standing, string) {
	absent := errors.Is(openErr, entry.ErrAbsent) || current == nil && record != nil && !record.Gone.IsZero()
	switch {
	case errors.Is(openErr, entry.ErrExcluded):
		return Excluded, openErr.Error()
	case task != nil && task.Cause != "":
		return Failed, fmt.Sprintf("%s; %s (tried %d times; again %s)", task.Cause, task.Cure, task.Attempts, when(task.Due, now))
	case absent && record == nil:
		return Unknown, "it is neither in the source nor recorded at the destination"
	case absent && x.Mirror:
		return Orphan, "it has left the source, and its object is to be deleted (deletes: mirror)"
	case absent:
		return Orphan, "it has left the source, and its object stays (deletes: keep)"
	case openErr != nil:
		return Failed, entry.Explain(openErr)
	case record != nil && current != nil && record.Doubt == entry.DoubtSource && record.SameVersion(current):
		return Synced, "this version is recorded; it was sent so soon after a write that it will be read once more"
	case record != nil && (current == nil && task == nil || current != nil && record.Covers(current)):
		if record.DestETag == "" {
			return Synced, "it is a directory that needs no object of its own"
		}
		return Synced, "this version is recorded at the destination"
	case current != nil && x.MinAge.Reached(current, now).After(now):
		return Waiting, "it is younger than ignoreModifiedTimeLessThanSeconds, and comes of age " + when(x.MinAge.Reached(current, now), now)
	case task != nil && task.Attempts > 0:
		return Waiting, fmt.Sprintf("it keeps changing while it is read, since %s; it is tried again %s", task.Since.Format(time.DateTime), when(task.Due, now))
	case task != nil:
		return Waiting, fmt.Sprintf("it has been queued since %s, and is due %s", task.Since.Format(time.DateTime), when(task.Due, now))
	case current == nil:
		return Unknown, "no run has recorded it"
	case x.Overwrite == transfer.Never || x.Overwrite == transfer.Newer:
		return Waiting, fmt.Sprintf("this version is not recorded: no run has seen it yet, or overwrite: %s keeps another in its place", x.Overwrite)
	case record != nil:
		return Waiting, "it has changed since it was sent, and no run has seen that yet"
	}
	return Waiting, "no run has seen it yet"
}

func when(due, now time.Time) string {
	switch {
	case !due.Before(state.NextRun):
		return "at the next run or scan"
	case due.After(now):
		return "in " + due.Sub(now).Round(100*time.Millisecond).String()
	}
	return "as soon as the agent may send"
}
