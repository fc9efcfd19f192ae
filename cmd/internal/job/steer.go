package job

import (
	"context"
	"os"
	"slices"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/report"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
)

// Live is the job's status, as far as only this process knows it.
func (j *Job) Live() control.Live {
	outlook := j.Runner.Outlook()
	return control.Live{
		PID:         os.Getpid(),
		Paused:      j.Wiring.Pacing.Pause.IsShut(),
		Run:         j.Engine.Live(),
		Health:      j.health(),
		Page:        j.Wiring.Page,
		WindowOpens: j.windowOpens(),
		NextRun:     outlook.NextRun,
		Exhausted:   outlook.Exhausted,
	}
}

// Steer carries out a command from the control socket.
func (j *Job) Steer(ctx context.Context, command control.Command) (count int64, err error) {
	needsRun := slices.Contains([]control.Command{control.Retry, control.Rescan, control.AcceptSource, control.Wait}, command)
	if needsRun && j.Wiring.Scheduled() {
		return j.runByHand(ctx, command)
	}
	switch command {
	case control.Pause:
		j.Wiring.Pacing.Pause.Shut()
		j.Wiring.Note(events.Note{Text: "paused by agent pause; changes are still recorded"})
	case control.Resume:
		j.Wiring.Pacing.Pause.Open()
		j.Wiring.Note(events.Note{Text: "resumed by agent resume"})
	case control.Retry:
		return j.Engine.Retry()
	case control.Rescan, control.AcceptSource:
		return 0, j.Engine.Rescan(command == control.AcceptSource)
	case control.ConfirmDeletes:
		return j.State.ConfirmDeletions()
	case control.ConfirmOverwrites:
		return j.State.ConfirmOverwrites()
	case control.Wait:
		return 0, j.Engine.Wait(ctx)
	case control.Look:
	}
	return 0, nil
}

// runByHand is what each command that would steer a watching job does to a scheduled one.
func (j *Job) runByHand(ctx context.Context, command control.Command) (count int64, err error) {
	before, err := j.State.Job()
	if err != nil {
		return 0, err
	}
	if command == control.Retry && before.Failed == 0 {
		return 0, nil
	}
	request := j.Runner.Request(command == control.AcceptSource)
	if command == control.Retry {
		return before.Failed, nil
	}
	if command != control.Wait {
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
	for _, fault := range j.health().Faults {
		causes = append(causes, fault.Text)
	}
	if live == nil {
		return causes, len(causes) > 0
	}
	causes = append(live.Troubles, causes...)
	if !live.Daemon {
		return causes, true
	}
	if live.Hold != "" {
		causes = append(causes, live.Hold)
	}
	alarms, known := j.Alarms()
	causes = append(causes, syncer.TextsOf(alarms)...)
	stored, err := j.State.Job()
	if stored.Failed > 0 {
		causes = append(causes, report.Files(stored.Failed)+" failed; see agent status --failed")
	}
	return causes, known && err == nil
}

// Alarms are the mass changes of a job that watches its source.
func (j *Job) Alarms() (alarms []syncer.Alarm, known bool) {
	if live := j.Engine.Live(); live == nil || !live.Daemon {
		return nil, false
	}
	brake, err := syncer.ReadBrake(j.State.Reader)
	return brake.Alarms(), err == nil
}
