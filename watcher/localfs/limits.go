package localfs

import (
	"fmt"
	"path/filepath"
	"strings"

	"sync-agent/state/entry"
)

// Any user can make a tree of any depth, and each file in it costs as much as its
// path is long. So a folder may lie only so far below the root.
const (
	maxLevels   = 256
	maxDirBytes = 4096
)

// tooDeep says which limit a directory is past, or is empty.
func tooDeep(dir entry.Path) string {
	switch {
	case strings.Count(string(dir), "/") > maxLevels:
		return fmt.Sprintf("it is nested more than %d folders deep", maxLevels)
	case len(dir) > maxDirBytes:
		return fmt.Sprintf("the names of its folders have more than %d bytes together", maxDirBytes)
	}
	return ""
}

// Unfit says why a path cannot be a name below a directory, or is empty if it can.
func Unfit(path entry.Path) string {
	if path == entry.Root {
		return ""
	}
	for name := range strings.SplitSeq(string(path.Bare()), "/") {
		switch {
		case name == "" || name == "." || name == "..":
			return `it has an empty name, "." or ".." in it`
		case len(name) > 255:
			return "a name in it has more than 255 bytes"
		case entry.Path(name).IsTemporary():
			return "a name in it is that of one of the agent's temporary files"
		case strings.ContainsAny(name, "\x00"+string(filepath.Separator)) || !filepath.IsLocal(name):
			return "this system does not allow such a name"
		}
	}
	dir, _ := path.Split()
	return tooDeep(dir)
}
