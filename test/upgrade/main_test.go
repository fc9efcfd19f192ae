//go:build upgrade

// Package upgrade has the released agent leave objects and states behind, and today's agent carry on from them.
package upgrade

import (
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
		"replaces no object that it adopted":    replacesNoObjectOfAnotherJob,
		"knows its objects without their state": knowsItsObjectsWithoutTheirState,
		"writes a catalog from the state":       writesACatalogFromTheState,
		"follows a flipped link":                followsAFlippedLink,
		"asks about a drop folder":              asksAboutADropFolder,
		"downloads meet their first catalog":    downloadsMeetTheirFirstCatalog,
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
	rig.Must(t, err)
	checkout := rig.Dir(t)
	archive := filepath.Join(checkout, "source.tar")
	binary := filepath.Join(checkout, "agent")
	rig.Exec(t, "git", "-C", root, "archive", "--output", archive, releasedCommit)
	rig.Exec(t, "tar", "-C", checkout, "-xf", archive)
	rig.Exec(t, "go", "build", "-C", checkout, "-buildvcs=false", "-o", binary, "./cmd/agent")
	return binary
}
