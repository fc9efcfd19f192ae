package s3

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	_, err := b.checkedFirstKey(ctx)
	return err
}

// checkedFirstKey returns no listing if that is denied.
func (b *Bucket) checkedFirstKey(ctx context.Context) (first *listResult, err error) {
	noAnswer := entry.WithCure(fmt.Errorf("%w: no answer in 10 s", pace.ErrUnreachable), networkCure)
	ctx, cancel := context.WithTimeoutCause(pace.Impatient(ctx), 10*time.Second, noAnswer)
	defer cancel()
	err = b.opts.Pace.Do(ctx, 0, func() (err error) {
		first, err = b.probe(ctx)
		return err
	})
	switch {
	case err == nil:
		err = b.checkOwnerIsEnforced(ctx)
	case errors.Is(err, store.ErrDenied):
		err = b.checkOwnerIsExpected(ctx)
	}
	if err == nil || errors.Is(err, store.ErrDenied) {
		return first, nil
	}
	return nil, &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%s: %w", b, err), Cure: entry.CureOf(err)}
}

func (b *Bucket) probe(ctx context.Context) (*listResult, error) {
	first := listing{prefix: b.opts.Prefix, pageSize: 1}
	result, err := b.tryListing(ctx, &first)
	if err == nil && b.showsAll(result) {
		b.learned.probed.Store(&completeProbe{at: time.Now(), objects: newPager(b, first).pageOf(result).Objects})
	}
	return result, err
}

// showsAll reports whether a probe has listed all there is. Its one object may be a write that has overtaken it.
func (b *Bucket) showsAll(probe *listResult) bool {
	hasOneObject := len(probe.Contents) == 1 && len(probe.CommonPrefixes) == 0 && !probe.IsTruncated
	mayBeOvertaken := b.createsUnseen() && b.opts.Span == entry.Span{}
	return probe.isEmpty() || hasOneObject && mayBeOvertaken && probe.validate(b.opts.Prefix) == nil
}

// completeProbe stands in for the listings that follow it at once.
type completeProbe struct {
	at      time.Time
	objects []entry.Object
}

func (p *completeProbe) isFresh() bool { return p != nil && time.Since(p.at) < time.Second }

// rulesOut reports whether the probe shows that no key begins so.
func (p *completeProbe) rulesOut(start string) bool {
	begins := func(object entry.Object) bool { return strings.HasPrefix(string(object.Key), start) }
	return p.isFresh() && !slices.ContainsFunc(p.objects, begins)
}

// isEmpty reports whether the prefix holds no objects at all.
func (r *listResult) isEmpty() bool { return len(r.names()) == 0 && !r.IsTruncated }

// List reads a small prefix in one request, and splits a large one by its
// folders for as long as that gives idle listers something to do.
func (b *Bucket) List(ctx context.Context, visit func([]entry.Object) error) error {
	if probed := b.learned.probed.Swap(nil); probed.isFresh() {
		return visit(probed.objects)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listers)
	tree := &treeLister{bucket: b, visit: visit, group: group}
	tree.unfinished.Add(1)
	group.Go(func() error { return tree.list(ctx, "") })
	return group.Wait()
}

// treeLister is one call of List.
type treeLister struct {
	bucket     *Bucket
	visit      func([]entry.Object) error
	group      *errgroup.Group
	unfinished atomic.Int64 // folders that are being listed, or wait for it
}

var errSplit = errors.New("worth splitting")

// list visits all that is under dir.
func (t *treeLister) list(ctx context.Context, dir entry.Key) error {
	defer t.unfinished.Add(-1)
	split := func(page Page) error { return t.split(ctx, page) }
	if t.bucket.opts.Span.Cuts(dir) {
		return t.bucket.listCut(ctx, dir, split)
	}
	if t.bucket.learned.listByDirectory.Load() {
		return t.bucket.ListDir(ctx, dir, split)
	}
	first := true
	err := t.bucket.pages(ctx, dir, false, func(page Page, more bool) error {
		worthSplitting := first && more && t.unfinished.Load() < listers/2
		// Some servers list by folders unasked, and then leave out what is in them.
		if worthSplitting || len(page.Folders) > 0 {
			return errSplit
		}
		first = false
		return t.visit(page.Objects)
	})
	if errors.Is(err, errSplit) {
		return t.bucket.ListDir(ctx, dir, split)
	}
	return err
}

// split visits a page's objects. It hands its folders to idle listers, and lists the rest itself.
func (t *treeLister) split(ctx context.Context, page Page) error {
	if err := t.bucket.exposeMisspelledFolders(ctx, &page); err != nil {
		return err
	}
	t.unfinished.Add(int64(len(page.Folders)))
	for _, folder := range page.Folders {
		if t.group.TryGo(func() error { return t.list(ctx, folder) }) {
			continue
		}
		if err := t.list(ctx, folder); err != nil {
			return err
		}
	}
	return t.visit(page.Objects)
}

// ListDir gives the objects and folders directly in dir, a page at a time.
func (b *Bucket) ListDir(ctx context.Context, dir entry.Key, visit func(Page) error) error {
	return b.pages(ctx, dir, true, func(page Page, _ bool) error { return visit(page) })
}
