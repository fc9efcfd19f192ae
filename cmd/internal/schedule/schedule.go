// Package schedule decides when a job's passes begin: by the clock, by hand, and
// again after a failure.
//
// One goroutine makes all of a job's passes, and works out the next start only when
// a run is over, so a start that falls inside a run is skipped. It keeps nothing of
// its own: what must outlast a restart is read from the job's history.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
)

// History is a job's state, as far as it records earlier runs.
type History interface {
	Job() (state.Job, error)
	Runs(limit int) ([]state.Run, error)
}

type Options struct {
	TimingSettings configs.TimingSettings
	History        History
	Pass           func(ctx context.Context, by state.Starter, acceptSource bool) syncer.Summary
	Note           func(events.Note)
}

// Runner makes one run at a time. Request and Outlook are safe to call meanwhile.
type Runner struct {
	timing  configs.TimingSettings
	history History
	pass    func(ctx context.Context, by state.Starter, acceptSource bool) syncer.Summary
	note    func(events.Note)

	outlook atomic.Pointer[Outlook]

	asked chan struct{}
	mu    sync.Mutex
	next  *Request // not yet begun
}

func New(opts Options) *Runner {
	return &Runner{
		timing:  opts.TimingSettings,
		history: opts.History,
		pass:    opts.Pass,
		note:    opts.Note,
		asked:   make(chan struct{}, 1),
	}
}

// Outlook is what a job waits for between passes.
type Outlook struct {
	NextRun   time.Time
	Exhausted bool // the schedule has started all its executions
}

func (r *Runner) Outlook() Outlook {
	if outlook := r.outlook.Load(); outlook != nil {
		return *outlook
	}
	return Outlook{}
}

// Request is a manual run. All callers that ask before it begins share it.
type Request struct {
	Done    chan struct{}
	Summary syncer.Summary // once it is Done

	acceptSource bool
}

// Request has Serve begin a run now, or after the one that is under way.
func (r *Runner) Request(acceptSource bool) *Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil {
		r.next = &Request{Done: make(chan struct{})}
		r.asked <- struct{}{}
	}
	r.next.acceptSource = r.next.acceptSource || acceptSource
	return r.next
}

func (r *Runner) takeRequest() *Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	request := r.next
	r.next = nil
	return request
}

// errStopped marks, in the history, a run that the next start of the agent should finish.
var errStopped = errors.New("the agent was stopped or reloaded")

// Serve follows the schedule until ctx ends, and calls ended after each run that
// was not cut short. It fails only if the history cannot be read.
func (r *Runner) Serve(ctx context.Context, ended func(*syncer.Summary)) error {
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	unregister := context.AfterFunc(ctx, func() { stop(errStopped) })
	defer unregister()
	run := func(s start) syncer.Summary {
		r.outlook.Store(nil)
		summary := r.run(running, s)
		if summary.Err == nil || running.Err() == nil {
			ended(&summary)
		}
		return summary
	}

	runs, err := r.history.Runs(-1)
	if err != nil {
		return err
	}
	if retried, resume := r.unfinishedRun(runs); resume {
		run(start{by: state.ByRetry, retried: retried})
	}
	for due := r.firstStart(runs, time.Now()); ctx.Err() == nil; due = r.nextStart(due, time.Now()) {
		job, err := r.history.Job()
		if err != nil {
			return err
		}
		request, isDue := r.await(ctx, due, job.Executions)
		switch {
		case request != nil:
			request.Summary = run(start{by: state.ByHand, acceptSource: request.acceptSource})
			close(request.Done)
		case isDue:
			run(start{by: state.BySchedule})
		}
	}
	return nil
}

// unfinishedRun reports whether the latest run is a scheduled one that was cut short, or has retries left.
func (r *Runner) unfinishedRun(runs []state.Run) (retried int, resume bool) {
	retried = slices.IndexFunc(runs, func(run state.Run) bool { return run.StartedBy != state.ByRetry })
	if retried < 0 || runs[retried].StartedBy != state.BySchedule {
		return 0, false
	}
	latest := &runs[0]
	if latest.Ended.IsZero() || strings.Contains(latest.Error, errStopped.Error()) {
		return retried, true
	}
	failed := latest.Error != "" || hasRetryable(&latest.Counts)
	return retried + 1, failed && retried < int(r.timing.Retries)
}

// firstStart counts an interval from the last scheduled run, or frequent restarts could put a run off for ever.
func (r *Runner) firstStart(runs []state.Run, now time.Time) time.Time {
	next := r.timing.Schedule.Next(now.In(r.timing.TimeZone.Location()))
	if r.timing.Schedule.Every == 0 {
		return next
	}
	i := slices.IndexFunc(runs, func(run state.Run) bool { return run.StartedBy == state.BySchedule })
	if i < 0 {
		return now
	}
	return now.Add(min(runs[i].Began.Add(r.timing.Schedule.Every).Sub(now), r.timing.Schedule.Every))
}

// nextStart is the first start after now, given the one that was due last.
func (r *Runner) nextStart(due, now time.Time) time.Time {
	every := r.timing.Schedule.Every
	switch {
	case due.After(now):
		return due
	case every > 0:
		return due.Add((now.Sub(due)/every + 1) * every)
	}
	return r.timing.Schedule.Next(now.In(r.timing.TimeZone.Location()))
}

// await returns with neither a request nor a start when ctx ends.
func (r *Runner) await(ctx context.Context, due time.Time, executions int64) (request *Request, isDue bool) {
	limit := int64(r.timing.Executions)
	exhausted := due.IsZero() || (limit > 0 && executions >= limit)
	if exhausted {
		r.outlook.Store(&Outlook{Exhausted: true})
		r.note(events.Note{Text: fmt.Sprintf("all %d scheduled runs have been made; agent rescan starts another", executions)})
	} else if time.Until(due) > 0 {
		r.outlook.Store(&Outlook{NextRun: due})
		r.note(events.Note{Text: "the next run is at " + due.In(r.timing.TimeZone.Location()).Format(time.RFC3339)})
	}
	for exhausted || time.Until(due) > 0 {
		var alarm <-chan time.Time
		if !exhausted {
			alarm = time.After(min(time.Until(due), time.Minute)) // no longer, since the clock may be set
		}
		select {
		case <-alarm:
		case <-r.asked:
			return r.takeRequest(), false
		case <-ctx.Done():
			return nil, false
		}
	}
	return nil, true
}
