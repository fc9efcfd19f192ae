package daemon

import (
	"context"
	"sync"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
)

// desk takes the commands for one state's job, whichever generation has it. Like a view it outlasts
// a reload, so a command that meets one waits, and one that it cuts short is given again.
type desk struct {
	server *control.Server

	mu   sync.Mutex
	job  *job.Job // the last that was open
	open bool
	// serving is nil until the job can take commands, and ends when the job begins to stop.
	serving  context.Context
	commands sync.WaitGroup // that the job has
	closed   bool
	changed  chan struct{} // is closed, and replaced, at each change
}

func (d *desk) change(apply func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply()
	close(d.changed)
	d.changed = make(chan struct{})
}

func (d *desk) attach(j *job.Job) {
	d.change(func() {
		d.job = j
		d.open = true
	})
}

// admit lets commands through until the context ends.
func (d *desk) admit(serving context.Context) {
	d.change(func() { d.serving = serving })
}

// detach returns once the job has no command left, and so may be closed.
func (d *desk) detach() {
	d.change(func() {
		d.open = false
		d.serving = nil
	})
	d.commands.Wait()
}

func (d *desk) isVacant() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.open
}

func (d *desk) close() {
	d.change(func() { d.closed = true })
	d.server.Close()
}

func (d *desk) Live() control.Live {
	d.mu.Lock()
	j := d.job
	d.mu.Unlock()
	return j.Live()
}

func (d *desk) Steer(ctx context.Context, command control.Command) (int64, error) {
	for {
		j, serving, err := d.await(ctx, command)
		if err != nil {
			return 0, err
		}
		steering, stop := context.WithCancel(ctx)
		unlink := context.AfterFunc(serving, stop)
		count, err := j.Steer(steering, command)
		unlink()
		stop()
		d.commands.Done()
		if err == nil || serving.Err() == nil {
			return count, err
		}
	}
}

// await counts the command as the job's. A job can be looked at while it starts or stops, too.
func (d *desk) await(ctx context.Context, command control.Command) (_ *job.Job, serving context.Context, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.closed && ctx.Err() == nil {
		serving = d.serving
		if command == control.Look && d.open {
			serving = ctx
		}
		if serving != nil && serving.Err() == nil {
			d.commands.Add(1)
			return d.job, serving, nil
		}
		changed := d.changed
		d.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		d.mu.Lock()
	}
	return nil, nil, control.ErrNotRunning
}

// desks are those of the daemon's jobs, by the folders of their states.
type desks struct {
	mu    sync.Mutex
	byDir map[string]*desk
}

// attach gives a job that has just been opened its predecessor's desk, or a new one.
func (ds *desks) attach(j *job.Job) (*desk, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	dir := j.State.Dir()
	d := ds.byDir[dir]
	if d == nil {
		d = &desk{changed: make(chan struct{})}
		d.server = control.NewServer(dir, d)
		ds.byDir[dir] = d
	}
	d.attach(j)
	return d, d.server.Listen()
}

// closeVacant tells the commands that wait for those jobs that they are not running.
func (ds *desks) closeVacant(picked func(dir string) bool) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for dir, d := range ds.byDir {
		if picked(dir) && d.isVacant() {
			d.close()
			delete(ds.byDir, dir)
		}
	}
}

func anyDir(string) bool { return true }
