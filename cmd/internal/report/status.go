package report

import (
	"math"
	"slices"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/health"
)

// Phase is a job's state in one word.
type Phase string

const (
	NeverRun Phase = "never_run"
	Stopped  Phase = "stopped"
	Paused   Phase = "paused"
	// Waiting jobs wait for their window or their next run.
	Waiting Phase = "waiting"
	// Blocked jobs wait for something outside: an endpoint, a disk or a confirmation.
	Blocked  Phase = "blocked"
	Scanning Phase = "scanning"
	Syncing  Phase = "syncing"
	Idle     Phase = "idle"
)

// AgentPhases are those that a job of a running agent can be in.
func AgentPhases() []Phase {
	return []Phase{Stopped, Paused, Waiting, Blocked, Scanning, Syncing, Idle}
}

// Status is a job at a glance, and its form in JSON.
type Status struct {
	Type        string      `json:"type"`
	Job         string      `json:"job"`
	JobID       entry.JobID `json:"job_id,omitempty"` // unless it has never run
	Source      string      `json:"source"`
	Destination string      `json:"destination"`
	State       Phase       `json:"state"`
	PID         int         `json:"pid,omitempty"`
	// CannotRun is set while an agent keeps trying to start the job.
	CannotRun *control.Setback `json:"cannot_run,omitempty"`

	Files        int64 `json:"files"`
	Bytes        int64 `json:"bytes"`
	Orphans      int64 `json:"orphans"`
	Backlog      int64 `json:"backlog"`
	BacklogBytes int64 `json:"backlog_bytes"`
	// Busy are the files of the backlog that wait because they keep changing.
	Busy int64 `json:"busy"`
	// OldestSeconds is the age of the oldest waiting change that has not failed.
	OldestSeconds float64   `json:"oldest_seconds"`
	Failed        int64     `json:"failed"`
	LastScan      time.Time `json:"last_scan,omitzero"`
	LastAudit     time.Time `json:"last_audit,omitzero"`

	// Report has no faults unless an agent runs the job.
	health.Report

	Catalog *catalog.Status `json:"catalog,omitempty"` // if the job keeps one
	// UnconfirmedAbsent are the files that only a catalog tells of, and that wait for agent confirm-deletes.
	UnconfirmedAbsent int64 `json:"unconfirmed_absent,omitempty"`

	OverwritesHeld int64       `json:"overwrites_held,omitempty"` // of Failed
	MassChange     *MassChange `json:"mass_change,omitempty"`
	// Alarms tell of those two, where somebody must look at them.
	Alarms []string     `json:"alarms,omitempty"`
	Brake  syncer.Brake `json:"-"`

	WindowOpens time.Time `json:"window_opens,omitzero"`
	NextRun     time.Time `json:"next_run,omitzero"`
	Exhausted   bool      `json:"exhausted,omitempty"` // the schedule has started all its executions

	Run     *syncer.Live `json:"run,omitempty"`
	LastRun *RunLine     `json:"last_run,omitempty"` // unless one is under way
	Rate    *Rate        `json:"rate,omitempty"`     // only with --watch
}

// MassChange is one that is recent, and that nobody has confirmed.
type MassChange struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// LastGoodMoment is in the form that --at takes.
	LastGoodMoment string `json:"last_good_moment,omitempty"`
	Deleted        int64  `json:"deleted"`
	Overwritten    int64  `json:"overwritten"`
}

// Rate is what a job sends in a second.
type Rate struct {
	Bytes int64 `json:"bytes"`
	Files int64 `json:"files"`
}

// NewStatus reads a job's state. Live is nil if no agent runs the job.
func NewStatus(reader *state.Reader, live *control.Live, now time.Time) (Status, error) {
	job, err := reader.Job()
	if err != nil {
		return Status{}, err
	}
	reserved, err := reader.ReservedTotals()
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Type:         "status",
		Job:          job.Name,
		JobID:        job.ID,
		Source:       job.Source,
		Destination:  job.Destination,
		Files:        max(job.Files-reserved.Files, 0), // a commit may come between the two reads
		Bytes:        max(job.Bytes-reserved.Bytes, 0),
		Orphans:      max(job.Orphans-reserved.Orphans, 0),
		Backlog:      job.Waiting,
		BacklogBytes: job.WaitingBytes,
		Failed:       job.Failed,
		LastScan:     job.Scanned,
		LastAudit:    job.Audited,
	}
	if err := status.readCatalog(reader); err != nil {
		return Status{}, err
	}
	if err := status.readBrake(reader); err != nil {
		return Status{}, err
	}
	status.State = phaseOf(&job, live, status.OverwritesHeld > 0)
	status.Busy, err = reader.BusyFiles()
	if err != nil {
		return Status{}, err
	}
	if !job.OldestWaiting.IsZero() {
		status.OldestSeconds = max(now.Sub(job.OldestWaiting), 0).Round(time.Millisecond).Seconds()
	}
	if live != nil {
		status.PID = live.PID
		status.Run = live.Run
		status.Report = live.Health
		status.WindowOpens = live.WindowOpens
		status.NextRun = live.NextRun
		status.Exhausted = live.Exhausted
	} else if status.Overdue, err = health.OverdueAtRest(reader, now); err != nil {
		return Status{}, err
	}
	if status.Run != nil {
		return status, nil
	}
	runs, err := reader.Runs(1)
	if len(runs) > 0 {
		status.LastRun = new(NewRunLine(job.Name, &runs[0], false))
	}
	return status, err
}

func (s *Status) readCatalog(reader *state.Reader) error {
	mode, err := reader.Mode()
	if err != nil {
		return err
	}
	s.Catalog, err = catalog.StatusOf(reader)
	if err != nil {
		return err
	}
	confirmationMatters := mode.Mirror || s.Catalog != nil && !s.Catalog.Archive
	if confirmationMatters {
		s.UnconfirmedAbsent, err = reader.AbsentAndInherited()
	}
	return err
}

func (s *Status) readBrake(reader *state.Reader) (err error) {
	s.Brake, err = syncer.ReadBrake(reader)
	if err != nil {
		return err
	}
	s.OverwritesHeld = s.Brake.Held
	s.Alarms = syncer.TextsOf(s.Brake.Alarms())
	mass := &s.Brake.MassChange
	if mass.Ended.IsZero() {
		return nil
	}
	s.MassChange = &MassChange{Began: mass.Began, Ended: mass.Ended, Deleted: mass.Deleted, Overwritten: mass.Overwritten}
	if !mass.LastGood.IsZero() {
		s.MassChange.LastGoodMoment = catalog.FormatMoment(mass.LastGood)
	}
	return nil
}

func phaseOf(job *state.Job, live *control.Live, overwritesHeld bool) Phase {
	switch {
	case live == nil:
		return Stopped
	case live.Paused:
		return Paused
	case !live.NextRun.IsZero():
		return Waiting
	case live.Run == nil:
		return Idle
	case len(live.Run.Troubles) > 0 || live.Run.Counts.DeletesHeld > 0, overwritesHeld && live.Run.Daemon:
		return Blocked
	case !live.WindowOpens.IsZero():
		return Waiting
	case live.Run.Scanning:
		return Scanning
	case !job.OldestWaiting.IsZero() || live.Run.InProgress > 0 || !live.Run.Daemon:
		return Syncing
	}
	return Idle
}

// Obstacles are what a blocked job waits for, with the cures.
func (s *Status) Obstacles() []string {
	if s.Run == nil {
		return nil
	}
	obstacles := slices.Clone(s.Run.Troubles)
	if s.Run.Hold != "" {
		obstacles = append(obstacles, s.Run.Hold)
	}
	return obstacles
}

// MeasureSince sets the rate from a status of the same job that was read a while earlier.
func (s *Status) MeasureSince(earlier *Status, elapsed time.Duration) {
	if s.Run == nil || earlier.Run == nil || !s.Run.Began.Equal(earlier.Run.Began) {
		return
	}
	perSecond := func(count int64) int64 { return int64(math.Round(float64(count) / elapsed.Seconds())) }
	now, then := &s.Run.Counts, &earlier.Run.Counts
	s.Rate = &Rate{Bytes: perSecond(now.Bytes - then.Bytes), Files: perSecond(now.OK - then.OK)}
}
