package s3

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// listers is how many prefixes are listed at once.
const listers = 32

// Page is one reply of a listing. Folders, which end in a slash, only come when
// the listing is by directory.
type Page struct {
	Objects []entry.Object
	Folders []entry.Key
}

// Check lists one key. Credentials that may not list can still be good to write with.
func (b *Bucket) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(pace.Impatient(ctx), 10*time.Second,
		entry.WithCure(fmt.Errorf("%w: no answer in 10 s", pace.ErrUnreachable), "check the endpoint and the network"))
	defer cancel()
	err := b.opts.Pace.Do(ctx, 0, func() error { return b.probe(ctx) })
	if err == nil || errors.Is(err, store.ErrDenied) {
		return nil
	}
	return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%s: %w", b, err), Cure: entry.CureOf(err)}
}

func (b *Bucket) probe(ctx context.Context) error {
	result, err := b.tryListing(ctx, &listing{prefix: b.opts.Prefix, pageSize: 1})
	if err == nil && len(result.Contents) == 0 && !result.IsTruncated {
		b.foundEmpty.Store(new(time.Now()))
	}
	return err
}

// List reads a small prefix in one request, and splits a large one by its
// folders for as long as that gives idle listers something to do.
func (b *Bucket) List(ctx context.Context, visit func([]entry.Object) error) error {
	if at := b.foundEmpty.Swap(nil); at != nil && time.Since(*at) < time.Second {
		return nil // Check has just listed all there is
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listers)
	var (
		unfinished atomic.Int64
		list       func(dir entry.Key) error
	)
	errSplit := errors.New("worth splitting")
	list = func(dir entry.Key) error {
		defer unfinished.Add(-1)
		split := func(page Page) error {
			unfinished.Add(int64(len(page.Folders)))
			for _, folder := range page.Folders {
				if !group.TryGo(func() error { return list(folder) }) {
					if err := list(folder); err != nil {
						return err
					}
				}
			}
			return visit(page.Objects)
		}
		if b.opts.Span.Cuts(dir) {
			return b.listCut(ctx, dir, split)
		}
		first := true
		err := b.pages(ctx, dir, false, func(page Page, more bool) error {
			// Some servers list by folders unasked, and then leave out what is in them.
			if first && more && unfinished.Load() < listers/2 || len(page.Folders) > 0 {
				return errSplit
			}
			first = false
			return visit(page.Objects)
		})
		if !errors.Is(err, errSplit) {
			return err
		}
		return b.ListDir(ctx, dir, split)
	}
	unfinished.Add(1)
	group.Go(func() error { return list("") })
	return group.Wait()
}

// ListDir gives the objects and folders directly in dir, a page at a time.
func (b *Bucket) ListDir(ctx context.Context, dir entry.Key, visit func(Page) error) error {
	return b.pages(ctx, dir, true, func(page Page, _ bool) error { return visit(page) })
}
