// Package queue serves a job's queue to a Handler, and commits what comes of each task.
//
// A queued path says only "look here". No path has two workers at once, and a row that
// is renewed while its worker runs stays in the queue. So the order of notices never
// matters, and no change is lost between a look and a commit.
package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// Handler does the work. Handle is called from many goroutines.
type Handler interface {
	// Handle returns an error only if the run must end. The task then stays as it was.
	Handle(ctx context.Context, task *state.Task) (Work, error)
	// HandleRemovals takes many tasks whose reason is state.Remove. It returns the work on those that it could
	// do together, also with an error. Each of the others then goes to Handle.
	HandleRemovals(ctx context.Context, tasks []state.Task) ([]Work, error)
	// Flush makes all work so far durable. It is called before each commit.
	Flush(ctx context.Context) error
}

// Work is a task that has been handled.
type Work interface {
	Outcome() *state.Outcome
	// Fail is for work that could not be made durable.
	Fail(cause error)
	// Committed is called once the outcome is in the state.
	Committed()
}

// EndsRun reports whether an error concerns more than one path.
func EndsRun(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint)
}

type Options struct {
	State    *state.DB
	Handler  Handler
	Schedule Schedule
	// Workers is how many tasks of the backlog to have under way. It may change at any time.
	Workers func() int
	// FewDescriptors leaves fresh changes only a few workers, since each holds a file open.
	FewDescriptors bool
}

// Dispatcher serves the queue from both ends: the backlog in order, and in a continuous
// run the freshest changes ahead of it. The goroutine in Serve owns all its fields.
type Dispatcher struct {
	opts    Options
	drains  chan chan struct{}
	stopped chan struct{}

	workers   *workers
	committer *committer

	now     time.Time          // of the last look at the queue
	backlog []state.Task       // read, and not started yet
	singles []state.Task       // left over from batches of removals, and counted as started
	started map[int64]struct{} // until their outcomes are committed
	// The queue may have more for either end.
	moreBacklog, moreFresh bool
}

func NewDispatcher(opts Options) *Dispatcher {
	return &Dispatcher{
		opts:      opts,
		drains:    make(chan chan struct{}),
		stopped:   make(chan struct{}),
		workers:   newWorkers(opts.Handler),
		committer: newCommitter(opts.State, opts.Handler),
		started:   map[int64]struct{}{},
	}
}

// Drain waits until nothing is due, under way or uncommitted.
func (d *Dispatcher) Drain(ctx context.Context) error {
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

// Stop makes Serve return without an error.
func (d *Dispatcher) Stop() { close(d.stopped) }

// Serve returns only after all that was finished has been committed.
func (d *Dispatcher) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	err := d.loop(ctx)
	cancel(err)
	for d.workers.running() > 0 {
		_ = d.collect(<-d.workers.finished) // what was cut short stays in the queue
	}
	d.workers.close()
	if commitErr := d.committer.close(ctx); err == nil {
		return commitErr
	}
	return err
}

func (d *Dispatcher) loop(ctx context.Context) (err error) {
	var drained chan struct{}
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for err == nil {
		if err := d.startWork(ctx); err != nil {
			return err
		}
		d.committer.startIfDue(ctx, d.workers.running() == 0)
		if drained != nil && len(d.started) == 0 && !d.moreBacklog {
			close(drained)
			drained = nil
		}
		select {
		case done := <-d.workers.finished:
			err = d.collect(done)
		case <-d.committer.linger:
			d.committer.stopLingering()
		case result := <-d.committer.results:
			err = d.afterCommit(result, alarm)
		case <-d.opts.State.QueueChanged():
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

func (d *Dispatcher) collect(done *assignment) error {
	d.workers.collect(done)
	for _, work := range done.works {
		d.committer.add(work)
	}
	d.singles = append(d.singles, done.leftOver()...)
	return done.err
}

func (d *Dispatcher) afterCommit(result commitResult, alarm *time.Timer) error {
	d.committer.committing = false
	for _, work := range result.batch {
		delete(d.started, work.Outcome().Task.ID)
	}
	if result.err != nil || !result.stayed {
		return result.err
	}
	return d.look(alarm)
}

// look takes note that the queue may have more, and sets the alarm for what is due later.
func (d *Dispatcher) look(alarm *time.Timer) error {
	d.now = time.Now()
	d.moreBacklog = true
	if !d.opts.Schedule.Continuous {
		return nil
	}
	d.moreFresh = true
	next, err := d.opts.State.NextDue(d.now)
	if !next.IsZero() {
		// Not too soon, so that a burst comes due in batches; not too late, should the clock be set.
		alarm.Reset(min(max(time.Until(next), 10*time.Millisecond), time.Minute))
	}
	return err
}

func (d *Dispatcher) startWork(ctx context.Context) error {
	if d.committer.isBehind() {
		return nil
	}
	if err := d.startFresh(ctx); err != nil {
		return err
	}
	return d.startBacklog(ctx)
}

func (d *Dispatcher) startBacklog(ctx context.Context) (err error) {
	wanted := d.opts.Workers()
	for d.workers.inBacklog < wanted {
		if len(d.singles) > 0 {
			d.start(ctx, backlogLane, d.singles[0])
			d.singles = d.singles[1:]
			continue
		}
		removals := leadingRemovals(d.backlog)
		runsOut := removals == len(d.backlog) && removals < largestBatch // it is empty, or would cut a batch short
		if runsOut && d.moreBacklog {
			limit := max(2*wanted, commitBatch)
			d.backlog, err = d.opts.State.Oldest(d.now, d.busy(), limit)
			d.moreBacklog = len(d.backlog) == limit
			removals = leadingRemovals(d.backlog)
		}
		if err != nil || len(d.backlog) == 0 {
			return err
		}
		count := max(removals, 1)
		lane := backlogLane
		if count > 1 {
			lane = batchLane
		}
		if lane == batchLane && d.workers.batches == batchWorkers {
			return nil
		}
		d.start(ctx, lane, d.backlog[:count]...)
		d.backlog = d.backlog[count:]
	}
	return nil
}

// leadingRemovals counts as many as a batch takes. A batch is of what is due already, and waits for no more.
func leadingRemovals(tasks []state.Task) (count int) {
	for count < min(len(tasks), largestBatch) && tasks[count].Reason == state.Remove {
		count++
	}
	return count
}

func (d *Dispatcher) startFresh(ctx context.Context) error {
	most := expressWorkers
	if d.opts.FewDescriptors {
		most = fewExpressWorkers
	}
	if !d.moreFresh || d.workers.express > most/2 {
		return nil
	}
	limit := most - d.workers.express
	tasks, err := d.opts.State.Newest(d.now.Add(-freshFor), d.now, d.busy(), limit)
	d.moreFresh = false
	for _, task := range tasks {
		lane := expressLane
		if task.Size >= largeFile {
			lane = largeExpressLane
		}
		if lane == largeExpressLane && d.workers.largeExpress == largeExpressWorkers {
			continue
		}
		d.moreFresh = len(tasks) == limit
		d.backlog = slices.DeleteFunc(d.backlog, func(waiting state.Task) bool { return waiting.ID == task.ID })
		d.start(pace.Urgent(ctx), lane, task)
	}
	return err
}

func (d *Dispatcher) start(ctx context.Context, lane lane, tasks ...state.Task) {
	for i := range tasks {
		d.started[tasks[i].ID] = struct{}{}
	}
	d.workers.start(&assignment{ctx: ctx, tasks: slices.Clone(tasks), lane: lane})
}

func (d *Dispatcher) busy() []int64 { return slices.Collect(maps.Keys(d.started)) }
