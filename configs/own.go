package configs

import (
	"path/filepath"
	"slices"
	"sync"

	"sync-agent/watcher/localfs"
)

// OwnPaths are the files and folders that the agent itself writes, and never syncs,
// with their links resolved.
func (c *Config) OwnPaths() []string {
	paths := []string{localfs.RealPath(c.StateDir)}
	for _, resolved := range c.own {
		paths = append(paths, resolved())
	}
	return paths
}

// AddOwnPaths keeps a list or a report that is being written out of the sources.
func (c *Config) AddOwnPaths(paths ...string) {
	for _, path := range paths {
		abs, _ := filepath.Abs(path) // Load has found the working directory
		// Each path is resolved only once, since every job asks for all of them.
		c.own = append(c.own, sync.OnceValue(func() string { return localfs.RealPath(abs) }))
	}
}

// ownPaths are those that the agent writes for this job.
func (s *Settings) ownPaths() []string {
	own := []string{s.Mount}
	if s.COSResultDir != "" {
		own = append(own, filepath.Join(s.COSResultDir, "????-??-??.out"))
	}
	audit, successes := s.OsstransferLogs()
	for _, file := range []string{s.Record, s.COSErrorLog, audit, successes} {
		if file != "" {
			own = append(own, RotationLock(file))
			own = append(own, Rotations(file)...)
		}
	}
	return slices.DeleteFunc(own, func(path string) bool { return path == "" })
}
