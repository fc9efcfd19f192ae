package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/verify"
)

type phase string

const (
	neverRun   phase = "never_run"
	unattended phase = "no_worker"
	listing    phase = "listing"
	running    phase = "running"
	done       phase = "done"
	incomplete phase = "incomplete"
	cancelled  phase = "cancelled"
)

// status is a job's latest run of one kind.
type status struct {
	Type       string         `json:"type"`
	Job        string         `json:"job"`
	Action     Action         `json:"action"`
	State      phase          `json:"state"`
	Began      time.Time      `json:"began,omitzero"`
	Shards     int            `json:"shards"`
	ShardsDone int            `json:"shards_done"`
	Workers    []string       `json:"workers,omitempty"` // that are at it
	Uploads    int            `json:"open_uploads"`      // that another worker could take over
	Counts     *entry.Counts  `json:"counts,omitempty"`
	Compared   *verify.Counts `json:"compared,omitempty"`
	NextRun    time.Time      `json:"next_run,omitzero"`

	order Order
}

func (s *status) open() bool {
	return s.State == unattended || s.State == listing || s.State == running
}

func (s *status) String() string {
	text := fmt.Sprintf("%s: %s: %s", entry.Printable(s.Job), s.Action, s.State)
	if s.Shards > 0 {
		text += fmt.Sprintf("; %d of %d shards done", s.ShardsDone, s.Shards)
	}
	if s.State == running {
		text += fmt.Sprintf(", %d under way", len(s.Workers))
	}
	switch {
	case s.State == unattended && s.Shards == 0:
		text += "; start agent-fleet worker for a job of this name"
	case s.State == listing:
		text += "; " + report.Files(s.Counts.Found) + " so far"
	case s.Shards > 0 && s.Action == Verify:
		c := s.Compared
		text += fmt.Sprintf("; found %d, same %d, missing %d, different %d, unverified %d, extra %d",
			c.Found, c.Same, c.Missing, c.Different, c.Unverified, c.Extra)
	case s.Shards > 0:
		text += fmt.Sprintf("; %s; sent %s", report.Tally(s.Counts), report.Bytes(s.Counts.Bytes))
	}
	if !s.NextRun.IsZero() {
		text += "; the next run is at " + s.NextRun.Format(time.RFC3339)
	}
	return text
}

// Status prints the job's latest sync, and its latest comparison if there is one.
func (f *Fleet) Status(ctx context.Context, job string) error {
	for _, action := range []Action{Sync, Verify} {
		now, err := describe(ctx, f.temporal, job, action)
		if err == nil && action == Sync {
			now.NextRun, err = f.nextRun(ctx, job)
		}
		switch {
		case err != nil:
			return err
		case action == Verify && now.State == neverRun:
		case f.console.JSON:
			report.Emit(f.console, now)
		default:
			f.console.Printf("%s", now)
		}
	}
	return nil
}

func describe(ctx context.Context, temporal client.Client, job string, action Action) (*status, error) {
	s := &status{Type: "status", Job: job, Action: action, State: neverRun}
	described, err := temporal.DescribeWorkflow(ctx, runID(job, action), "")
	if isNotFound(err) {
		return s, nil
	}
	if err == nil {
		err = s.read(described.RawResponse)
	}
	if err != nil {
		return nil, fmt.Errorf("ask Temporal about the run: %w", err)
	}
	return s, nil
}

// read adds the heartbeats of the running shards to the figures of those that have ended.
func (s *status) read(described *workflowservice.DescribeWorkflowExecutionResponse) error {
	info := described.GetWorkflowExecutionInfo()
	memo := info.GetMemo().GetFields()
	decoder := converter.GetDefaultDataConverter()
	if err := decoder.FromPayload(memo[orderMemo], &s.order); err != nil {
		return err
	}
	var ended progress
	if err := decoder.FromPayload(memo[progressMemo], &ended); err != nil {
		return err
	}
	for _, pending := range described.GetPendingActivities() {
		state := pending.GetState()
		if state != enums.PENDING_ACTIVITY_STATE_STARTED && state != enums.PENDING_ACTIVITY_STATE_CANCEL_REQUESTED {
			continue
		}
		var latest checkpoint
		if err := decoder.FromPayloads(pending.GetHeartbeatDetails(), &latest); err != nil {
			return err
		}
		if worker := pending.GetLastWorkerIdentity(); !slices.Contains(s.Workers, worker) {
			s.Workers = append(s.Workers, worker)
		}
		s.Uploads += len(latest.Uploads)
		ended.Counts.Add(&latest.Counts)
	}
	s.Began = info.GetStartTime().AsTime()
	s.Shards = ended.Shards
	s.ShardsDone = ended.Done
	s.State = phaseOf(info.GetStatus(), &ended, len(s.Workers))
	if s.Action == Verify && s.Shards > 0 {
		s.Compared = &ended.Compared
	} else {
		s.Counts = &ended.Counts
	}
	return nil
}

func phaseOf(execution enums.WorkflowExecutionStatus, ended *progress, workers int) phase {
	open := execution == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	switch {
	case open && workers == 0:
		return unattended
	case open && ended.Shards == 0:
		return listing
	case open:
		return running
	case ended.Exit == report.Interrupted, execution == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		return cancelled
	case ended.Exit == report.Done && execution == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return done
	}
	return incomplete
}
