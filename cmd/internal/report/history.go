package report

import (
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// RunResult is how a run ended.
type RunResult string

const (
	RunComplete   RunResult = "complete"
	RunIncomplete RunResult = "incomplete"
	RunKilled     RunResult = "killed"
	RunRunning    RunResult = "running"
	// RunStopped is the end of a daemon, which is neither complete nor incomplete.
	RunStopped RunResult = "stopped"
)

// RunLine is a row of a job's history.
type RunLine struct {
	Type      string        `json:"type"`
	Job       string        `json:"job"`
	Execution int64         `json:"execution"`
	StartedBy state.Starter `json:"started_by"`
	Began     time.Time     `json:"began"`
	Ended     time.Time     `json:"ended,omitzero"`
	Result    RunResult     `json:"result"`
	entry.Counts
	Error string `json:"error,omitempty"`
}

// NewRunLine takes running to mean that an agent is making this run now.
func NewRunLine(job string, run *state.Run, running bool) RunLine {
	line := RunLine{
		Type:      "run",
		Job:       job,
		Execution: run.ID,
		StartedBy: run.StartedBy,
		Began:     run.Began,
		Ended:     run.Ended,
		Result:    RunComplete,
		Counts:    run.Counts,
		Error:     run.Error,
	}
	switch {
	case run.Ended.IsZero() && running:
		line.Result = RunRunning
	case run.Ended.IsZero():
		line.Result = RunKilled
	case run.StartedBy == state.ByDaemon && run.Error == "":
		line.Result = RunStopped
	case run.Error != "" || !run.Counts.Complete():
		line.Result = RunIncomplete
	}
	return line
}

func (r RunLine) String() string {
	text := fmt.Sprintf("#%d %s (%s) %s", r.Execution, r.Began.Format(time.DateTime), r.StartedBy, r.Result)
	if !r.Ended.IsZero() {
		took := r.Ended.Sub(r.Began).Round(time.Millisecond)
		text += fmt.Sprintf(" after %s: %s; sent %s", took, Tally(&r.Counts), Bytes(r.Bytes))
	}
	if r.Error != "" {
		text += "; " + r.Error
	}
	return text
}

// FailureLine is a path that has failed and waits for another try.
type FailureLine struct {
	Type     string     `json:"type"`
	Job      string     `json:"job"`
	Path     entry.Path `json:"path"`
	Cause    string     `json:"cause"`
	Cure     string     `json:"cure"`
	Attempts int        `json:"attempts"`
	Since    time.Time  `json:"since"`
}

func NewFailureLine(job string, task *state.Task) FailureLine {
	return FailureLine{
		Type:     "failure",
		Job:      job,
		Path:     task.Path,
		Cause:    task.Cause,
		Cure:     task.Cure,
		Attempts: task.Attempts,
		Since:    task.Since,
	}
}

func (f FailureLine) String() string {
	return fmt.Sprintf("[%s] %s: %s", entry.Fail, f.Path, entry.Explain(entry.Refusal(f.Cause, f.Cure)))
}
