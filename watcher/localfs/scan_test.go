package localfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorder notes all that a scan would have counted or stored.
type recorder struct {
	mu           sync.Mutex
	items        []string // each with its key, kind and verdict
	keys         []entry.Key
	entered      []entry.Path
	largestBatch int
}

func (*recorder) Complete(entry.Path, bool) error { return nil }

func (r *recorder) Enter(dir entry.Path, _ entry.Volume) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entered = append(r.entered, dir)
	return nil
}

func (r *recorder) Visit(batch entry.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.largestBatch = max(r.largestBatch, len(batch.Items))
	for _, item := range batch.Items {
		if item.Verdict == entry.Subdir {
			continue
		}
		key := entry.Naming{}.Key(&item.Entry)
		r.items = append(r.items, fmt.Sprint(key, " ", item.Kind, item.Verdict))
		r.keys = append(r.keys, key)
	}
	return nil
}

func unfilteredTree(t *testing.T) *Tree {
	return New(Options{Root: t.TempDir(), Filter: &filter.Filter{}})
}

func TestACancelledScanReadsNoMoreNamesAndBlamesNoDirectory(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var found recorder
	s := scan{tree: unfilteredTree(t), ctx: ctx, visitor: &found}
	d, err := s.tree.openDir(entry.Root)
	must(t, err)
	if _, _, err := s.readNames(d, nil, sortBufferBytes); !errors.Is(err, context.Canceled) {
		t.Errorf("reading names gives %v", err)
	}
	if err := s.list(d); !errors.Is(err, context.Canceled) || len(found.items) > 0 {
		t.Errorf("listing gives %v and reports %q", err, found.items)
	}
}

func TestSpansScanEachPathOnceWhereverTheyAreCut(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "empty"), 0o755))
	must(t, os.Symlink("a", filepath.Join(root, "link")))
	for _, name := range []string{"a.txt", "a/b/c", "a/b/d", "a/x.tmp", "a0", "link.a", "only/x.tmp", "skip/f", "z/\xff", "z/f"} {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, nil, 0o644))
	}
	rules, err := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: "*.tmp"}, {Text: "skip/"}}})
	must(t, err)
	scan := func(span entry.Span) *recorder {
		var found recorder
		tree := New(Options{Root: root, Filter: rules, Links: KeepLinks, Span: span})
		must(t, tree.Scan(t.Context(), entry.Scope{}, &found))
		if slices.ContainsFunc(found.keys, func(key entry.Key) bool { return !span.Holds(key) }) {
			t.Errorf("%s listed %q", span, found.keys)
		}
		return &found
	}

	whole := scan(entry.Span{})
	slices.Sort(whole.items)
	for _, cut := range append(whole.keys, "a", "link", "skip", "skip/f") {
		if cut == "" {
			continue
		}
		got := slices.Concat(scan(entry.Span{Through: cut}).items, scan(entry.Span{After: cut}).items)
		slices.Sort(got)
		if !slices.Equal(got, whole.items) {
			t.Errorf("cut at %q:\n got %q\nwant %q", cut, got, whole.items)
		}
	}
	if entered := scan(entry.Span{After: "skip/f"}).entered; !slices.Equal(entered, []entry.Path{"", "z/"}) {
		t.Errorf("entered %q", entered)
	}
}
