package daemon

import (
	"context"
	"slices"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// mountView serves the job's view, if it has one, until unmount is called.
func (d *daemon) mountView(ctx context.Context, j *job.Job) (unmount func(), err error) {
	dir := j.Config.Mount
	if dir == "" {
		return func() {}, nil
	}
	owner := &j.Wiring.Agent.Jobs[slices.IndexFunc(j.Wiring.Agent.Jobs, func(other configs.Job) bool { return other.Mount == dir })]
	if owner.Name != j.Config.Name {
		if owner.Group == j.Config.Group {
			return func() {}, nil // of several destinations, the first is shown
		}
		return nil, entry.Refusal("job "+owner.Name+" is mounted on "+dir, "give each job its own mount")
	}
	log := d.log.With("job", j.Config.Name)
	ctx, stop := context.WithCancel(ctx)
	mounted := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		ended <- j.Wiring.ServeView(ctx, job.View{Dir: dir, Log: log, Mounted: func() { close(mounted) }})
	}()
	select {
	case err := <-ended:
		stop()
		return func() {}, err
	case <-mounted:
	}
	log.Info("mounted", "dir", dir)
	return func() {
		stop()
		if err := <-ended; err != nil {
			log.Error(entry.Explain(err))
		}
	}, nil
}
