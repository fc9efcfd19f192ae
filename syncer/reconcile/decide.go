// Package reconcile brings the destination in line with the source, one path at a time.
//
// Every rule that replaces, adopts, sets aside or deletes an object is in the files named
// decide*.go. They are pure: Decide takes Facts and a Policy, and returns the next Step
// with its reason. If it lacks a fact, the step is to find that out, so no request is
// made that a decision does not need.
//
// The other files observe and apply. A Reconciler gathers facts, calls Decide, carries
// the step out, and goes round again until a step ends the work.
package reconcile

import (
	"time"

	"sync-agent/state/entry"
)

// Decide returns the next step for one key.
func Decide(f *Facts, p *Policy, now time.Time) Step {
	switch f.Source.Presence {
	case Unavailable:
		return Step{Action: Wait, Reason: ReasonVolumeAway}
	case Excluded:
		return decideExcluded(f)
	case Left, Retyped, InTheWay, Rekeyed:
		return decideRemoval(f, p, now)
	case Present:
	}
	if f.Key.Use == KeyUnnamed {
		if step, waits := decideTiming(f, p, now); waits {
			return step
		}
		return Step{Action: NeedKey}
	}
	if step, decided := decideObstacles(f, p, now); decided {
		return step
	}
	return decideWrite(f, p, now)
}

// decideTiming keeps a file waiting until it is of age and quiet.
func decideTiming(f *Facts, p *Policy, now time.Time) (step Step, waits bool) {
	source := &f.Source
	record := f.Evidence.Record

	alreadySent := record != nil && record.SameVersion(&source.Entry)
	if ofAge := p.MinAge.Reached(&source.Entry, now); ofAge.After(now) && !alreadySent {
		return Step{Action: Wait, Reason: ReasonTooYoung, Until: ofAge}, true
	}
	if quiet := quietTime(f, p, now); quiet.After(now) {
		return Step{Action: Wait, Reason: ReasonNotQuiet, Until: quiet}, true
	}
	return Step{}, false
}

// quietTime is when the file has either been quiet for long enough, or been kept waiting for long enough.
func quietTime(f *Facts, p *Policy, now time.Time) time.Time {
	source := &f.Source
	changed := source.Entry.ChangeTime.Std()
	datedAhead := changed.After(now.Add(p.Settle)) // such a ctime tells nothing
	if source.Entry.Path.IsDir() || datedAhead {
		return now
	}
	quiet := changed.Add(p.Settle)
	overdue := source.WaitingSince.Add(p.patience(&source.Entry) * time.Duration(source.Attempts+1))
	if overdue.Before(quiet) {
		return overdue
	}
	return quiet
}

// patience is how often a file that never goes quiet is sent.
func (p *Policy) patience(file *entry.Entry) time.Duration {
	perMiB := time.Duration(file.Size>>20) * time.Second
	return 10*p.Settle + perMiB + p.MinResendInterval
}

// keyBusyDelay is how long a path waits for another that is writing or deleting its key.
const keyBusyDelay = 250 * time.Millisecond

func waitForKey(now time.Time) Step {
	return Step{Action: Wait, Reason: ReasonKeyBusy, Until: now.Add(keyBusyDelay)}
}
