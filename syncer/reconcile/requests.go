package reconcile

import (
	"slices"
	"sync"
	"time"

	"sync-agent/state/entry"
)

// wayRequests are the obstacles that paths have asked to make way. Only a path's own task
// changes its record, so the asking path queues the obstacle's tasks, and those look here.
//
// Nothing of this needs to outlast a kill: the asking path stays in the queue, and asks again.
type wayRequests struct {
	mu         sync.Mutex
	byObstacle map[entry.Path]*wayRequest
	byAsker    map[entry.Path][]entry.Path
}

type wayRequest struct {
	asker entry.Path
	made  time.Time
	// queued is set once each of the obstacle's paths has its task.
	queued bool
	// failure is why an object could not be moved.
	failure error
	// refused is when the obstacle was first found to have stayed.
	refused time.Time
}

// refusalLasts spares the many files of a folder each asking in vain. It is shorter than the wait for any retry.
const refusalLasts = time.Second

func (r *wayRequest) isOpen() bool {
	return r != nil && (r.refused.IsZero() || time.Since(r.refused) < refusalLasts)
}

// add reports whether the request is new.
func (w *wayRequests) add(obstacle, asker entry.Path) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byObstacle[obstacle].isOpen() {
		return false
	}
	if w.byObstacle == nil {
		w.byObstacle = map[entry.Path]*wayRequest{}
		w.byAsker = map[entry.Path][]entry.Path{}
	}
	w.byObstacle[obstacle] = &wayRequest{asker: asker, made: time.Now()}
	if !slices.Contains(w.byAsker[asker], obstacle) {
		w.byAsker[asker] = append(w.byAsker[asker], obstacle)
	}
	return true
}

// get returns a copy of the open request for the obstacle, or nil.
func (w *wayRequests) get(obstacle entry.Path) *wayRequest {
	w.mu.Lock()
	defer w.mu.Unlock()
	if request := w.byObstacle[obstacle]; request.isOpen() {
		return new(*request)
	}
	return nil
}

// change does nothing if there is no such request.
func (w *wayRequests) change(obstacle entry.Path, apply func(*wayRequest)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if request := w.byObstacle[obstacle]; request != nil {
		apply(request)
	}
}

// concerning returns the obstacle that the path is, or lies in, if that is to make way.
// After one object has failed to, moving the others would help nobody.
func (w *wayRequests) concerning(path entry.Path) (obstacle entry.Path, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byObstacle) == 0 {
		return "", false
	}
	for obstacle = path; obstacle != entry.Root; obstacle = obstacle.Parent() {
		request := w.byObstacle[obstacle]
		if request != nil && request.failure == nil && request.refused.IsZero() {
			return obstacle, true
		}
	}
	return "", false
}

// withdraw ends the requests of a path that no longer needs them.
func (w *wayRequests) withdraw(asker entry.Path) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, obstacle := range w.byAsker[asker] {
		if request := w.byObstacle[obstacle]; request != nil && request.asker == asker {
			delete(w.byObstacle, obstacle)
		}
	}
	delete(w.byAsker, asker)
}

// requestFacts say how far the request for an obstacle has got with the tasks in scope, other than the given path's.
func (r *Reconciler) requestFacts(obstacle, scope, except entry.Path) (facts RequestFacts, err error) {
	request := r.shared.requests.get(obstacle)
	if request == nil {
		return RequestFacts{}, nil
	}
	facts = RequestFacts{Made: request.made, Unfinished: !request.queued}
	if request.queued {
		facts.Unfinished, err = r.Index.Unfinished(scope, except, longestWayDelay)
	}
	// A task may have failed and ended since the first look.
	if latest := r.shared.requests.get(obstacle); latest != nil {
		facts.Failure = latest.failure
	}
	return facts, err
}
