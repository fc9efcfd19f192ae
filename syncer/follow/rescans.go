package follow

import (
	"context"
	"sync"
	"time"

	"sync-agent/syncer/events"
	"sync-agent/syncer/scan"
)

// rescanRequests lets all who ask during one full scan share the next.
type rescanRequests struct {
	wanted chan struct{}

	mu   sync.Mutex
	next chan struct{} // closed at the end of the next scan to begin
	look *look         // nil unless that has been asked for
}

func newRescanRequests() *rescanRequests {
	return &rescanRequests{wanted: make(chan struct{}, 1), next: make(chan struct{})}
}

// RequestScan returns a channel that is closed when a full scan that began after the call has ended.
func (f *Follower) RequestScan() <-chan struct{} {
	r := f.rescans
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.look == nil {
		r.look = f.looks.begin(time.Now())
	}
	signal(r.wanted)
	return r.next
}

// take answers all requests so far with the scan that is about to begin.
func (r *rescanRequests) take() (done chan struct{}, requested *look) {
	r.mu.Lock()
	defer r.mu.Unlock()
	done = r.next
	requested = r.look
	r.next = make(chan struct{})
	r.look = nil
	select {
	case <-r.wanted:
	default:
	}
	return done, requested
}

// rescanAtIntervals lists everything: at the start, at intervals, when asked, and when a volume has returned.
func (f *Follower) rescanAtIntervals(ctx context.Context, returned <-chan struct{}) error {
	for purpose := scan.First; ; purpose = scan.Again {
		began := time.Now()
		done, requested := f.rescans.take()
		err := f.scanAll(ctx, purpose)
		f.looks.end(requested)
		if err != nil {
			return err
		}
		if purpose == scan.First {
			f.opts.AfterFirstScan()
		}
		close(done)

		var timer <-chan time.Time
		if interval := f.rescanInterval(time.Since(began)); interval > 0 {
			timer = time.After(interval)
			if purpose == scan.First && f.opts.Guard.AnySilent() {
				f.opts.Tracker.Note(events.Info, "the source can change without events (a network or FUSE file system): "+
					"such changes show at the next rescan, every %s", interval)
			}
		}
		select {
		case <-timer:
		case <-returned:
		case <-f.rescans.wanted:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (f *Follower) scanAll(ctx context.Context, purpose scan.Purpose) error {
	look := f.looks.begin(time.Now())
	defer f.looks.end(look)
	scanner := f.opts.Scanner
	scanAll := func() error {
		return scan.Persist(ctx, f.opts.Tracker, func() error { return scanner.All(ctx, purpose) })
	}
	if f.opts.Watcher == nil {
		return scanAll()
	}
	return f.opts.Watcher.Sweep(func() error {
		var watching sync.WaitGroup
		defer watching.Wait()
		if purpose == scan.First && scanner.AtStart.IndexEmpty && scanner.Settings.Rate == 0 {
			watching.Go(func() { scanner.WatchAll(ctx, f.began) })
		}
		return scanAll()
	})
}

func (f *Follower) rescanInterval(lastScan time.Duration) time.Duration {
	if f.opts.RescanInterval != nil {
		return *f.opts.RescanInterval
	}
	interval := time.Hour
	if f.opts.Guard.AnySilent() || f.opts.FollowsLinks {
		interval = time.Minute
	}
	return max(interval, (10 * lastScan).Round(time.Second))
}
