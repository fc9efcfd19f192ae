package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
)

// The brake on mass change stands before each write that would give an old file's object other
// bytes. Which writes those are is decided here. How many are too many, the guard weighs.

// decideOverwrite takes the step that the path's content calls for, and may put another before it.
func decideOverwrite(f *Facts, p *Policy, now time.Time, next Step) Step {
	if !p.Brakes() || !replacesOldFile(f, now, next) {
		return next
	}
	overwrite := f.Brake.Overwrite
	isKnown := overwrite.IsOf(&f.Source.Entry)
	if !isKnown {
		if step, differs := compareForBrake(f, next); !differs {
			return step
		}
	}
	switch {
	case overwrite.Stage == entry.OverwriteConfirmed && (isKnown || overwrite.Version == nil):
		next.Overwrite = entry.OverwriteConfirmed
	case overwrite.Stage == entry.OverwriteHeld:
		return heldOverwrite()
	case overwrite.Stage == entry.OverwriteReleased, f.Brake.Admitted == entry.Yes:
		next.Overwrite = entry.OverwriteReleased
	case f.Brake.Admitted == entry.Unknown:
		return Step{Action: NeedAdmission}
	default:
		return Step{Action: Wait, Reason: ReasonUnweighed, Overwrite: entry.OverwriteWaiting}
	}
	return next
}

// Brakes is false where the user has asked for the source to win.
func (p *Policy) Brakes() bool { return p.Brake && p.Overwrite != Always && !p.Repair }

// replacesOldFile is false for a remote source: that is a restore, or a copy of what is stored already.
func replacesOldFile(f *Facts, now time.Time, next Step) bool {
	writes := next.Action == NeedOriginal || next.Action == Upload || next.Action == Copy || next.Action == HardLink
	record := f.Evidence.Record
	return writes && !f.Source.Remote && f.Object.Look != Missing && record != nil && record.IsOldFile(now)
}

// compareForBrake gives the step to take unless the bytes differ. Those that cannot be compared are taken to.
func compareForBrake(f *Facts, next Step) (step Step, differs bool) {
	bytes := &f.Bytes
	switch {
	case bytes.SourceAndRecord == identity.Identical, bytes.SourceAndObject == identity.Identical:
		return next, false
	case bytes.SourceAndRecord == identity.Different, f.Source.Entry.Size != f.Evidence.Record.Size:
		return Step{}, true
	case bytes.SourceAndRecord == identity.NotCompared:
		return Step{Action: NeedHash, Reason: ReasonChanged}, false
	// The record has no digests, as when its object was adopted by size.
	case f.Object.Look == NotLooked:
		return Step{Action: NeedHead}, false
	case f.Object.Look == Found && bytes.SourceAndObject == identity.NotCompared:
		return Step{Action: NeedCompare, Proof: identity.ByMetadata}, false
	}
	return Step{}, true
}

func heldOverwrite() Step {
	err := entry.Refusal(string(ReasonHeld),
		"if it is damaged, put the stored version back; agent confirm-overwrites lets the file win, and loses that version")
	return Step{Action: Hold, Reason: ReasonHeld, Err: err, Overwrite: entry.OverwriteHeld}
}
