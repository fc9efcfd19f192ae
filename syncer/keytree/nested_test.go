package keytree

import (
	"context"
	"maps"
	"slices"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// shardSource lists one span of a bucket's keys, which are given with their sizes.
type shardSource struct {
	store.Source
	sizes map[entry.Key]int64
	span  entry.Span
}

func (shardSource) Traits() store.Traits { return store.Traits{} }

func (s shardSource) Scan(_ context.Context, _ entry.Scope, visitor entry.Visitor) error {
	var items []entry.Item
	for key, size := range s.sizes {
		if s.span.Holds(key) {
			items = append(items, entry.Item{Entry: entry.Entry{Path: entry.Path(key), Size: size}})
		}
	}
	return visitor.Visit(entry.Batch{Items: items})
}

func (s shardSource) HasFolder(_ context.Context, dir entry.Path) (bool, error) {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.sizes)), func(key entry.Key) bool { return entry.Path(key).Within(dir) }), nil
}

func (s shardSource) head(_ context.Context, key entry.Key) (*store.Head, error) {
	size, found := s.sizes[key]
	if !found {
		return nil, store.ErrNotFound
	}
	return &store.Head{Object: entry.Object{Key: key, Size: size}}, nil
}

// outcomes takes down the paths of scans, each with whether it has failed.
type outcomes struct {
	collector
	paths []string
}

func (o *outcomes) Visit(batch entry.Batch) error {
	for _, item := range batch.Items {
		if item.Err != nil {
			item.Path += " fails"
		}
		o.paths = append(o.paths, string(item.Path))
	}
	return nil
}

func TestTheFolderWinsWhereverShardsMeet(t *testing.T) {
	sizes := map[entry.Key]int64{"docs": 0, "docs-1": 1, "docs/a": 1, "empty": 0, "out": 1, "out.txt": 1, "out/f": 1, "outer": 1}
	want := []string{"docs-1", "docs/", "docs/a", "empty", "out fails", "out.txt", "out/f", "outer"}
	for _, bound := range append(slices.Collect(maps.Keys(sizes)), "docs/", "docs/0", "out/") {
		var got outcomes
		for _, span := range []entry.Span{{Through: bound}, {After: bound}} {
			source := shardSource{sizes: sizes, span: span}
			nested := &Nested{
				Source: source, Head: source.head, Filter: &filter.Filter{}, Span: span, NestsKeys: func(context.Context) bool { return true },
			}
			must(t, nested.Scan(t.Context(), entry.Scope{}, &got))
		}
		if slices.Sort(got.paths); !slices.Equal(got.paths, want) {
			t.Errorf("with a bound at %s the shards have %q, want %q", bound, got.paths, want)
		}
	}
}
