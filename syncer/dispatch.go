package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/pace"
)

const (
	// Fresh changes have workers of their own, of which large files get only a few.
	expressWorkers = 64
	expressLarge   = 8
	largeFile      = 16 << 20
)

// dispatcher serves the queue from both ends: the backlog in order, and in the
// daemon the freshest changes ahead of it. One goroutine owns all its fields.
type dispatcher struct {
	run *run

	woken    chan struct{}
	drains   chan chan struct{}
	stopped  chan struct{}
	idle     chan *work // workers that have nothing to do wait here
	finished chan *work
	commits  chan commit
	workers  sync.WaitGroup

	now         time.Time // of the last look at the queue
	ready       []state.Task
	started     map[int64]struct{} // until their outcomes are committed
	uncommitted []*work
	running     struct{ backlog, express, large int }
	committing  bool
	lingered    bool
	// The queue may have more for either end.
	moreBacklog, moreFresh bool
}

func newDispatcher(r *run) *dispatcher {
	return &dispatcher{
		run: r, woken: make(chan struct{}, 1), drains: make(chan chan struct{}), stopped: make(chan struct{}),
		idle: make(chan *work), finished: make(chan *work, commitBatch), commits: make(chan commit, 1),
		started: map[int64]struct{}{},
	}
}

// wake says that the queue has changed.
func (d *dispatcher) wake() { signal(d.woken) }

// drain waits until nothing is due, under way or uncommitted.
func (d *dispatcher) drain(ctx context.Context) error {
	drained := make(chan struct{})
	select {
	case d.drains <- drained:
	case <-ctx.Done():
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *dispatcher) stop() { close(d.stopped) }

// serve returns only after all that was finished has been committed.
func (d *dispatcher) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	err := d.loop(ctx)
	cancel(err)
	for d.running.backlog+d.running.express > 0 {
		_ = d.collect(<-d.finished) // what was cut short stays in the queue
	}
	close(d.idle)
	d.workers.Wait()
	if d.committing {
		<-d.commits
	}
	return cmp.Or(err, d.run.commit(d.uncommitted).err)
}

func (d *dispatcher) loop(ctx context.Context) (err error) {
	var drained chan struct{}
	var linger <-chan time.Time
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for err == nil {
		if err := d.startWork(ctx); err != nil {
			return err
		}
		if d.startCommit(); linger == nil && len(d.uncommitted) > 0 && !d.lingered {
			linger = time.After(commitLinger)
		}
		if drained != nil && len(d.started) == 0 && !d.moreBacklog {
			close(drained)
			drained = nil
		}
		select {
		case done := <-d.finished:
			err = d.collect(done)
		case <-linger:
			linger, d.lingered = nil, true
		case result := <-d.commits:
			d.committing, err = false, result.err
			for _, done := range result.batch {
				delete(d.started, done.task.ID)
			}
			if result.stayed {
				d.wake()
			}
		case <-d.woken:
			err = d.look(alarm)
		case <-alarm.C:
			err = d.look(alarm)
		case drained = <-d.drains:
			err = d.look(alarm)
		case <-d.stopped:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return err
}

// look takes note that the queue may have more, and sets the alarm for what is due later.
func (d *dispatcher) look(alarm *time.Timer) error {
	d.now, d.moreBacklog, d.moreFresh = time.Now(), true, !d.run.oneOff()
	if d.run.oneOff() {
		return nil
	}
	next, err := d.run.State.NextDue(d.now)
	if !next.IsZero() {
		// Not too soon, so that a burst comes due in batches; not too late, should the clock be set.
		alarm.Reset(min(max(time.Until(next), 10*time.Millisecond), time.Minute))
	}
	return err
}

func (d *dispatcher) startWork(ctx context.Context) error {
	if len(d.uncommitted) > maxUncommitted {
		return nil
	}
	if err := d.startFresh(ctx); err != nil {
		return err
	}
	for workers := d.run.Endpoints.Workers(0); d.running.backlog < workers; {
		if len(d.ready) == 0 && d.moreBacklog {
			limit := max(2*workers, commitBatch)
			var err error
			if d.ready, err = d.run.State.Oldest(d.now, d.busy(), limit); err != nil {
				return err
			}
			d.moreBacklog = len(d.ready) == limit
		}
		if len(d.ready) == 0 {
			break
		}
		d.running.backlog++
		d.start(&work{ctx: ctx}, d.ready[0])
		d.ready = d.ready[1:]
	}
	return nil
}

func (d *dispatcher) startFresh(ctx context.Context) error {
	if !d.moreFresh || d.running.express > expressWorkers/2 {
		return nil
	}
	limit := expressWorkers - d.running.express
	tasks, err := d.run.State.Newest(d.now.Add(-freshFor), d.now, d.busy(), limit)
	d.moreFresh = false
	for _, task := range tasks {
		large := task.Size >= largeFile
		if large && d.running.large == expressLarge {
			continue
		} else if large {
			d.running.large++
		}
		d.running.express++
		d.moreFresh = len(tasks) == limit
		d.ready = slices.DeleteFunc(d.ready, func(waiting state.Task) bool { return waiting.ID == task.ID })
		d.start(&work{ctx: pace.Urgent(ctx), express: true, large: large}, task)
	}
	return err
}

func (d *dispatcher) busy() []int64 { return slices.Collect(maps.Keys(d.started)) }

// start reuses an idle worker if there is one, since its stack has already grown.
func (d *dispatcher) start(w *work, task state.Task) {
	w.run, w.task, w.outcome.Task = d.run, &task, &task
	d.started[task.ID] = struct{}{}
	select {
	case d.idle <- w:
	default:
		d.workers.Go(func() {
			for ; w != nil; w = <-d.idle {
				w.do()
				d.finished <- w
			}
		})
	}
}

func (d *dispatcher) retireIdle() {
	for {
		select {
		case d.idle <- nil:
		default:
			return
		}
	}
}

func (d *dispatcher) collect(done *work) error {
	if done.large {
		d.running.large--
	}
	if done.express {
		d.running.express--
	} else {
		d.running.backlog--
	}
	if d.running.backlog+d.running.express == 0 {
		d.retireIdle()
	}
	if done.endsRun == nil {
		d.uncommitted = append(d.uncommitted, done)
	}
	return done.endsRun
}
