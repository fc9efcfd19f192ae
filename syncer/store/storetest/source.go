package storetest

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
	"sync-agent/watcher/filter"
)

// Files are bytes by path.
type Files map[entry.Path]string

// Rewrite gives one of a source's files other bytes.
type Rewrite func(path entry.Path, text string)

// NewSource returns a source that has the files and heeds the filter.
type NewSource func(t *testing.T, files Files, rules *filter.Filter) (store.Source, Rewrite)

var (
	// large is more than any source fetches when it opens a file.
	large = strings.Repeat("0123456", 50_000)

	eligibleFiles = Files{"top": "hello", "empty": "", "a/large": large, "a/b/c d+é": "deep"}
	excludedFiles = Files{"a/scratch.tmp": "left out", "cache/f": "left out"}
	excludes      = []filter.Pattern{{Text: "*.tmp"}, {Text: "cache/"}}
)

// Source runs each check that applies as a subtest, on a source of its own.
func Source(t *testing.T, newSource NewSource) {
	open := func(t *testing.T) *source {
		rules, err := filter.New(filter.Options{Excludes: excludes})
		must(t, err)
		files := maps.Clone(eligibleFiles)
		maps.Copy(files, excludedFiles)
		opened, rewrite := newSource(t, files, rules)
		must(t, opened.Check(t.Context()))
		return &source{t: t, ctx: t.Context(), store: opened, rewrite: rewrite}
	}
	checks := slices.Concat(contentChecks, scanChecks)
	if open(t).store.Traits().Hierarchical {
		checks = append(checks, treeChecks...)
	}
	for _, check := range checks {
		t.Run(check.name, func(t *testing.T) {
			t.Parallel()
			check.run(open(t))
		})
	}
}

type sourceCheck struct {
	name string
	run  func(*source)
}

// source is the store under test, with helpers that fail the test themselves.
type source struct {
	t       *testing.T
	ctx     context.Context
	store   store.Source
	rewrite Rewrite
}

var contentChecks = []sourceCheck{
	{"OpensAFileWhateverSizeIsHinted", opensAFileWhateverSizeIsHinted},
	{"ReadsRangesSideBySide", readsRangesSideBySide},
	{"SaysWhyAPathCannotBeOpened", saysWhyAPathCannotBeOpened},
	{"NeverPassesNewBytesForOld", neverPassesNewBytesForOld},
	{"KnowsItsFolders", knowsItsFolders},
}

func (s *source) open(path entry.Path, size int64) *store.Content {
	s.t.Helper()
	content, err := s.store.Open(s.ctx, path, size)
	if err != nil {
		s.t.Fatalf("open %q: %v", path, err)
	}
	s.t.Cleanup(func() { must(s.t, content.Close()) })
	return content
}

func (s *source) wantBytes(content *store.Content, want string) {
	s.t.Helper()
	got := make([]byte, content.Size)
	must(s.t, content.ReadAt(s.ctx, got, 0))
	if string(got) != want {
		s.t.Errorf("%q holds %.40q (%d bytes), want %.40q (%d bytes)", content.Path, got, len(got), want, len(want))
	}
}

func wantChecksums(t *testing.T, stated []entry.Checksum, text string) {
	t.Helper()
	for _, got := range stated {
		if want := memory.ChecksumOf(got.Algorithm, text); !bytes.Equal(got.Sum, want.Sum) {
			t.Errorf("the checksum is %s, want %s", got, want)
		}
	}
}

func opensAFileWhateverSizeIsHinted(s *source) {
	for path, text := range eligibleFiles {
		for _, hint := range []int64{int64(len(text)), entry.UnknownSize, 1, 1 << 30} {
			content := s.open(path, hint)
			s.wantBytes(content, text)
			wantChecksums(s.t, content.Checksums, text)
			current, err := content.Current()
			must(s.t, err)
			if content.Path != path || !content.SameVersion(&current) {
				s.t.Errorf("%q opens as %+v, and is now %+v", path, content.Entry, current)
			}
			if content.Remote() && content.File != nil {
				s.t.Errorf("%q is both remote and a file of this machine", path)
			}
		}
	}
}

func readsRangesSideBySide(s *source) {
	const size = 50_001
	content := s.open("a/large", int64(len(large)))
	var readers sync.WaitGroup
	for offset := 0; offset+size <= len(large); offset += size {
		readers.Go(func() {
			got := make([]byte, size)
			if err := content.ReadAt(s.ctx, got, int64(offset)); err != nil || string(got) != large[offset:offset+size] {
				s.t.Errorf("the range at %d is %.20q, %v", offset, got, err)
			}
		})
	}
	readers.Wait()
}

func saysWhyAPathCannotBeOpened(s *source) {
	for path, want := range map[entry.Path]error{
		"missing": entry.ErrAbsent, "no/such/folder": entry.ErrAbsent, "top/below": entry.ErrAbsent,
		"a/scratch.tmp": entry.ErrExcluded, "cache/f": entry.ErrExcluded,
	} {
		_, err := s.store.Open(s.ctx, path, entry.UnknownSize)
		wantError(s.t, "open "+string(path), err, want)
	}
}

// neverPassesNewBytesForOld accepts the old bytes, ErrChanged, or a Current that owns up to the change.
func neverPassesNewBytesForOld(s *source) {
	before := s.open("a/large", int64(len(large)))
	rewritten := "x" + large
	s.rewrite("a/large", rewritten)

	got := make([]byte, before.Size)
	if err := before.ReadAt(s.ctx, got, 0); !errors.Is(err, entry.ErrChanged) {
		must(s.t, err)
		current, err := before.Current()
		must(s.t, err)
		if string(got) != large && before.SameVersion(&current) {
			s.t.Error("new bytes were read as the old version")
		}
	}

	after := s.open("a/large", int64(len(large)))
	s.wantBytes(after, rewritten)
	if after.SameVersion(&before.Entry) {
		s.t.Errorf("both versions are %+v", after.Entry)
	}
}

func knowsItsFolders(s *source) {
	for dir, want := range map[entry.Path]bool{"a/": true, "a/b/": true, "missing/": false, "to/": false, "top/": false} {
		got, err := s.store.HasFolder(s.ctx, dir)
		must(s.t, err)
		if got != want {
			s.t.Errorf("it has %q: %t", dir, got)
		}
	}
}
