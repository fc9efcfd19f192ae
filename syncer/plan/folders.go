package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

const (
	deepestLevel = 6
	mostFolders  = 20_000
)

// Folders has the totals of the upper folders of a tree. When there are too many it gives up the
// deepest level, so the others stay exact. If the top level alone has too many, it gives up the
// smaller half, and a total may then lack a folder's first files.
type Folders struct {
	totals        map[entry.Path]*Amount
	bytes         int64
	levelsGivenUp int
}

// Folder is one with all that is below it.
type Folder struct {
	Path entry.Path `json:"path"`
	Amount
}

func (f *Folders) add(file entry.Path, size int64) {
	if f.totals == nil {
		f.totals = map[entry.Path]*Amount{}
	}
	f.bytes += size
	end := 0
	for range deepestLevel - f.levelsGivenUp {
		slash := strings.IndexByte(string(file[end:]), '/')
		if slash < 0 {
			break
		}
		end += slash + 1
		total := f.totals[file[:end]]
		if total == nil {
			total = &Amount{}
			f.totals[file[:end]] = total
		}
		total.add(size)
	}
	for len(f.totals) > mostFolders {
		f.shrink()
	}
}

func (f *Folders) shrink() {
	deepest := deepestLevel - f.levelsGivenUp
	if deepest > 1 {
		f.levelsGivenUp++
		maps.DeleteFunc(f.totals, func(path entry.Path, _ *Amount) bool { return strings.Count(string(path), "/") == deepest })
		return
	}
	for _, folder := range f.in(entry.Root)[mostFolders/2:] {
		delete(f.totals, folder.Path)
	}
}

// in returns the folders directly in dir, largest first.
func (f *Folders) in(dir entry.Path) (folders []Folder) {
	for path, total := range f.totals {
		rest, isBelow := strings.CutPrefix(string(path), string(dir))
		if isBelow && strings.Count(rest, "/") == 1 {
			folders = append(folders, Folder{Path: path, Amount: *total})
		}
	}
	slices.SortFunc(folders, largestFirst)
	return folders
}

func largestFirst(a, b Folder) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Files, a.Files), cmp.Compare(a.Path, b.Path))
}

// Largest returns folders of which none is in another. One that holds most of the tree
// would tell nothing, so its own folders take its place if they hold most of it.
func (f *Folders) Largest(count int) []Folder {
	folders := f.in(entry.Root)
	for len(folders) > 0 && folders[0].Bytes > f.bytes/2 {
		inside := f.in(folders[0].Path)
		var insideBytes int64
		for _, folder := range inside {
			insideBytes += folder.Bytes
		}
		if insideBytes <= folders[0].Bytes/2 {
			break
		}
		folders = append(folders[1:], inside...)
		slices.SortFunc(folders, largestFirst)
	}
	return folders[:min(len(folders), count)]
}
