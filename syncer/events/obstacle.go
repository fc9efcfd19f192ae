package events

import (
	"maps"
	"slices"

	"sync-agent/state/entry"
)

// Obstacle is something that can hold a job up for a while. It is told once when it
// arises and once when it is gone, however often it is met meanwhile.
type Obstacle struct {
	tracker  *Tracker
	recovery string
}

// NewObstacle takes the words for its end.
func (t *Tracker) NewObstacle(recovery string) *Obstacle {
	return &Obstacle{tracker: t, recovery: recovery}
}

func (o *Obstacle) Raise(cause error) {
	t := o.tracker
	t.mu.Lock()
	_, raised := t.obstacles[o]
	t.obstacles[o] = cause
	t.mu.Unlock()
	if !raised {
		t.Note(Trouble, "%s", entry.Explain(cause))
	}
}

// Clear tells of the recovery, if the obstacle had been raised.
func (o *Obstacle) Clear() {
	if o.Drop() {
		o.tracker.Note(Recovery, "%s", o.recovery)
	}
}

// Drop is Clear without a word, for work that has been given up.
func (o *Obstacle) Drop() (wasRaised bool) {
	t := o.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	_, wasRaised = t.obstacles[o]
	delete(t.obstacles, o)
	return wasRaised
}

// Obstacles are the causes of all that are raised.
func (t *Tracker) Obstacles() []error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.obstacles))
}
