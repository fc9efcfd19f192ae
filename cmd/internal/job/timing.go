package job

import (
	"context"
	"fmt"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/pace"
)

// KeepWindow holds the job's transfers back outside its window, until ctx ends.
// Commands that only look never call it, and so work at any hour.
func (j *Job) KeepWindow(ctx context.Context) {
	j.Config.Shifts().Keep(ctx, j.Config.TimeZone.Location(), j.window, func(opens time.Time) {
		text := "the window is open"
		if !opens.IsZero() {
			text = "waiting for the window, which opens at " + opens.Format(time.RFC3339)
		}
		j.Note(syncer.Note{Text: text})
	})
}

func (j *Job) windowOpens() time.Time {
	if !j.window.IsShut() {
		return time.Time{}
	}
	return j.Config.Shifts().Opens(time.Now().In(j.Config.TimeZone.Location()))
}

// wireLimits always puts a limit of the job's own first, since that keeps its requests in line.
func (w *Wiring) wireLimits() {
	own, total := w.Config.Limit(), w.Agent.TotalLimit()
	if w.options.Shard != nil {
		own = w.options.Shard.Limit
	}
	if total != nil && own == nil {
		own = pace.NewLimit(pace.LimitOptions{})
	}
	for _, limit := range []*pace.Limit{own, total} {
		if limit != nil {
			w.limits = append(w.limits, limit)
		}
	}
}

// Scheduled reports whether the job runs by the clock, in place of watching.
func (w *Wiring) Scheduled() bool { return w.options.Patient && !w.Config.Schedule.IsZero() }

func (j *Job) pass(ctx context.Context, by state.Starter, acceptSource bool) syncer.Summary {
	if acceptSource {
		j.Engine.AcceptSource = true
		defer func() { j.Engine.AcceptSource = j.Config.AcceptSource }()
	}
	return j.Engine.Once(ctx, by)
}

// runByHand is what each command that would steer a watching job does to a scheduled one.
func (j *Job) runByHand(ctx context.Context, command control.Command) (count int64, err error) {
	before, err := j.Engine.State.Job()
	if err != nil {
		return 0, err
	}
	if command == control.Retry && before.Failed == 0 {
		return 0, nil
	}
	request := j.Runner.Request(command == control.AcceptSource)
	if command == control.Retry {
		return before.Failed, nil
	} else if command != control.Wait {
		return 0, nil
	}
	select {
	case <-request.Done:
		left := &request.Summary.Counts
		return left.Fail + left.Pending + left.TooYoung + left.DeletesHeld, request.Summary.Err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// Troubles are what keeps the running job from its work. The files that fail in a
// one-off run are left to its summary.
func (j *Job) Troubles() (causes []string, known bool) {
	live := j.Engine.Live()
	if live == nil {
		return nil, false
	}
	causes = live.Troubles
	if !live.Daemon {
		return causes, true
	}
	if held := live.Counts.DeletesHeld; held > 0 {
		causes = append(causes, fmt.Sprintf("the deletion of %s is held; if it is meant, run agent confirm-deletes", report.Files(held)))
	}
	stored, err := j.Engine.State.Job()
	if stored.Failed > 0 {
		causes = append(causes, report.Files(stored.Failed)+" failed; see agent status --failed")
	}
	return causes, err == nil
}
