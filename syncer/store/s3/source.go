package s3

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Source reads a bucket. Its paths are the keys as they are.
type Source struct {
	Bucket *Bucket
	Filter *filter.Filter
	// HeadOnly is for when the bytes will likely not be needed here.
	HeadOnly bool
	Thaw     bool
	// SkipReserved leaves out the keys in the agent's own folders.
	SkipReserved bool
}

func (s *Source) Traits() store.Traits { return s.Bucket.Traits() }

func (s *Source) Close() { s.Bucket.Close() }

// Check fails with store.ErrEmpty if the prefix has nothing: most likely a typo.
func (s *Source) Check(ctx context.Context) error {
	b := s.Bucket
	first, err := b.checkedFirstKey(ctx)
	if err != nil {
		return err
	}
	if first == nil {
		first, err = b.firstKey(ctx, b.opts.Prefix) // a source must be listed, so the denial is told
	}
	if err != nil {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("list %s: %w", b, err), Cure: entry.CureOf(err)}
	}
	if first.isEmpty() && b.opts.Prefix != "" {
		return entry.WithCure(fmt.Errorf("%w: %s", store.ErrEmpty, b),
			"check the prefix; for a single object, use agent restore, or name its folder and set includes")
	}
	return nil
}

// firstKey lists one key, for a user who is waiting.
func (b *Bucket) firstKey(ctx context.Context, prefix string) (*listResult, error) {
	return b.fetch(pace.Impatient(ctx), &listing{prefix: prefix, pageSize: 1})
}

// Overlaps reports whether one location lies in the other. Two endpoints may be
// one server under two names, which then lists the very same object through both.
func (b *Bucket) Overlaps(ctx context.Context, other *Bucket) bool {
	ours, theirs := b.opts.Prefix, other.opts.Prefix
	nested := strings.HasPrefix(ours, theirs) || strings.HasPrefix(theirs, ours)
	sameName := b.opts.Bucket == other.opts.Bucket
	mayBeOneBucket := sameName || isAccessPoint(b.opts.Bucket) || isAccessPoint(other.opts.Bucket)
	if !mayBeOneBucket || !nested {
		return false
	}
	if sameName && b.Endpoint() == other.Endpoint() {
		return true
	}
	var firsts []listedObject
	for _, bucket := range []*Bucket{b, other} {
		page, err := bucket.firstKey(ctx, ours)
		if err != nil || len(page.Contents) == 0 {
			return false
		}
		firsts = append(firsts, page.Contents[0])
	}
	here, there := firsts[0], firsts[1]
	// A copy made within the same second would look the same where times are whole.
	mayBeCopy := ours == theirs && here.LastModified.Nanosecond() == 0
	return here.ETag == there.ETag && here.LastModified.Equal(there.LastModified) && !mayBeCopy
}

func (s *Source) skips(key entry.Key) bool { return s.SkipReserved && key.Reserved() }

func (s *Source) Scan(ctx context.Context, _ entry.Scope, visitor entry.Visitor) error {
	b := s.Bucket
	if s.Thaw {
		if err := s.announceThaw(ctx); err != nil {
			return err
		}
	}
	warnOfHDFS := sync.OnceFunc(func() {
		b.notify(".dlsdata/ holds the blocks of OSS-HDFS, and a copy of them is no backup: " +
			"mount the bucket with jindo-fuse and sync that folder")
	})
	err := b.List(ctx, func(objects []entry.Object) error {
		items := make([]entry.Item, 0, len(objects))
		for i := range objects {
			object := &objects[i]
			if s.skips(object.Key) {
				continue
			}
			if b.provider.holdsHDFSBlocks(b.fullKey(object.Key)) {
				warnOfHDFS()
			}
			items = append(items, entry.Item{Entry: object.AsEntry()})
			if item := &items[len(items)-1]; s.Filter.Judge(&item.Entry) != "" {
				item.Verdict = entry.Excluded
			}
		}
		return visitor.Visit(entry.Batch{Extent: entry.Piece, Items: items})
	})
	if err != nil {
		return err
	}
	return visitor.Complete(entry.Root, true)
}
