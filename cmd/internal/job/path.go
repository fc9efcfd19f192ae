package job

import (
	"path/filepath"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// PathIn reads a relative path from the working directory if that lands in any
// job's source, and otherwise from each source's root.
func PathIn(source, written string, jobs []Known) (entry.Path, bool) {
	abs, _ := filepath.Abs(written) // Load has found the working directory
	under := func(source string) (entry.Path, bool) {
		if path, inside := localfs.Under(source, abs); inside {
			return path, true
		}
		source = localfs.RealPath(source)
		if path, inside := localfs.Under(source, filepath.Join(localfs.RealPath(filepath.Dir(abs)), filepath.Base(abs))); inside {
			return path, true
		}
		return localfs.Under(source, localfs.RealPath(abs))
	}
	for _, known := range jobs {
		if _, inside := under(known.Identity.Source); inside {
			return under(source)
		}
	}
	if below, inside := strings.CutPrefix(asFolder(written), asFolder(source)); inside && strings.Contains(source, "://") {
		return entry.Path(below).Bare(), true
	}
	if !filepath.IsAbs(source) {
		return entry.Path(written), true // a key
	}
	path, inside := localfs.Under(source, filepath.Join(source, written))
	return path, inside && !filepath.IsAbs(written)
}
