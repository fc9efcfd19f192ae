// Package alert tells a command or a webhook that a run has ended, that a job has
// become unhealthy or healthy again, or that it has met a mass change.
//
// Both get the same JSON object, on stdin or as the body, so no name ever passes
// through a shell or an address. A notice that cannot be delivered is a warning
// and changes nothing about the job.
package alert

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"time"

	"sync-agent/cmd/internal/hook"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// Notifier sends one job's notices.
type Notifier struct {
	Config *configs.Job
	Note   func(events.Note)
}

type event string

const (
	runEnded   event = "run_ended"
	unhealthy  event = "unhealthy"
	healthy    event = "healthy"
	massChange event = "mass_change"
)

type notice struct {
	Event       event     `json:"event"`
	Time        time.Time `json:"time"`
	Host        string    `json:"host"`
	Job         string    `json:"job"`
	Source      string    `json:"source"`
	Destination string    `json:"destination"`
	// OK is false for all that somebody should look at.
	OK        bool                `json:"ok"`
	Causes    []string            `json:"causes,omitempty"`
	StartedBy state.Starter       `json:"started_by,omitempty"`
	Summary   *report.SummaryLine `json:"summary,omitempty"`
}

// RunEnded returns once the notice is delivered or given up, even if ctx has ended.
func (n Notifier) RunEnded(ctx context.Context, summary *syncer.Summary) {
	ended := notice{
		Event:     runEnded,
		OK:        report.ExitOf(summary) == report.Done,
		StartedBy: summary.StartedBy,
		Summary:   new(report.NewSummaryLine(n.Config.Name, summary)),
	}
	if summary.Err != nil {
		ended.Causes = []string{entry.Explain(summary.Err)}
	}
	ended.Causes = append(ended.Causes, summary.Alarms...)
	n.send(context.WithoutCancel(ctx), &ended)
}

// Health is a job that can say what is wrong with it.
type Health interface {
	// Troubles returns known as false between runs, unless files are overdue.
	Troubles() (causes []string, known bool)
}

// Job is one that can be watched.
type Job interface {
	Health
	// Alarms returns known as false unless the job watches its source. A run that ends tells of its own.
	Alarms() (alarms []syncer.Alarm, known bool)
}

// steadyChecks in a row, a second apart, must agree before a change is sent, so that a brief failure alerts nobody.
const steadyChecks = 5

// Watch sends a notice of each change in the job's health, until ctx ends.
func (n Notifier) Watch(ctx context.Context, job Job) {
	if len(n.Config.NotifyCommand) == 0 && n.Config.NotifyURL == "" {
		return
	}
	if argv := n.Config.NotifyCommand; len(argv) > 0 {
		// Warn now, and not only when the first notice is lost.
		if _, err := exec.LookPath(argv[0]); err != nil {
			n.Note(events.Note{Kind: events.Warning, Text: "notifyCommand will fail: " + entry.Explain(hook.ErrNoProgram)})
		}
	}
	send := func(change *notice) { n.send(ctx, change) }
	go followHealth(ctx, job, send)
	go followAlarms(ctx, job, send)
}

// followAlarms sends each at once, also if the job is unhealthy already.
func followAlarms(ctx context.Context, job Job, send func(*notice)) {
	var sent []syncer.Alarm
	for pace.Sleep(ctx, time.Second) == nil {
		alarms, known := job.Alarms()
		if !known {
			continue
		}
		if news := syncer.NewAlarms(alarms, sent); len(news) > 0 {
			send(&notice{Event: massChange, Causes: syncer.TextsOf(news)})
		}
		sent = alarms
	}
}

func followHealth(ctx context.Context, job Health, send func(*notice)) {
	wasHealthy := true
	differing := 0
	for pace.Sleep(ctx, time.Second) == nil {
		causes, known := job.Troubles()
		isHealthy := len(causes) == 0
		if !known || isHealthy == wasHealthy {
			differing = 0
			continue
		}
		differing++
		if differing < steadyChecks {
			continue
		}
		wasHealthy = isHealthy
		differing = 0
		if isHealthy {
			send(&notice{Event: healthy, OK: true})
		} else {
			send(&notice{Event: unhealthy, Causes: causes})
		}
	}
}

func (n Notifier) send(ctx context.Context, message *notice) {
	message.Time = time.Now()
	message.Job = n.Config.Name
	message.Source = n.Config.From.String()
	message.Destination = n.Config.To.String()
	message.Host, _ = os.Hostname()  // a notice without it is better than none
	body, _ := json.Marshal(message) // plain values always marshal
	body = append(body, '\n')
	warn := func(setting string, err error) {
		if err != nil && ctx.Err() == nil {
			n.Note(events.Note{Kind: events.Warning, Text: setting + " failed: " + entry.Explain(err)})
		}
	}
	if len(n.Config.NotifyCommand) > 0 {
		warn("notifyCommand", runCommand(ctx, n.Config.NotifyCommand, body))
	}
	if n.Config.NotifyURL != "" {
		warn("notifyURL", post(ctx, n.Config.NotifyURL, body))
	}
}
