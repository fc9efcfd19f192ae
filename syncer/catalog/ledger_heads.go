package catalog

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"sync-agent/state/entry"
)

var errGap = errors.New("it has a gap")

// Moments are the times of the heads that no prune has thinned away, newest first.
func (l *Ledger) Moments() (moments []time.Time) {
	for _, s := range l.Segments {
		if l.Thinnings.Keep(s.Written()) {
			moments = append(moments, s.Written())
		}
	}
	return slices.CompactFunc(moments, time.Time.Equal)
}

// MomentAt is the moment that a reader takes for that time, or zero.
func (l *Ledger) MomentAt(at time.Time) time.Time {
	earlier := l.writtenBy(l.Thinnings.Resolve(at))
	if len(earlier) == 0 {
		return time.Time{}
	}
	return earlier[0].Written()
}

func (l *Ledger) writtenBy(at time.Time) []*Segment {
	return l.Segments[sort.Search(len(l.Segments), func(i int) bool { return !l.Segments[i].Written().After(at) }):]
}

// HeadsAt are those that Open reads for a moment: the newest of each writer, unless newer ones have taken it up.
func (l *Ledger) HeadsAt(moment time.Time) (heads []*Segment) {
	var complete []entry.Span
	for s := range newestOfEachWriter(l.writtenBy(moment)) {
		if cover(complete, s.name.span) {
			continue
		}
		heads = append(heads, s)
		if s.completes != nil {
			complete = append(complete, *s.completes)
		}
		if cover(complete, entry.Span{}) {
			break
		}
	}
	return heads
}

// LastHeads are the newest of each writer. One that has been taken up may not know it, and may yet build on its head.
func (l *Ledger) LastHeads() []*Segment { return slices.Collect(newestOfEachWriter(l.Segments)) }

func newestOfEachWriter(segments []*Segment) iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		met := map[string]bool{}
		for _, s := range segments {
			if !met[s.name.writer] && !yield(s) {
				return
			}
			met[s.name.writer] = true
		}
	}
}

// checkGaps allows a chain to be broken only if an earlier prune has given its head up.
func (l *Ledger) checkGaps() error {
	var heads []*Segment
	for _, s := range l.Segments {
		if l.Thinnings.Keep(s.Written()) {
			heads = append(heads, s)
		}
	}
	for _, t := range l.Thinnings {
		for _, moment := range t.Kept {
			if !l.Thinnings.Keep(moment) {
				continue
			}
			if !l.MomentAt(moment).Equal(moment) {
				return l.gap("the head of %s is missing, though the last prune kept it", FormatMoment(moment))
			}
			heads = append(heads, l.HeadsAt(moment)...)
		}
	}
	for _, s := range heads {
		if s.lacks != "" {
			return l.gap("segment %s needs %s, which is missing", s.name.text, entry.Printable(s.lacks))
		}
	}
	return nil
}

func (l *Ledger) gap(format string, args ...any) error {
	return &Fault{Folder: l.Base + folderOf(l.Job), Cause: fmt.Errorf("%w: %s", errGap, fmt.Sprintf(format, args...))}
}

// CureForPrune says how to let a prune go on.
func (f *Fault) CureForPrune() string {
	switch {
	case f.hasCause(errNewer):
		return "upgrade the agent"
	case f.hasCause(errStranger):
		return "upgrade the agent, or move that object away if no agent wrote it"
	case f.isIntact():
		return "thaw the objects in that folder, and keep lifecycle rules away from it"
	case f.isLasting(), f.hasCause(errGap):
		return "if another prune is running, run again after it; or else bring that segment back from the bucket's versions or from a copy"
	}
	return "let the credentials list and read that folder"
}
