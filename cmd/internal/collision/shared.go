package collision

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// maxNames bounds a listing, and the search for one pair of jobs, so that large sources do not hold up the start.
const maxNames = 20_000

// findSharedFile looks for a file that both jobs' filters take, under a name that both sources have. It need not
// be in both yet. The inner source's root lands on that folder of the outer, and the result is relative to it.
func findSharedFile(ctx context.Context, outer, inner *source, folder entry.Path) (file entry.Path, found bool) {
	s := search{outer: subtree{source: outer, root: folder}, inner: subtree{source: inner}}
	if folder != entry.Root {
		if !outer.hasFolder(ctx, folder) {
			return "", false
		}
		return s.inEither(ctx, entry.Root)
	}
	outerNames := outer.list(ctx, entry.Root)
	innerNames := inner.list(ctx, entry.Root)
	var shared []entry.Path
	for name := range outerNames {
		// A file and a folder of one name cannot both be in a directory, and some servers hide one of them.
		bare := name.Bare()
		if innerNames[bare] || innerNames[bare+"/"] {
			shared = append(shared, name)
		}
	}
	slices.Sort(shared)
	for _, name := range shared {
		if file, found := s.inEither(ctx, name); found {
			return file, true
		}
	}
	return "", false
}

// subtree is the part of a source that lands in the shared destination.
type subtree struct {
	source *source
	root   entry.Path
}

type search struct {
	outer, inner subtree
	visited      int
}

func (s *search) inEither(ctx context.Context, path entry.Path) (file entry.Path, found bool) {
	if file, found := s.in(ctx, s.outer, path); found {
		return file, true
	}
	return s.in(ctx, s.inner, path)
}

// in returns the first file of the tree, at or below path, that both jobs would take.
func (s *search) in(ctx context.Context, tree subtree, path entry.Path) (file entry.Path, found bool) {
	s.visited++
	bothTake := s.outer.source.takes(s.outer.root+path) && s.inner.source.takes(path)
	if s.visited > maxNames || !bothTake {
		return "", false
	}
	if !path.IsDir() {
		return path, true
	}
	for _, name := range slices.Sorted(maps.Keys(tree.source.list(ctx, tree.root+path))) {
		if file, found := s.in(ctx, tree, path+name); found {
			return file, true
		}
	}
	return "", false
}

// topLevelName keeps the slash of a folder.
func topLevelName(path entry.Path) entry.Path {
	if slash := strings.IndexByte(string(path), '/'); slash >= 0 {
		return path[:slash+1]
	}
	return path
}

func excludePattern(folder entry.Path) string {
	return "/" + filter.Literal(string(folder.Bare())) + "/"
}
