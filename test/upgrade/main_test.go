//go:build upgrade

// Package upgrade has the released agent leave objects and states behind, and today's agent carry on from them.
package upgrade

import (
	"os/exec"
	"path/filepath"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

const releasedCommit = "715b7f0"

func TestMain(m *testing.M) { rig.Main(m) }

func TestUpgrade(t *testing.T) {
	released := buildReleased(t)
	for name, test := range map[string]func(*testing.T, string){
		"finishes an interrupted upload job":    finishesAnInterruptedUploadJob,
		"finishes an interrupted restore":       finishesAnInterruptedRestore,
		"finishes a copy to a directory":        finishesACopyToADirectory,
		"updates and deletes what was stored":   updatesAndDeletesWhatWasStored,
		"knows its objects without their state": knowsItsObjectsWithoutTheirState,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, released)
		})
	}
}

// buildReleased returns the path of the released agent. It needs the repository's history.
func buildReleased(t *testing.T) string {
	t.Helper()
	root, err := child.ModuleRoot()
	must(t, err)
	checkout := rig.Dir(t)
	archive := filepath.Join(checkout, "source.tar")
	binary := filepath.Join(checkout, "agent")
	run(t, "git", "-C", root, "archive", "--output", archive, releasedCommit)
	run(t, "tar", "-C", checkout, "-xf", archive)
	run(t, "go", "build", "-C", checkout, "-buildvcs=false", "-o", binary, "./cmd/agent")
	return binary
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
