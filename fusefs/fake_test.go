package fusefs

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

// fakeBucket holds sizes: an object's bytes follow from their offsets.
type fakeBucket struct {
	sizes map[entry.Key]int64
	// before is called with each read, and may delay or fail it.
	before func(ctx context.Context, key entry.Key, offset int64) error

	mu     sync.Mutex
	listed map[entry.Key]int
	reads  map[entry.Key]int
	bytes  int64
}

func newFakeBucket(sizes map[entry.Key]int64) *fakeBucket {
	return &fakeBucket{sizes: sizes, listed: map[entry.Key]int{}, reads: map[entry.Key]int{}}
}

func (b *fakeBucket) object(key entry.Key) entry.Object {
	return entry.Object{Key: key, Size: b.sizes[key], ETag: "etag"}
}

// ListDir gives its pages in reverse order, which nothing may depend on.
func (b *fakeBucket) ListDir(_ context.Context, dir entry.Key, visit func(s3.Page) error) error {
	b.mu.Lock()
	b.listed[dir]++
	b.mu.Unlock()
	children := map[entry.Key]bool{}
	for key := range b.sizes {
		if rest, inside := strings.CutPrefix(string(key), string(dir)); inside {
			children[dir+entry.Key(strings.SplitAfter(rest, "/")[0])] = true
		}
	}
	keys := slices.Sorted(maps.Keys(children))
	slices.Reverse(keys)
	for some := range slices.Chunk(keys, fullPage) {
		var page s3.Page
		for _, key := range some {
			if key != dir && entry.Path(key).IsDir() {
				page.Folders = append(page.Folders, key)
			} else {
				page.Objects = append(page.Objects, b.object(key))
			}
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

func (*fakeBucket) Traits() store.Traits { return store.Traits{} }

func (b *fakeBucket) Head(_ context.Context, key entry.Key) (*store.Head, error) {
	if _, found := b.sizes[key]; !found {
		return nil, store.ErrNotFound
	}
	return &store.Head{Object: b.object(key)}, nil
}

// period is a prime, so that bytes from a wrong offset differ from the right ones.
const period = 251

var pattern = func() []byte {
	bytes := make([]byte, maxPiece+period)
	for i := range bytes {
		bytes[i] = byte(i % period)
	}
	return bytes
}()

func contentAt(offset int64, size int) []byte { return pattern[offset%period:][:size] }

func (b *fakeBucket) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	key := object.Key
	if offset+int64(len(p)) > b.sizes[key] {
		return fmt.Errorf("a read past the end of %s", key)
	}
	b.mu.Lock()
	b.reads[key]++
	b.bytes += int64(len(p))
	b.mu.Unlock()
	if b.before != nil {
		if err := b.before(ctx, key, offset); err != nil {
			return err
		}
	}
	copy(p, contentAt(offset, len(p)))
	return nil
}

// await waits until something holds of the requests so far.
func (b *fakeBucket) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		b.mu.Lock()
		done := holds()
		b.mu.Unlock()
		if done {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(time.Millisecond)
	}
}

func (b *fakeBucket) index(t *testing.T) *BucketIndex {
	return NewBucketIndex(t.Context(), b, time.Hour)
}

func quietNamespace(index Index) *Namespace {
	return NewNamespace(index, "", slog.New(slog.DiscardHandler))
}
