package localfs

import (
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

// keyLister notes all that a scan would have counted or stored.
type keyLister struct {
	mu      sync.Mutex
	items   []string
	keys    []entry.Key
	entered []entry.Path
}

func (*keyLister) Complete(entry.Path, bool) error { return nil }

func (l *keyLister) Enter(dir entry.Path, _ entry.Volume) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entered = append(l.entered, dir)
	return nil
}

func (l *keyLister) Visit(batch entry.Batch) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, item := range batch.Items {
		if key := (entry.Naming{}).Key(&item.Entry); item.Verdict != entry.Subdir {
			l.items, l.keys = append(l.items, fmt.Sprint(key, " ", item.Kind, item.Verdict)), append(l.keys, key)
		}
	}
	return nil
}

func TestSpansScanEachPathOnceWhereverTheyAreCut(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(root, "empty"), 0o755), os.Symlink("a", filepath.Join(root, "link")))
	for _, name := range []string{"a.txt", "a/b/c", "a/b/d", "a/x.tmp", "a0", "link.a", "only/x.tmp", "skip/f", "z/\xff", "z/f"} {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
	}
	rules, filterErr := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: "*.tmp"}, {Text: "skip/"}}})
	if err := errors.Join(err, filterErr); err != nil {
		t.Fatal(err)
	}
	scan := func(span entry.Span) *keyLister {
		var found keyLister
		if err := New(Options{Root: root, Filter: rules, Links: KeepLinks, Span: span}).Scan(t.Context(), entry.Scope{}, &found); err != nil {
			t.Fatal(err)
		}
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
		if slices.Sort(got); !slices.Equal(got, whole.items) {
			t.Errorf("cut at %q:\n got %q\nwant %q", cut, got, whole.items)
		}
	}
	if entered := scan(entry.Span{After: "skip/f"}).entered; !slices.Equal(entered, []entry.Path{"", "z/"}) {
		t.Errorf("entered %q", entered)
	}
}
