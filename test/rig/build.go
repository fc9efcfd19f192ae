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
	"syscall"
	"testing"

	"sync-agent/test/rig/child"
)

var (
	builtAgent       = sync.OnceValues(func() (string, error) { return build("agent", hasRaceDetector()) })
	builtWithoutRace = sync.OnceValues(func() (string, error) { return build("agent", false) })
	builtFleet       = sync.OnceValues(func() (string, error) { return build("agent-fleet", hasRaceDetector()) })
)

// Binary returns the path of the agent, built with the race detector if the tests are.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := builtAgent()
	Must(t, err)
	return path
}

// BinaryWithoutRace is for a test of memory, of which the race detector takes several times as much.
func BinaryWithoutRace(t testing.TB) string {
	t.Helper()
	path, err := builtWithoutRace()
	Must(t, err)
	return path
}

// FleetBinary is Binary for agent-fleet.
func FleetBinary(t testing.TB) string {
	t.Helper()
	path, err := builtFleet()
	Must(t, err)
	return path
}

// build keeps the program in bin/test, where the packages that follow find it up to date and need not link it.
// Each runs a copy of its own, which an unprivileged agent can reach and no later build replaces.
func build(name string, withRace bool) (string, error) {
	root, err := child.ModuleRoot()
	if err != nil {
		return "", err
	}
	race := fmt.Sprint("race=", withRace)
	dir := filepath.Join(root, "bin", "test", race)
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	shared := filepath.Join(dir, name)
	private := filepath.Join(scratch(), fmt.Sprint("bin-", withRace), name)
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", "build", "-C", root, "-buildvcs=false", "-"+race, "-o", shared, "./cmd/"+name),
		// If this process wrote the copy, a child that it forks meanwhile could keep the file busy.
		exec.Command("install", "-D", "-m", "755", shared, private),
	} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
		}
	}
	return private, dependOnSources(root)
}

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// lockDir makes dir, and waits until no other process holds it. Closing the file releases it.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		lock.Close()
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return lock, nil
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
