package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

const limit = 128 * rig.MiB

// newCgroup makes one with the limit. It is removed when the test ends.
func newCgroup(t *testing.T) string {
	t.Helper()
	parent, limitFile := placeForCgroup(t)
	dir, err := os.MkdirTemp(parent, "sync-agent-test-")
	if err != nil {
		t.Fatalf("make a cgroup (this needs root): %v", err)
	}
	t.Cleanup(func() {
		rig.Eventually(t, "the cgroup is removed", func() bool { return os.Remove(dir) == nil })
	})
	if err := os.WriteFile(filepath.Join(dir, limitFile), fmt.Append(nil, limit), 0); err != nil {
		t.Fatalf("limit the cgroup (under cgroup v2, %s must hand the memory controller down): %v", parent, err)
	}
	return dir
}

// placeForCgroup is below the test's own where that can be, so that the limits on the test still hold.
func placeForCgroup(t *testing.T) (dir, limitFile string) {
	table, err := os.ReadFile("/proc/self/cgroup")
	rig.Must(t, err)
	var unified string
	for line := range strings.Lines(string(table)) {
		line = strings.TrimSpace(line)
		if _, path, found := strings.Cut(line, ":memory:"); found {
			return filepath.Join("/sys/fs/cgroup/memory", path), "memory.limit_in_bytes"
		}
		if path, found := strings.CutPrefix(line, "0::"); found {
			unified = path
		}
	}
	// In version 2, a cgroup that has processes can have no limited children. The new one goes beside it.
	return filepath.Join("/sys/fs/cgroup", filepath.Dir(unified)), "memory.max"
}

// confined returns an agent whose every run is in a cgroup of its own.
func confined(t *testing.T, target rig.Target) *rig.Agent {
	t.Helper()
	cgroup := newCgroup(t)
	agent := rig.NewAgent(t, target)
	script := fmt.Sprintf("#!/bin/sh -e\necho $$ >%q\nexec %q \"$@\"\n", filepath.Join(cgroup, "cgroup.procs"), rig.BinaryWithoutRace(t))
	agent.Program = agent.WriteFile("confined", script)
	rig.Must(t, os.Chmod(agent.Program, 0o755))
	return agent
}
