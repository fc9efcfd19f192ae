package daemon

import (
	"context"
	"log/slog"
	"os"
	"slices"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// view is a job's mounted view. It reads the state by itself and takes no lock, so it outlasts a restart of its job.
type view struct {
	settings viewSettings
	stop     context.CancelFunc
	ended    chan struct{}
}

// viewSettings is all that job.Wiring.ServeView goes by.
type viewSettings struct {
	dir, stateDir               string
	bucket                      configs.Location
	allowOther                  bool
	links                       localfs.LinkMode
	memory                      configs.Size
	concurrency                 uint16
	stallTimeout, outageTimeout configs.Duration
}

func viewSettingsOf(w *job.Wiring) viewSettings {
	config := w.Config
	return viewSettings{
		dir:           config.Mount,
		stateDir:      w.StateDir(),
		bucket:        config.To,
		allowOther:    config.AllowOther,
		links:         config.Symlinks,
		memory:        config.Memory,
		concurrency:   config.Concurrency,
		stallTimeout:  config.StallTimeout,
		outageTimeout: config.OutageTimeout,
	}
}

// mountOwner is the first of the jobs that have this one's mount.
func mountOwner(w *job.Wiring) *configs.Job {
	jobs := w.Agent.Jobs
	return &jobs[slices.IndexFunc(jobs, func(other configs.Job) bool { return other.Mount == w.Config.Mount })]
}

// mountView returns nil if the job has no view.
func mountView(ctx context.Context, w *job.Wiring, log *slog.Logger) (*view, error) {
	dir := w.Config.Mount
	if dir == "" {
		return nil, nil
	}
	if owner := mountOwner(w); owner.Name != w.Config.Name {
		if owner.Group == w.Config.Group {
			return nil, nil // of several destinations, the first is shown
		}
		return nil, entry.Refusal("job "+owner.Name+" is mounted on "+dir, "give each job its own mount")
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	v := &view{settings: viewSettingsOf(w), stop: stop, ended: make(chan struct{})}
	mounted := make(chan error, 1)
	go func() {
		defer close(v.ended)
		wasMounted := false
		err := w.ServeView(ctx, job.View{Dir: dir, Log: log, Mounted: func() {
			wasMounted = true
			close(mounted)
		}})
		if !wasMounted {
			mounted <- err
		} else if err != nil {
			log.Error(entry.Explain(err))
		}
	}()
	if err := <-mounted; err != nil {
		stop()
		return nil, err
	}
	log.Info("mounted", "dir", dir)
	return v, nil
}

// suits reports whether this is the view that the job would mount.
func (v *view) suits(w *job.Wiring) bool {
	return v.settings == viewSettingsOf(w) && mountOwner(w).Name == w.Config.Name
}

// isStale is true once somebody has unmounted the view, or its state has gone, as that of a job which never got going does.
func (v *view) isStale() bool {
	select {
	case <-v.ended:
		return true
	default:
		_, err := os.Stat(v.settings.stateDir)
		return err != nil
	}
}

func (v *view) unmount() {
	v.stop()
	<-v.ended
}
