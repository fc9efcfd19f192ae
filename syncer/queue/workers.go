package queue

import (
	"context"
	"slices"
	"sync"

	"sync-agent/state"
)

// Fresh changes have workers of their own, of which large files get only a few.
const (
	expressWorkers      = 64
	largeExpressWorkers = 8
	fewExpressWorkers   = 4
	largeFile           = 16 << 20
)

// A batch of removals has fewer than the thousand that a request could take: the longer
// a server works on one, the older the look at its last object is when that is deleted.
const (
	largestBatch = 250
	batchWorkers = 8
)

type lane uint8

const (
	backlogLane lane = iota
	batchLane
	expressLane
	largeExpressLane
)

// assignment is a task, or a batch of removals, on its way to a worker and back.
type assignment struct {
	ctx   context.Context
	tasks []state.Task
	lane  lane

	works []Work
	err   error
}

func (a *assignment) carryOut(handler Handler) {
	if a.lane == batchLane {
		a.works, a.err = handler.HandleRemovals(a.ctx, a.tasks)
		return
	}
	work, err := handler.Handle(a.ctx, &a.tasks[0])
	a.err = err
	if err == nil {
		a.works = []Work{work}
	}
}

// leftOver are the tasks of a batch that need a worker each.
func (a *assignment) leftOver() []state.Task {
	if a.lane != batchLane {
		return nil
	}
	done := make(map[int64]bool, len(a.works))
	for _, work := range a.works {
		done[work.Outcome().Task.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(a.tasks), func(task state.Task) bool { return done[task.ID] })
}

// workers are the goroutines that call the handler. Only the dispatcher calls their methods.
type workers struct {
	handler  Handler
	idle     chan *assignment // workers that have nothing to do wait here, and end on nil
	finished chan *assignment
	group    sync.WaitGroup

	inBacklog    int
	batches      int // of inBacklog
	express      int
	largeExpress int // of express
}

func newWorkers(handler Handler) *workers {
	return &workers{handler: handler, idle: make(chan *assignment), finished: make(chan *assignment, commitBatch)}
}

func (w *workers) running() int { return w.inBacklog + w.express }

// start reuses an idle worker if there is one, since its stack has already grown.
func (w *workers) start(first *assignment) {
	w.count(first.lane, 1)
	select {
	case w.idle <- first:
	default:
		w.group.Go(func() {
			for next := first; next != nil; next = <-w.idle {
				next.carryOut(w.handler)
				w.finished <- next
			}
		})
	}
}

func (w *workers) collect(done *assignment) {
	w.count(done.lane, -1)
	if w.running() == 0 {
		w.endIdle()
	}
}

func (w *workers) count(lane lane, change int) {
	switch lane {
	case backlogLane:
		w.inBacklog += change
	case batchLane:
		w.inBacklog += change
		w.batches += change
	case expressLane:
		w.express += change
	case largeExpressLane:
		w.express += change
		w.largeExpress += change
	}
}

func (w *workers) endIdle() {
	for {
		select {
		case w.idle <- nil:
		default:
			return
		}
	}
}

func (w *workers) close() {
	close(w.idle)
	w.group.Wait()
}
