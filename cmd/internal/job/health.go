package job

import (
	"context"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/health"
	"sync-agent/watcher/localfs"
)

// longestPatience has a call that hangs named within half a minute, whatever stallTimeout is.
const longestPatience = 20 * time.Second

func (j *Job) newWatch() *health.Watch {
	policy := j.Config.Engine().Policy
	return &health.Watch{
		State:    j.State.Reader,
		Limit:    policy.Overdue(),
		Patience: min(localfs.PatienceFor(time.Duration(j.Config.StallTimeout)), longestPatience),
		Run:      j.Engine.Progress,
		Hold:     j.userHold,
	}
}

// userHold is why the user keeps the job from working, or "".
func (j *Job) userHold() string {
	switch {
	case j.Wiring.Pacing.Pause.IsShut():
		return "the job is paused"
	case !j.windowOpens().IsZero():
		return "the job's window is closed"
	}
	return ""
}

// health takes a state that cannot be read for a fault, as nothing then shows that work arrives.
func (j *Job) health() health.Report {
	report, err := j.watch.Check()
	if err != nil {
		report.Faults = append(report.Faults, health.Fault{Kind: health.WorkStuck, Text: entry.Explain(err)})
	}
	return report
}

// WarnOfDelays logs what is overdue, until ctx ends.
func (j *Job) WarnOfDelays(ctx context.Context) { go j.watch.Warn(ctx, j.Wiring.Note) }
