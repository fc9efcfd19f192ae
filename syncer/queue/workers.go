package queue

import (
	"context"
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

type lane uint8

const (
	backlogLane lane = iota
	expressLane
	largeExpressLane
)

// assignment is a task on its way to a worker and back.
type assignment struct {
	ctx  context.Context
	task state.Task
	lane lane

	work Work
	err  error
}

// workers are the goroutines that call the handler. Only the dispatcher calls their methods.
type workers struct {
	handler  Handler
	idle     chan *assignment // workers that have nothing to do wait here, and end on nil
	finished chan *assignment
	group    sync.WaitGroup

	inBacklog    int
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
				next.work, next.err = w.handler.Handle(next.ctx, &next.task)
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
