// Package status shows the status of jobs. The facts come from each job's state, which can be read
// whether or not an agent runs; a running agent adds, through its socket, what only it knows.
package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
)

const (
	runsShown       = 100
	failuresPerPage = 1000
)

// View is what is shown of each job.
type View struct {
	Console      *report.Console
	Failed, Runs bool
	Wait         bool // until the agent has caught up

	frame *report.Frame // set while watching
}

func (v *View) Show(ctx context.Context, known job.Known) error {
	command := control.Look
	if v.Wait {
		command = control.Wait
	}
	reply, err := control.Send(ctx, known.Dir, command)
	stateWillDo := errors.Is(err, control.ErrNotRunning) && !v.Wait
	if err != nil && !stateWillDo {
		return err
	}
	var live *control.Live
	if reply != nil {
		live = &reply.Live
	}
	setback := control.ReadSetback(known.Dir, live)
	reader, err := state.OpenReader(known.Dir)
	if errors.Is(err, state.ErrNoState) {
		v.print(&report.Status{
			Type:        "status",
			Job:         known.Name,
			Source:      known.Identity.Source,
			Destination: known.Identity.Destination,
			State:       report.NeverRun,
			CannotRun:   setback,
		})
		return nil
	}
	if err != nil {
		return err
	}
	defer reader.Close()
	status, err := report.NewStatus(reader, live, time.Now())
	if err != nil {
		return err
	}
	status.CannotRun = setback
	v.print(&status)
	if v.Runs {
		if err := v.showRuns(reader, &status); err != nil {
			return err
		}
	}
	if v.Failed {
		if err := v.showFailures(reader, status.Job); err != nil {
			return err
		}
	}
	if v.Wait && !caughtUp(&status, reply) {
		return report.Incomplete
	}
	return nil
}

// caughtUp takes the reply to control.Wait, which counts the paths that are left.
func caughtUp(status *report.Status, reply *control.Reply) bool {
	deletesHeld := status.Run != nil && status.Run.Counts.DeletesHeld > 0
	return status.Failed == 0 && reply.Count == 0 && !deletesHeld && len(status.Alarms) == 0
}

func (v *View) print(status *report.Status) {
	switch {
	case v.frame != nil:
		v.frame.Add(status)
	case v.Console.JSON:
		report.Emit(v.Console, status)
	default:
		v.Console.Printf("%s", strings.Join(status.Lines(time.Now()), "\n"))
	}
}

func printRow[T fmt.Stringer](console *report.Console, row T) {
	if console.JSON {
		report.Emit(console, row)
	} else {
		console.Printf("  %s", row)
	}
}

func (v *View) showRuns(reader *state.Reader, status *report.Status) error {
	runs, err := reader.Runs(runsShown)
	for i := range runs {
		printRow(v.Console, report.NewRunLine(status.Job, &runs[i], i == 0 && status.Run != nil))
	}
	return err
}

func (v *View) showFailures(reader *state.Reader, name string) error {
	var after int64
	for {
		tasks, err := reader.Failures(after, failuresPerPage)
		if len(tasks) == 0 {
			return err
		}
		for i := range tasks {
			printRow(v.Console, report.NewFailureLine(name, &tasks[i]))
		}
		after = tasks[len(tasks)-1].ID
	}
}
