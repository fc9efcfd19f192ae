package syncer

import (
	"fmt"

	"sync-agent/syncer/events"
)

func (e *Engine) note(kind events.NoteKind, format string, args ...any) {
	e.Observer.Note(events.Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
