package storetest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"sync-agent/state/entry"
)

var scanChecks = []sourceCheck{
	{"ListsEachFileOnceAndSaysThatIsAll", listsEachFileOnceAndSaysThatIsAll},
	{"ListsTheVersionThatOpens", listsTheVersionThatOpens},
	{"StopsForItsVisitor", stopsForItsVisitor},
	{"ClaimsNothingOnceCancelled", claimsNothingOnceCancelled},
}

var treeChecks = []sourceCheck{
	{"ListsOnlyTheScope", listsOnlyTheScope},
	{"AnswersEachName", answersEachName},
	{"EntersAFolderBeforeItListsIt", entersAFolderBeforeItListsIt},
}

// listing is a visitor that notes what it is told.
type listing struct {
	refuseEntry entry.Path // Enter fails for this folder, unless it is the root
	visitErr    error

	mu       sync.Mutex
	items    []entry.Item
	entered  map[entry.Path]entry.Volume
	early    []entry.Path // folders that were listed before they were entered
	late     []entry.Path // paths that came after their folder was called complete
	complete []entry.Path // folders whose own names have all been listed
	deep     []entry.Path // folders below which everything has been listed
}

func (l *listing) Enter(dir entry.Path, volume entry.Volume) error {
	if dir == l.refuseEntry && dir != entry.Root {
		return errStop
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entered == nil {
		l.entered = map[entry.Path]entry.Volume{}
	}
	l.entered[dir] = volume
	return nil
}

func (l *listing) Visit(batch entry.Batch) error {
	if l.visitErr != nil {
		return l.visitErr
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, entered := l.entered[batch.Dir]; !entered && batch.Extent != entry.Named {
		l.early = append(l.early, batch.Dir)
	}
	for _, item := range batch.Items {
		if l.covers(item.Path) {
			l.late = append(l.late, item.Path)
		}
	}
	l.items = append(l.items, batch.Items...)
	if batch.Extent == entry.Whole {
		l.complete = append(l.complete, batch.Dir)
	}
	return nil
}

func (l *listing) Complete(dir entry.Path, deep bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if deep {
		l.deep = append(l.deep, dir)
	} else {
		l.complete = append(l.complete, dir)
	}
	return nil
}

// covers reports whether the path would count as gone if the listing lacked it.
func (l *listing) covers(path entry.Path) bool {
	dir, _ := path.Split()
	return slices.Contains(l.complete, dir) || slices.ContainsFunc(l.deep, path.Within)
}

func (l *listing) eligibleFiles() (paths []entry.Path) {
	for _, item := range l.items {
		if item.Verdict == entry.Eligible && !item.Path.IsDir() {
			paths = append(paths, item.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (l *listing) has(path entry.Path, verdict entry.Verdict) bool {
	return slices.ContainsFunc(l.items, func(item entry.Item) bool { return item.Path == path && item.Verdict == verdict })
}

func (s *source) scan(scope entry.Scope) *listing {
	s.t.Helper()
	found := &listing{}
	must(s.t, s.store.Scan(s.ctx, scope, found))
	return found
}

func (s *source) wantFiles(found *listing, want ...entry.Path) {
	s.t.Helper()
	if got := found.eligibleFiles(); !slices.Equal(got, want) {
		s.t.Errorf("the files are %q, want %q", got, want)
	}
}

func listsEachFileOnceAndSaysThatIsAll(s *source) {
	for range 2 {
		found := s.scan(entry.Scope{})
		s.wantFiles(found, slices.Sorted(maps.Keys(eligibleFiles))...)
		for path := range eligibleFiles {
			if !found.covers(path) {
				s.t.Errorf("nothing says that the folder of %q was listed in full", path)
			}
		}
		if len(found.late) > 0 {
			s.t.Errorf("%q came after their folders were called complete", found.late)
		}
	}
}

func listsTheVersionThatOpens(s *source) {
	for _, item := range s.scan(entry.Scope{}).items {
		if _, isFile := eligibleFiles[item.Path]; !isFile {
			continue
		}
		content := s.open(item.Path, item.Size)
		if item.Size != entry.UnknownSize && !item.SameVersion(&content.Entry) {
			s.t.Errorf("%+v is listed, and %+v opens", item.Entry, content.Entry)
		}
	}
}

func stopsForItsVisitor(s *source) {
	found := &listing{visitErr: errStop}
	wantError(s.t, "scan", s.store.Scan(s.ctx, entry.Scope{}, found), errStop)
	if found.covers("top") {
		s.t.Error("a listing that failed was called complete")
	}
}

func claimsNothingOnceCancelled(s *source) {
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	found := &listing{}
	wantError(s.t, "scan", s.store.Scan(ctx, entry.Scope{}, found), context.Canceled)
	if found.covers("top") {
		s.t.Error("a cancelled listing was called complete")
	}
}

func listsOnlyTheScope(s *source) {
	s.wantFiles(s.scan(entry.Scope{Dir: "a/"}), "a/b/c d+é", "a/large")
	s.wantFiles(s.scan(entry.Scope{Dir: "cache/"}))
	if found := s.scan(entry.Scope{Dir: "missing/"}); !found.has("missing/", entry.Absent) {
		s.t.Errorf("a missing folder is listed as %+v", found.items)
	}
}

func answersEachName(s *source) {
	found := s.scan(entry.Scope{Dir: "a/", Names: []string{"large", "b", "missing", "scratch.tmp"}})
	s.wantFiles(found, "a/large")
	verdicts := map[entry.Path]entry.Verdict{"a/b/": entry.Subdir, "a/missing": entry.Absent, "a/scratch.tmp": entry.Excluded}
	for path, verdict := range verdicts {
		if !found.has(path, verdict) {
			s.t.Errorf("%q does not have the verdict %d in %+v", path, verdict, found.items)
		}
	}
	if found.covers("a/other") {
		s.t.Error("a look at some names was called a listing of their folder")
	}
}

func entersAFolderBeforeItListsIt(s *source) {
	found := &listing{refuseEntry: "a/b/"}
	must(s.t, s.store.Scan(s.ctx, entry.Scope{}, found))
	s.wantFiles(found, "a/large", "empty", "top")
	if len(found.early) > 0 {
		s.t.Errorf("%q were listed before they were entered", found.early)
	}
	if !found.has("a/b/", entry.Unreadable) || found.covers("a/b/f") {
		s.t.Errorf("a folder that may not be entered is not reported as unreadable: %+v", found.items)
	}
	if found.entered[entry.Root] == (entry.Volume{}) || found.entered["a/"] != (entry.Volume{}) {
		s.t.Errorf("only the root should have a volume: %+v", found.entered)
	}
}
