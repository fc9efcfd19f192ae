package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"golang.org/x/sync/semaphore"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// jobWorker holds one job's activities.
type jobWorker struct {
	temporal client.Client
	agent    *configs.Config
	config   *configs.Job
	id       string
	log      report.Log
	limit    *pace.Limit
	// slot lets one shard run at a time, from either queue: one fills the machine's link and its memory budget.
	slot *semaphore.Weighted
	// unreachableSince belongs to the shard that holds the slot. All shards share one outageTimeout.
	unreachableSince time.Time
	share            share // so does this
}

// Work takes the shards of the config's jobs until ctx ends, and then hands back those that it has.
func (f *Fleet) Work(ctx context.Context, config *configs.Config) error {
	// The shards' states have a folder to themselves, or they would swamp agent status.
	agent := *config
	agent.AddOwnPaths(config.StateDir)
	agent.StateDir = filepath.Join(config.StateDir, "fleet")
	id, err := workerID(agent.StateDir)
	if err != nil {
		return fmt.Errorf("name this worker: %w", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer stop(nil)
	logger := f.console.Logger(config.LogFormat == configs.JSONLogs)
	for i := range agent.Jobs {
		config := &agent.Jobs[i]
		w := &jobWorker{
			temporal: f.temporal,
			agent:    &agent,
			config:   config,
			id:       id,
			limit:    config.Limit(),
			slot:     semaphore.NewWeighted(1),
			log:      report.NewLog(f.console, logger, config.Name),
		}
		w.share = w.newShare()
		// A worker that cannot work would fail one shard after another.
		wiring, err := w.connect(ctx, job.Options{})
		if err != nil {
			return fmt.Errorf("%s: %w", config.Name, err)
		}
		wiring.Close()
		for _, queue := range []string{jobQueue(config.Name), workerQueue(config.Name, id)} {
			poller := w.poller(ctx, queue, stop)
			if err := poller.Start(); err != nil {
				return fmt.Errorf("ask Temporal for work: %w", err)
			}
			stopping.Go(func() {
				<-ctx.Done()
				poller.Stop()
			})
		}
		w.note("%s is waiting for shards", id)
	}
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, report.ErrInterrupted) {
		return err
	}
	return nil
}

func (w *jobWorker) poller(ctx context.Context, queue string, fail func(error)) worker.Worker {
	// What is meant for this worker alone waits here for the slot. In its queue, it would take the worker for away.
	tasks := 4
	if queue == jobQueue(w.config.Name) {
		tasks = 1
	}
	poller := worker.New(w.temporal, queue, worker.Options{
		Identity:                           w.id,
		BackgroundActivityContext:          ctx,
		OnFatalError:                       fail,
		WorkerStopTimeout:                  3 * time.Second,
		MaxConcurrentActivityExecutionSize: tasks,
		DisableEagerActivities:             true,
		MaxHeartbeatThrottleInterval:       heartbeatInterval / 2,
		DisableWorkflowWorker:              queue != jobQueue(w.config.Name),
		// A dead worker holds up the workflow that it had cached for this long.
		StickyScheduleToStartTimeout: 2 * time.Second,
		// A run that another release has begun cannot be replayed. By default it would stay open, and block the job for good.
		WorkflowPanicPolicy: worker.FailWorkflow,
		// The default of a second is passed on a machine that is busy with a shard.
		DeadlockDetectionTimeout: time.Minute,
	})
	poller.RegisterActivity(w)
	if queue == jobQueue(w.config.Name) {
		// Histories hold the names of these functions and of w's methods, and a layout outlives an upgrade.
		poller.RegisterWorkflow(runJob)
		poller.RegisterWorkflow(runScheduled)
		poller.RegisterWorkflow(keepLayout)
		poller.RegisterWorkflow(askHome)
		poller.RegisterWorkflow(keepListing)
	}
	return poller
}

// workerID is stored beside the shards' states, since a shard returns to a worker for the sake of its state.
func workerID(dir string) (string, error) {
	file := filepath.Join(dir, "worker")
	stored, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(stored) > 0 {
		return string(stored), nil
	}
	host, _ := os.Hostname() // it is only there for people
	id := cmp.Or(host, "worker") + "-" + rand.Text()[:8]
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return id, os.WriteFile(file, []byte(id), 0o600)
}

func (w *jobWorker) note(format string, args ...any) {
	w.log.Note(events.Note{Text: fmt.Sprintf(format, args...)})
}

// connect wires the job, and makes sure that both ends can be used.
func (w *jobWorker) connect(ctx context.Context, options job.Options) (*job.Wiring, error) {
	wiring, err := job.Wire(ctx, w.agent, w.config, options)
	if err != nil {
		return nil, err
	}
	if err := wiring.CheckEnds(ctx); err != nil {
		wiring.Close()
		return nil, err
	}
	return wiring, nil
}

// heartbeat tells Temporal that the activity lives, and hears if it is cancelled, until stop is called.
func heartbeat(ctx context.Context, latest func() checkpoint) (stop func()) {
	beating, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for pace.Sleep(beating, heartbeatInterval) == nil {
			activity.RecordHeartbeat(ctx, latest())
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
