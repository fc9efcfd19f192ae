package mirror

import (
	"testing"

	"sync-agent/test/rig"
)

// A server on a file system takes the file only once the directory's objects are gone.
func TestMirrorReplacesADirectoryByAFile(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "d/f": "1", "d/g": "2"})
	j.Sync().WantExit(0)
	j.Source.Rename("d/f", "f")
	j.Source.Remove("d")
	j.Source.Rename("f", "d")
	j.Sync().WantExit(0)
	j.WantMirrored()
}

// The moved file waits for an old one to make way, and the deletion of its old name waits for the file.
func TestMirrorDeletesTheOldNameOfAFileThatHadToWait(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"stays": "0", "f": "1", "in the way": "2"})
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, rig.NewFakeBucket(t))
	agent.Sync(source.Root, target.Root).WantExit(0)
	source.Remove("in the way")
	agent.Sync(source.Root, target.Root).WantExit(0)

	source.Write(rig.Files{"in the way/": ""})
	source.Rename("f", "in the way/f")
	agent.Sync("-D", "deletes=mirror", source.Root, target.Root).WantExit(0)
	target.WantFiles(source.Files())
}
