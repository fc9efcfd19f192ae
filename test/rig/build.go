package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"sync-agent/test/rig/child"
)

var (
	builtAgent = sync.OnceValues(func() (string, error) { return build("agent") })
	builtFleet = sync.OnceValues(func() (string, error) { return build("agent-fleet") })
)

// Binary returns the path of the agent, built with the race detector if the tests are.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := builtAgent()
	check(t, err)
	return path
}

// FleetBinary is Binary for agent-fleet.
func FleetBinary(t testing.TB) string {
	t.Helper()
	path, err := builtFleet()
	check(t, err)
	return path
}

func build(name string) (string, error) {
	root, err := child.ModuleRoot()
	if err != nil {
		return "", err
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	path := filepath.Join(scratch(), name)
	build := exec.Command("go", "build", "-C", root, "-buildvcs=false", fmt.Sprint("-race=", race), "-o", path, "./cmd/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return path, dependOnSources(root)
}

// dependOnSources keeps go test from reusing a result after the product has changed. It cannot see what
// the build read, but it does note the directories that a test lists, with their files' times.
func dependOnSources(root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, file fs.DirEntry, err error) error {
		if (path == ".git" || path == "bin") && file.IsDir() { // in a worktree, .git is a file
			return fs.SkipDir
		}
		return err
	})
}
