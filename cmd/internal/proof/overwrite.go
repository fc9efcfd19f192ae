package proof

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/localfs"
)

var reportStart = lazyregexp.New(`^\{"type":"(file|summary|error)","job":`)

// refuseOverwrites keeps the evidence from taking the place of a file that is to be compared,
// which would be lost, and the copy verified without it. Many a tree has a SHA256SUMS of its own.
func refuseOverwrites(options *Options) error {
	var paths []string
	if options.Report != "" && !isReport(options.Report) {
		paths = append(paths, options.Report)
	}
	if options.Manifest != "" {
		paths = append(paths, options.Manifest, options.Manifest+previousSuffix)
	}
	for _, path := range paths {
		if tree, found := treeHolding(options.Config, path); found && hasBytes(path) {
			return entry.Refusal(fmt.Sprintf("%s would be replaced, and is a file of %s", path, tree),
				"save the evidence somewhere else, or under a new name")
		}
	}
	return nil
}

// treeHolding looks among the jobs' sources and destinations.
func treeHolding(config *configs.Config, path string) (tree string, found bool) {
	abs, _ := filepath.Abs(path) // the config has found the working directory
	resolved := localfs.RealPath(abs)
	for i := range config.Jobs {
		for _, end := range []configs.Location{config.Jobs[i].From, config.Jobs[i].To} {
			if end.Kind != configs.Directory {
				continue
			}
			if _, inside := localfs.Under(localfs.RealPath(end.Path), resolved); inside {
				return end.Path, true
			}
		}
	}
	return "", false
}

// hasBytes is false of a pipe or a device.
func hasBytes(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func isReport(path string) bool {
	if !hasBytes(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(32) // a shorter file is no report
	return reportStart.MatchString(string(start))
}
