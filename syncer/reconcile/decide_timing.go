package reconcile

import (
	"slices"
	"time"

	"sync-agent/state/entry"
)

// A file that keeps changing is sent ever more rarely. Its record has a spacing: for how long its next change
// may wait. That grows with each version, and shrinks while the file rests. A file is not sent less often
// than its lag, and is sent sooner once it has been quiet for a part of its spacing.

// decideTiming keeps a file waiting until it is of age and quiet.
func decideTiming(f *Facts, p *Policy, now time.Time) (step Step, waits bool) {
	source := &f.Source
	if ofAge := p.MinAge.Reached(&source.Entry, now); ofAge.After(now) && !isAlreadySent(f) {
		return Step{Action: Wait, Reason: ReasonTooYoung, Until: ofAge, Allowance: time.Duration(p.MinAge)}, true
	}
	changed := source.Entry.ChangeTime.Std()
	datedAhead := changed.After(now.Add(p.Settle)) // such a ctime tells nothing
	if source.Entry.Path.IsDir() || datedAhead {
		return Step{}, false
	}
	step = Step{Action: Wait, Reason: ReasonNotQuiet, Allowance: p.lag(&source.Entry)}
	ready := changed.Add(p.Settle)
	if backsOff(f, p, now) {
		quiet := changed.Add(p.quietNeeded(f))
		spaced := source.WaitingSince.Add(p.spacing(f))
		if sendable := earliest(quiet, spaced); sendable.After(ready) {
			ready = sendable
			step.Reason = ReasonBusy
			step.Backoff = backoffOf(f, p)
		}
	}
	step.Until = earliest(ready, p.deadline(f))
	return step, step.Until.After(now)
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

func isAlreadySent(f *Facts) bool {
	record := f.Evidence.Record
	return record != nil && record.SameVersion(&f.Source.Entry)
}

func backsOff(f *Facts, p *Policy, now time.Time) bool {
	clockSetBack := f.Source.WaitingSince.After(now)
	if p.spacing(f) == 0 || clockSetBack || isAlreadySent(f) {
		return false
	}
	closedOrOpened := f.Evidence.Record.Mode != f.Source.Entry.Mode
	return !closedOrOpened && !isHurried(f, p)
}

func isHurried(f *Facts, p *Policy) bool {
	if f.Source.Urgency == entry.DistantDeparture {
		return p.spacing(f) > 0 && backoffOf(f, p) != entry.Lagging
	}
	return f.Source.Urgency != entry.NotUrgent
}

// backoffOf is for a file with a spacing. On a share some path leaves every few seconds,
// so a log, or a file that is costly to send, cannot go along with each.
func backoffOf(f *Facts, p *Policy) entry.Backoff {
	file := &f.Source.Entry
	record := f.Evidence.Record
	hasGrown := file.Inode == record.Inode && file.Size > record.Size
	if hasGrown || p.surcharge(file) > 0 {
		return entry.Lagging
	}
	return entry.BackedOff
}

// hurriedTries is how many tries follow each other quickly for a hurried file that changes while it is read.
const hurriedTries = 3

// deadline is when the file is tried though it is not quiet.
func (p *Policy) deadline(f *Facts) time.Time {
	source := &f.Source
	if isHurried(f, p) && source.Attempts < hurriedTries {
		return source.WaitingSince.Add(p.Settle)
	}
	lag := p.lag(&source.Entry)
	longest := max(lag-lag/30, p.Settle) // the rest is for the upload
	patience := min(p.patience(&source.Entry), longest)
	firstTry := min(p.spacing(f)+patience, longest)
	return source.WaitingSince.Add(firstTry + patience*time.Duration(source.Attempts))
}

// patience is for how long a quiet moment is waited for.
func (p *Policy) patience(file *entry.Entry) time.Duration {
	return 10*p.Settle + secondPerMiB(file.Size) + p.MinResendInterval
}

// lag is the longest that a change of the file waits on purpose.
func (p *Policy) lag(file *entry.Entry) time.Duration {
	return max(p.MaxLag, p.Settle) + p.surcharge(file)
}

// surcharge is what the lag has more for a large file or a cold storage class.
func (p *Policy) surcharge(file *entry.Entry) time.Duration {
	const largeFrom = 64 << 20
	return secondPerMiB(max(file.Size-largeFrom, 0)) + p.MinResendInterval
}

func secondPerMiB(bytes int64) time.Duration { return time.Duration(bytes>>20) * time.Second }

// quietNeeded is for how long the file must rest to be taken for finished.
func (p *Policy) quietNeeded(f *Facts) time.Duration {
	return max(p.Settle, min(p.spacing(f)/4, p.longestQuiet(&f.Source.Entry)))
}

func (p *Policy) longestQuiet(file *entry.Entry) time.Duration { return p.lag(file) / 8 }

// hasHistory reports whether the file has an earlier version by which to tell how busy it is.
func (p *Policy) hasHistory(f *Facts) bool {
	record := f.Evidence.Record
	source := &f.Source
	return p.MaxLag > 0 && record != nil && !record.IsGone() && !source.Remote && !source.Entry.Path.IsDir()
}

// rests counts how many times over the file was quiet before its present change.
func (p *Policy) rests(f *Facts) uint64 {
	pause := f.Source.WaitingSince.Sub(f.Evidence.Record.ChangeTime.Std())
	return uint64(max(pause, 0) / p.longestQuiet(&f.Source.Entry))
}

// firstSpacing is the shortest that there is.
const firstSpacing = time.Second

// spacing is that of the record, halved for each rest.
func (p *Policy) spacing(f *Facts) time.Duration {
	if !p.hasHistory(f) {
		return 0
	}
	recorded := f.Evidence.Record.Spacing
	lag := p.lag(&f.Source.Entry)
	spacing := min(recorded, lag-lag/15) >> p.rests(f)
	if spacing < min(recorded, firstSpacing) && p.rests(f) > 0 {
		return 0
	}
	return spacing
}

// NextSpacing is for the record of the version that the facts have. It at most doubles, so that
// a few saves cost nothing, and it is never longer than the file has been busy.
func NextSpacing(f *Facts, p *Policy) time.Duration {
	spacing := p.spacing(f)
	if !p.hasHistory(f) || spacing == 0 && p.rests(f) > 0 {
		return 0
	}
	elapsed := f.Source.Entry.ChangeTime.Std().Sub(f.Evidence.Record.ChangeTime.Std())
	return min(spacing+max(elapsed, 0), max(2*spacing, firstSpacing))
}

// Overdue is for how long a change may wait before that is a fault.
func (p *Policy) Overdue() time.Duration { return 4 * max(p.MaxLag, p.Settle) }
