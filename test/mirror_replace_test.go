package test

import (
	"testing"

	"sync-agent/test/rig"
)

// A server on a file system takes the file only once the directory's objects are gone.
func TestMirrorReplacesADirectoryByAFile(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "d/f": "1", "d/g": "2"})
	j.once().WantExit(0)
	j.source.Rename("d/f", "f")
	j.source.Remove("d")
	j.source.Rename("f", "d")
	j.once().WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}
