// Package follow keeps a source under watch: it turns hints into scans, and rescans at intervals.
//
// There are four ways to the one scanner: names that had events, directories that came or
// moved, directories that have no watch, and everything. Each has its own goroutine, so
// that a name that changed never waits for a large directory or a rescan.
package follow

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/scan"
	"sync-agent/watcher"
)

type Options struct {
	Scanner *scan.Scanner
	Watcher *watcher.Watcher // nil unless the source is a directory
	Guard   *guard.Source
	Tracker *events.Tracker
	// RescanInterval is nil for automatic, and zero for never.
	RescanInterval *time.Duration
	// FollowsLinks is set if files may lie in directories that have no watch.
	FollowsLinks bool
	// AfterFirstScan is called once, when every path has been looked at.
	AfterFirstScan func()
}

type Follower struct {
	opts     Options
	began    time.Time
	rescans  *rescanRequests
	descents *descents
	looks    openLooks
}

func New(opts Options) *Follower {
	f := &Follower{opts: opts, began: time.Now(), rescans: newRescanRequests(), descents: newDescents()}
	// Until the first scan has ended, a path that went in an earlier run may be back.
	f.rescans.look = f.looks.begin(time.Time{})
	return f
}

// Run scans the whole source and then follows it, until ctx ends or the state breaks.
func (f *Follower) Run(ctx context.Context) error {
	returned := f.opts.Guard.Announce()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return f.rescanAtIntervals(ctx, returned) })
	if f.opts.Watcher != nil {
		group.Go(func() error { return f.followHints(ctx, group) })
		group.Go(func() error { return f.followDescents(ctx) })
		group.Go(func() error { return f.pollUnwatched(ctx) })
		group.Go(func() error { return f.followHardLinks(ctx) })
		go f.opts.Watcher.FollowMounts(ctx)
	}
	return group.Wait()
}

// ScannedUntil is a time such that every scan that was called for before it has ended.
func (f *Follower) ScannedUntil() time.Time { return f.looks.oldest() }

// Hint asks for a look at a name.
func (f *Follower) Hint(path entry.Path) {
	if f.opts.Watcher != nil {
		f.opts.Watcher.Hint(path)
	}
}

func (f *Follower) lookAtNames(ctx context.Context, namesByDir hintedNames, look *look) error {
	defer f.looks.end(look)
	if err := f.opts.Guard.RefreshFor(slices.Collect(maps.Keys(namesByDir))); err != nil {
		return err
	}
	// Side by side, so that under load they wait for the state's writer together and not in turn.
	var group errgroup.Group
	group.SetLimit(32)
	for dir, names := range namesByDir {
		if f.opts.Guard.Away(dir) != nil {
			continue // it is scanned when it returns
		}
		group.Go(func() error {
			subdirs, err := f.opts.Scanner.Names(ctx, dir, slices.Collect(maps.Keys(names)))
			for _, subdir := range subdirs {
				f.descend(subdir, look.since)
			}
			return err
		})
	}
	return group.Wait()
}

func (f *Follower) scanBelow(ctx context.Context, dir entry.Path, purpose scan.Purpose) error {
	if dir != entry.Root && f.opts.Guard.Away(dir.Parent()) != nil {
		return nil
	}
	return scan.Persist(ctx, f.opts.Tracker, func() error { return f.opts.Scanner.Below(ctx, dir, purpose) })
}

// pollUnwatched stands in for the watches that the system refused.
func (f *Follower) pollUnwatched(ctx context.Context) error {
	var took time.Duration
	for {
		if err := pace.Sleep(ctx, max(5*time.Second, 10*took)); err != nil {
			return err
		}
		began := time.Now()
		if err := f.poll(ctx); err != nil {
			return err
		}
		took = time.Since(began)
	}
}

func (f *Follower) poll(ctx context.Context) error {
	look := f.looks.begin(time.Now())
	defer f.looks.end(look)
	for _, dir := range f.opts.Watcher.Unwatched() {
		if err := f.scanBelow(ctx, dir, scan.Again); err != nil {
			return err
		}
	}
	return nil
}

func signal(wanted chan<- struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

// IsBehindOnFiles reports whether a scan is under way, or any change outside a catalog has yet to be tried.
func (f *Follower) IsBehindOnFiles() (bool, error) {
	if f.opts.Scanner.Scanning() {
		return true, nil
	}
	return f.opts.Scanner.State.AnyUntriedOutside(entry.CatalogFolder)
}
