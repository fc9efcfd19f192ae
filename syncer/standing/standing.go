// Package standing is the one answer to "how does this path stand?", for agent explain and for the view.
// It takes no lock and makes no request. What a run would do about a path, it asks reconcile.Decide.
package standing

import (
	"errors"
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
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
	Cause    string        // of the last try, if that failed
	Record   *entry.Record // what the destination holds, of whichever version
}

// Explainer goes by the state alone unless it is given a Tree.
type Explainer struct {
	Policy reconcile.Policy
	Filter *filter.Filter // may be nil
	Tree   *localfs.Tree  // nil if the source is not to be looked at
	State  *state.Reader  // nil if the job has not run yet
}

// situation is all that is known of a path. Each field may be nil.
type situation struct {
	current *entry.Entry // the source's version
	lookErr error        // why there is none
	task    *state.Task
	record  *entry.Record
	catalog *catalog.Status // read only for a path that has left
}

func (x Explainer) Explain(path entry.Path, now time.Time) (Explanation, error) {
	var s situation
	path, s.current, s.lookErr = x.look(path)
	if err := x.recall(path, &s); err != nil {
		return Explanation{}, err
	}
	if err := x.overlookNewInode(path, &s); err != nil {
		return Explanation{}, err
	}
	explanation := Explanation{Record: s.record}
	explanation.Standing, explanation.Why = x.judge(&s, now)
	if s.task.Failed() {
		explanation.Cause = s.task.Cause
	}
	return explanation, nil
}

// overlookNewInode judges a file as a scan would.
func (x Explainer) overlookNewInode(path entry.Path, s *situation) error {
	if s.current == nil || s.record == nil || !x.Tree.InodesMayChange(path) {
		return nil
	}
	renumbered, err := x.State.IsRenumbered(s.record, s.current)
	if renumbered {
		s.current.Inode = s.record.Inode
	}
	return err
}

// recall asks the queue first: a commit between the two reads then errs towards Waiting.
func (x Explainer) recall(path entry.Path, s *situation) (err error) {
	if x.State == nil {
		return nil
	}
	s.task, err = x.State.Task(path)
	if err != nil {
		return err
	}
	s.record, err = x.State.Lookup(path)
	hasLeft := s.record.IsGone() || errors.Is(s.lookErr, entry.ErrAbsent)
	if err == nil && hasLeft {
		s.catalog, err = catalog.StatusOf(x.State)
	}
	return err
}

// look opens a name as what it is, a file or a directory.
func (x Explainer) look(path entry.Path) (entry.Path, *entry.Entry, error) {
	if x.Tree == nil {
		if x.Filter != nil && x.Filter.Check(path) != "" {
			return path, nil, localfs.Exclusion{Why: x.Filter.Check(path)}
		}
		return path, nil, nil
	}
	if !path.IsDir() && x.Filter.Check(path.Parent()) == "" {
		if _, err := x.Tree.Identify(path); err == nil { // only a directory can be identified
			path += "/"
		}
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

func (x Explainer) judge(s *situation, now time.Time) (Standing, string) {
	task := s.task
	switch {
	case errors.Is(s.lookErr, entry.ErrExcluded):
		return Excluded, s.lookErr.Error()
	case task.Failed():
		return Failed, fmt.Sprintf("%s; %s (tried %d times; again %s)", task.Cause, task.Cure, task.Attempts, when(task.Due, now))
	case errors.Is(s.lookErr, entry.ErrAbsent):
		return x.judgeAbsent(s, now)
	case s.lookErr != nil:
		return Failed, entry.Explain(s.lookErr)
	case s.current != nil:
		return x.judgePresent(s, now)
	}
	return x.judgeByState(s, now)
}

func (x Explainer) judgeAbsent(s *situation, now time.Time) (Standing, string) {
	if s.record == nil {
		return Unknown, "it is neither in the source nor recorded at the destination"
	}
	record := *s.record
	record.Recheck = entry.NoRecheck // settling that would take a request
	facts := reconcile.Facts{Source: reconcile.SourceFacts{Presence: reconcile.Left, Entry: record.Entry}}
	facts.Evidence.Record = &record
	reason := string(reconcile.Decide(&facts, &x.Policy, now).Reason)
	switch {
	case s.catalog != nil && s.catalog.Archive:
		return Orphan, "it has left the source, and stays part of the tree that a restore gives (deletes: archive)"
	case record.Inherited && (s.catalog != nil || x.Policy.Mirror):
		return Orphan, "only a catalog tells of it, and it counts as deleted once you run agent confirm-deletes"
	case s.catalog != nil:
		return Orphan, reason + "; " + inRestore(&record, s.catalog)
	}
	return Orphan, reason
}

// inRestore says what a restore does with a path that has left.
func inRestore(record *entry.Record, status *catalog.Status) string {
	mass := status.MassChange
	switch {
	case !record.Announced:
		return "a restore brings it back until the catalog has its deletion"
	case mass.Departures && !record.Gone.Before(mass.Began):
		return "it is part of a mass change, so a restore asks which tree is wanted until you run agent confirm-deletes"
	case status.Behind:
		return "a restore leaves it out once the catalog is up to date"
	}
	return "a restore leaves it out, unless it is given --deleted"
}

// judgeByState is for a source that has not been looked at.
func (x Explainer) judgeByState(s *situation, now time.Time) (Standing, string) {
	switch {
	case s.record.IsGone() && (s.task == nil || s.task.Reason != state.Changed):
		return x.judgeAbsent(s, now)
	case s.task != nil:
		return Waiting, queuedSince(s.task, now)
	case s.record == nil:
		return Unknown, "no run has recorded it"
	case s.record.Recheck == entry.RecheckObject:
		return Waiting, "an audit has not found its object as it was recorded"
	case s.record.Recheck == entry.RecheckHeaders:
		return Waiting, string(reconcile.ReasonHeaders)
	}
	return Synced, recordedAs(s.record)
}

func (x Explainer) judgePresent(s *situation, now time.Time) (Standing, string) {
	record := s.record
	switch {
	case record != nil && record.Covers(s.current):
		return Synced, recordedAs(record)
	case record != nil && record.Recheck == entry.RecheckSource && record.SameVersion(s.current):
		return Synced, "this version is recorded; it was sent so soon after a write that it will be read once more"
	case record != nil && record.Recheck == entry.RecheckHeaders && record.SameVersion(s.current):
		return Waiting, string(reconcile.ReasonHeaders)
	}
	step := x.firstStep(s, now)
	switch {
	case step.Action == reconcile.Wait:
		return Waiting, tooYoung(step, s, now)
	case s.task != nil:
		return Waiting, queuedSince(s.task, now)
	case step.Action == reconcile.Keep:
		return Waiting, "this version is not recorded: " + string(step.Reason)
	case step.Reason == "":
		return Waiting, "no run has seen it yet, or the overwrite policy keeps another version in its place"
	}
	return Waiting, string(step.Reason) + ", and no run has seen it yet"
}

// firstStep is what a run would do that began now, as far as can be told without a request.
func (x Explainer) firstStep(s *situation, now time.Time) reconcile.Step {
	facts := reconcile.Facts{Source: reconcile.SourceFacts{
		Entry:    *s.current,
		Meta:     store.MetaOf(&store.Content{Entry: *s.current}, 0),
		Modified: s.current.ModTime.Std(),
	}}
	if s.record.HasObject() {
		facts.Evidence.Record = s.record
	}
	step := reconcile.Decide(&facts, &x.Policy, now)
	if step.Action != reconcile.NeedKey {
		return step
	}
	facts.Key.Use = reconcile.KeyClaimed
	return reconcile.Decide(&facts, &x.Policy, now)
}

func recordedAs(record *entry.Record) string {
	if !record.HasObject() {
		return string(reconcile.ReasonNoObject)
	}
	return string(reconcile.ReasonRecorded)
}

// tooYoung promises no time for a file that should have come of age already.
func tooYoung(step reconcile.Step, s *situation, now time.Time) string {
	if s.task != nil && now.Sub(s.task.Since) > step.Allowance {
		return fmt.Sprintf("%s, and has been since %s: it is not stored for as long as it changes that often. Lower the setting, or exclude it",
			step.Reason, s.task.Since.Format(time.DateTime))
	}
	return fmt.Sprintf("%s, and comes of age %s", step.Reason, when(step.Until, now))
}

func queuedSince(task *state.Task, now time.Time) string {
	since := task.Since.Format(time.DateTime)
	switch {
	case task.Attempts > 0:
		return fmt.Sprintf("it keeps changing while it is read, since %s; it is tried again %s", since, when(task.Due, now))
	case task.Delay.Backoff != entry.NoBackoff:
		return fmt.Sprintf("%s; it has waited since %s, and agent status --wait sends it now", task.Delay.Reason, since)
	}
	return fmt.Sprintf("it has been queued since %s, and is due %s", since, when(task.Due, now))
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
