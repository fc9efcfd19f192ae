package catalog

import (
	"time"

	"sync-agent/state/entry"
)

// survey sums up the entries that were asked for.
type survey struct {
	inTree, departed int64 // folders too
	// liveFiles are those of the span, which must each have an object.
	liveFiles int64

	lastGone, lastAnnounced time.Time
	continuous              bool               // a daemon announced the last departure
	goneAt                  map[int64]struct{} // in steps of waveGap

	mass massSurvey
}

// waveGap is the longest pause within one recursive deletion.
const waveGap = 3 * time.Second

func (s *survey) add(e *Entry, span entry.Span) error {
	s.mass.add(e)
	if e.InTheTree() {
		s.inTree++
	} else {
		s.addDeparture(e)
	}
	if e.Fate == entry.Live && !e.Path.IsDir() && span.Holds(e.Key) {
		s.liveFiles++
	}
	return nil
}

func (s *survey) addDeparture(e *Entry) {
	s.departed++
	if e.Gone.After(s.lastGone) {
		s.lastGone = e.Gone
		s.lastAnnounced = e.At
		s.continuous = e.Log.Header.Continuous
	}
	if s.goneAt == nil {
		s.goneAt = map[int64]struct{}{}
	}
	s.goneAt[stepOf(e.Gone)] = struct{}{}
}

func stepOf(moment time.Time) int64 { return moment.UnixNano() / int64(waveGap) }

func (s *survey) isEmpty() bool { return s.inTree+s.departed == 0 }

func (s *survey) deletedWhole() bool { return s.inTree == 0 && s.departed > 0 }

// wave is the departures that one deletion of a folder has caused. A one-off run announces
// them together, and a daemon finds them one shortly after the other.
type wave struct {
	announced time.Time
	since     time.Time // zero for a one-off run
}

func (s *survey) lastWave() *wave {
	if !s.continuous {
		return &wave{announced: s.lastAnnounced}
	}
	step := stepOf(s.lastGone)
	for {
		if _, more := s.goneAt[step-1]; !more {
			return &wave{since: time.Unix(0, step*int64(waveGap))}
		}
		step--
	}
}

func (w *wave) has(e *Entry) bool {
	if w.since.IsZero() {
		return e.At.Equal(w.announced)
	}
	return !e.Gone.Before(w.since)
}
