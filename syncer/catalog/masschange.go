package catalog

import (
	"fmt"
	"time"

	"sync-agent/state/entry"
)

// massSurvey counts the files that are part of a recent mass change.
type massSurvey struct {
	departed, written int64
	began             time.Time
}

func (s *massSurvey) add(e *Entry) {
	mass := &e.Log.Header.MassChange
	if mass.Ended.IsZero() || e.Path.IsDir() || !mass.IsRecent() {
		return
	}
	departed := mass.Departures && !e.InTheTree() && !e.Gone.Before(mass.Began)
	// The time of the upload has only whole seconds, and that of the entry moves when a log is written anew.
	written := mass.Overwritten > 0 && e.Uploaded.Unix() >= mass.Began.Unix() && !e.At.Before(mass.Began)
	if departed {
		s.departed++
	}
	if written {
		s.written++
	}
	if (departed || written) && (s.began.IsZero() || mass.Began.Before(s.began)) {
		s.began = mass.Began
	}
}

// question asks for a choice. The moment before the mass change is empty if the catalog has none.
func (s *massSurvey) question(moment string) error {
	what := fmt.Sprintf("%d files have been deleted or renamed", s.departed)
	if s.written > 0 {
		what = fmt.Sprintf("many old files have been overwritten; %d files here have been written", s.written)
	}
	cause := fmt.Sprintf("nothing is restored: %s since %s, and nobody has confirmed that", what, s.began.Format(time.RFC3339))
	before := "choose a tree: agent restore --at " + moment + " for the one before that, which lacks all that was written since; "
	switch {
	case moment == "" && s.written > 0:
		return entry.Refusal(cause, "the catalog has no moment before that; agent restore --at now gives the tree as it is")
	case moment == "":
		return entry.Refusal(cause, "choose a tree: agent restore --deleted for the one with those files, or --at now for the one without")
	case s.written > 0:
		return entry.Refusal(cause, before+"or --at now for the one after")
	}
	return entry.Refusal(cause, before+"--at now for the one after; or --deleted for both")
}
