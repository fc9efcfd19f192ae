package follow

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/scan"
)

// descents are the directories that are new, moved or changed, and wait for a scan of all below them.
type descents struct {
	wanted chan struct{}

	mu      sync.Mutex
	waiting map[entry.Path]struct{}
	look    *look // stands for all that are waiting; nil if none is
	latest  time.Time
}

func newDescents() *descents {
	return &descents{wanted: make(chan struct{}, 1), waiting: map[entry.Path]struct{}{}}
}

// Descend asks for a scan of all below a directory.
func (f *Follower) Descend(dir entry.Path) { f.descend(dir, time.Now()) }

// descend takes the time of the event that called for it.
func (f *Follower) descend(dir entry.Path, since time.Time) {
	if f.opts.Watcher == nil {
		return
	}
	d := f.descents
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting[dir] = struct{}{}
	d.latest = time.Now()
	if d.look == nil || since.Before(d.look.since) {
		later := d.look
		d.look = f.looks.begin(since)
		f.looks.end(later)
	}
	signal(d.wanted)
}

// DescendedSince reports whether any directory has come, moved or changed since then.
func (f *Follower) DescendedSince(moment time.Time) bool {
	d := f.descents
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.latest.After(moment)
}

func (d *descents) take() (tops []entry.Path, taken *look) {
	d.mu.Lock()
	defer d.mu.Unlock()
	tops = entry.Topmost(maps.Keys(d.waiting))
	taken = d.look
	d.waiting = map[entry.Path]struct{}{}
	d.look = nil
	return tops, taken
}

const descentsAtOnce = 4

func (f *Follower) followDescents(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(descentsAtOnce)
	for {
		select {
		case <-f.descents.wanted:
		case <-ctx.Done():
			if err := group.Wait(); err != nil {
				return err
			}
			return context.Cause(ctx)
		}
		tops, waited := f.descents.take()
		for _, dir := range tops {
			own := f.looks.begin(waited.since)
			group.Go(func() error {
				defer f.looks.end(own)
				return f.scanBelow(ctx, dir, scan.Hinted)
			})
		}
		f.looks.end(waited)
	}
}
