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

import "time"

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

// keyBusyDelay is how long a path waits for another that is writing or deleting its key.
const keyBusyDelay = 250 * time.Millisecond

func waitForKey(now time.Time) Step {
	return Step{Action: Wait, Reason: ReasonKeyBusy, Until: now.Add(keyBusyDelay)}
}
