package job

import (
	"fmt"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// observers hands the engine's one stream of events to each listener.
type observers []events.Observer

func (all *observers) File(event events.File) {
	for _, observer := range *all {
		observer.File(event)
	}
}

func (all *observers) Note(note events.Note) {
	for _, observer := range *all {
		observer.Note(note)
	}
}

// Note tells the job's listeners of news that does not come from its engine.
func (w *Wiring) Note(note events.Note) { w.observer.Note(note) }

// Traffic counts a job's requests.
type Traffic struct {
	Requests atomic.Int64
	// Errors are by entry.Class. A refusal that was asked for, such as "not found", is one of ThisFile.
	Errors [entry.Throttled + 1]atomic.Int64
}

type endpointObserver struct {
	wiring   *Wiring
	endpoint string
}

func (o endpointObserver) Requested(err error) {
	o.wiring.Traffic.Requests.Add(1)
	if err != nil {
		o.wiring.Traffic.Errors[entry.ClassOf(err)].Add(1)
	}
}

func (o endpointObserver) Interrupted(cause error) {
	note := events.Note{Kind: events.Recovery, Text: o.endpoint + " answers again; resumed"}
	if cause != nil {
		paused := "paused"
		if timeout := o.wiring.outageTimeout(); timeout > 0 {
			paused = fmt.Sprintf("paused for up to %s (outageTimeout)", timeout)
		}
		note = events.Note{Kind: events.Trouble, Text: fmt.Sprintf("%s until %s works again: %s", paused, o.endpoint, entry.Explain(cause))}
	}
	o.wiring.observer.Note(note)
}

func (o endpointObserver) Noticed(news string) {
	o.wiring.observer.Note(events.Note{Kind: events.Warning, Text: o.endpoint + ": " + news})
}
