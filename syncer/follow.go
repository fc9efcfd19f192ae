package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/watcher/localfs"
)

// The daemon's four ways to the one scanner. Each has its own goroutine, so that a
// name that changed never waits for a large directory or a rescan.

// followHints looks at the names that have had events.
func (d *daemon) followHints(ctx context.Context) error {
	for {
		hints, err := d.watcher.Next(ctx)
		if err != nil {
			return err
		}
		if hints.Everywhere {
			d.requestScan()
		}
		if err := d.volumes.refresh(); err != nil {
			return err
		}
		// Side by side, so that under load they wait for the writer together and not in turn.
		var looks errgroup.Group
		looks.SetLimit(32)
		for dir, names := range hints.Names {
			if d.volumes.awayAt(dir) == nil { // otherwise it is scanned when it returns
				scope := entry.Scope{Dir: dir, Names: slices.Collect(maps.Keys(names))}
				looks.Go(func() error { return d.scan(ctx, scope, &diff{hinted: true}) })
			}
		}
		if err := looks.Wait(); err != nil {
			return err
		}
	}
}

// descend asks for a scan of all below a directory that is new, moved or changed.
func (d *daemon) descend(dir entry.Path) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.descents[dir] = struct{}{}
	d.lastDescent.Store(new(time.Now()))
	signal(d.descentWanted)
}

// hintIfReplaced is for a path that has just been recorded. If its directory was replaced
// meanwhile, the scan that followed had no record of it to miss.
func (w *work) hintIfReplaced() {
	if descent := w.daemon.lastDescent.Load(); descent != nil && descent.After(w.outcome.Began) && w.hasLeft(w.task.Path) {
		w.daemon.watcher.Hint(w.task.Path)
	}
}

func (d *daemon) followDescents(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for {
		select {
		case <-d.descentWanted:
		case <-ctx.Done():
			return cmp.Or(group.Wait(), context.Cause(ctx))
		}
		d.mu.Lock()
		dirs := d.descents
		d.descents = map[entry.Path]struct{}{}
		d.mu.Unlock()
		for _, dir := range entry.Topmost(maps.Keys(dirs)) {
			group.Go(func() error { return d.scanBelow(ctx, dir, true) })
		}
	}
}

func (d *daemon) scanBelow(ctx context.Context, dir entry.Path, hinted bool) error {
	if dir != entry.Root && d.volumes.awayAt(dir.Parent()) != nil {
		return nil
	}
	return d.persist(ctx, func() error { return d.scan(ctx, entry.Scope{Dir: dir}, &diff{hinted: hinted}) })
}

// pollUnwatched stands in for the watches that the system refused.
func (d *daemon) pollUnwatched(ctx context.Context) error {
	for took := time.Duration(0); ; {
		if err := pace.Sleep(ctx, max(5*time.Second, 10*took)); err != nil {
			return err
		}
		began := time.Now()
		for _, dir := range d.watcher.Unwatched() {
			if err := d.scanBelow(ctx, dir, false); err != nil {
				return err
			}
		}
		took = time.Since(began)
	}
}

// requestScan returns a channel that is closed when a scan that began after the call has ended.
func (d *daemon) requestScan() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	signal(d.scanWanted)
	return d.nextScan
}

func signal(wanted chan<- struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

// rescans lists everything: at the start, at intervals, and when asked. Requests that come during a scan share the next.
func (d *daemon) rescans(ctx context.Context) error {
	for first := true; ; first = false {
		d.mu.Lock()
		done := d.nextScan
		d.nextScan = make(chan struct{})
		select {
		case <-d.scanWanted:
		default:
		}
		d.mu.Unlock()
		began := time.Now()
		scan := func() error { return d.persist(ctx, func() error { return d.scanAll(ctx, first) }) }
		var err error
		if d.watcher != nil {
			err = d.watcher.Sweep(func() error {
				// A first scan queues every file, and would be slow to reach the last directories.
				if first && !d.indexed && d.ScanRate == 0 {
					var ahead sync.WaitGroup
					defer ahead.Wait()
					ahead.Go(func() { _ = d.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, watchOnly{&diff{run: d.run}}) }) // the scan meets the same errors
				}
				return scan()
			})
		} else {
			err = scan()
		}
		if err != nil {
			return err
		}
		close(done)
		var timer <-chan time.Time
		if interval := d.rescanInterval(time.Since(began)); interval > 0 {
			if timer = time.After(interval); first && d.volumes.anySilent() {
				d.note(events.Info, "the source can change without events (a network or FUSE file system): such changes show at the next rescan, every %s", interval)
			}
		}
		select {
		case <-timer:
		case <-d.scanWanted:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// watchOnly sets the watches of the directories that it enters, and queues nothing.
type watchOnly struct{ *diff }

// Visit makes up for the events that came before the watch.
func (w watchOnly) Visit(batch entry.Batch) error {
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible && !item.Path.IsDir() && item.ChangeTime.Std().After(w.began) {
			w.daemon.watcher.Hint(item.Path)
		}
	}
	return nil
}

func (watchOnly) Complete(entry.Path, bool) error { return nil }

func (d *daemon) rescanInterval(lastScan time.Duration) time.Duration {
	if d.RescanInterval != nil {
		return *d.RescanInterval
	}
	interval := time.Hour
	// The target of a followed link may lie in a directory that has no watch.
	if d.Tree != nil && (d.volumes.anySilent() || d.Tree.Links == localfs.FollowLinks) {
		interval = time.Minute
	}
	return max(interval, (10 * lastScan).Round(time.Second))
}
