package job

import "sync-agent/syncer/events"

// observers hands the engine's one stream of events to each listener.
type observers struct{ all []events.Observer }

// add must not be called once the engine runs.
func (o *observers) add(observer events.Observer) { o.all = append(o.all, observer) }

func (o *observers) File(event events.File) {
	for _, observer := range o.all {
		observer.File(event)
	}
}

func (o *observers) Note(note events.Note) {
	for _, observer := range o.all {
		observer.Note(note)
	}
}
