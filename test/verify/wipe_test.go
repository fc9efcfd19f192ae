package verify

import (
	"path/filepath"
	"testing"

	"sync-agent/test/rig"
)

func TestVerifyDeepWantsTheAttributesOfAdoptedObjectsWithoutACatalog(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"tool": "#!/bin/sh"})
	bucket := rig.NewBucket(t)
	source.Chmod("tool", 0o750)
	bucket.Put("b/tool", "#!/bin/sh")
	agent := rig.NewAgent(t, bucket).Setenv("SYNCAGENT_CATALOG", "false")
	agent.Sync(source.Root, bucket.URL("b")).WantExit(0).WantCounts(rig.Counts{Skip: 1})

	wantVerify(t, agent, 0, nil, source.Root, bucket.URL("b"))
	wantVerify(t, agent, 3, map[string]string{"tool": "different"}, "--deep", source.Root, bucket.URL("b")).
		WantStdout("no mode or owner")
	wantVerify(t, agent, 0, map[string]string{"tool": "repaired"}, "--deep", "--repair", source.Root, bucket.URL("b"))
	restored := rig.Dir(t)
	agent.Sync(bucket.URL("b"), restored).WantExit(0)
	rig.WantMode(t, restored+"/tool", 0o750)
}

func TestVerifyRepairsAFolder(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"private/f": "1", "plain/f": "2"})
	target := rig.NewTree(t, nil)
	source.Chmod("private", 0o700)
	agent := rig.NewAgent(t, nil)
	agent.Sync(source.Root, target.Root).WantExit(0)
	target.Chmod("private", 0o777)
	target.Chmod("plain", 0o700)

	wantVerify(t, agent, 0, map[string]string{"private/": "repaired", "plain/": "repaired"},
		"--deep", "--repair", source.Root, target.Root).
		WantStdout("its mode is 0700, and 0777 at the destination")
	rig.WantRestored(t, source.Root, target.Root)
}

func TestVerifyRefusesTheSourceUnderASecondName(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"d/f": "1"})
	alias := rig.Dir(t)
	rig.Bind(t, source.Root, alias)
	agent := rig.NewAgent(t, nil)
	agent.Run("verify", "--deep", source.Root, alias).WantExit(1).WantStderr("overlap")
	agent.Sync(source.Root, filepath.Join(alias, "copy")).WantExit(1).WantStderr("overlap")
	agent.Sync(filepath.Join(alias, "d"), source.Root).WantExit(1).WantStderr("overlap")

	part := rig.Dir(t)
	holder := rig.NewTree(t, nil)
	rig.Bind(t, source.Path("d"), part)
	rig.Bind(t, source.Path("d"), holder.Path("in/side"))
	for _, other := range []string{part, part + "/copy", holder.Root} {
		agent.Sync(source.Root, other).WantExit(1).WantStderr("overlap")
	}
	agent.Run("verify", part, source.Root).WantExit(1).WantStderr("overlap")
	agent.Sync(holder.Root, source.Path("d/copy")).WantExit(1).WantStderr("overlap")
	agent.Sync("--exclude", "side", holder.Root, source.Path("d/copy")).WantExit(0)
	agent.Sync(part, source.Path("beside")).WantExit(0)
}

func TestVerifyDoesNotCallUncomparedFilesVerified(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"new": "1"})
	target := rig.Dir(t)
	agent := rig.NewAgent(t, nil)
	agent.Run("verify", rig.Dir(t), target).WantExit(3).WantStdout("NOT verified").WantStderr("nothing was compared")
	agent.Run("verify", "--json", "--exclude", "*", source.Root, target).WantExit(3).
		WantStdout(`"verified":false`, `"excludes":["*"]`).WantStderr("no files that pass the filters")
	job := []string{"-D", "ignoreModifiedTimeLessThanSeconds=3600", source.Root, target}
	wantVerify(t, agent, 3, map[string]string{"new": "too_young"}, append(job, "--repair")...).WantStdout(`"verified":false`)
	agent.Sync(source.Root, target).WantExit(0)
	wantVerify(t, agent, 0, nil, job...).WantStdout(`"same":1`)
	source.Write(rig.Files{"new": "2"})
	wantVerify(t, agent, 3, map[string]string{"new": "too_young"}, job...)
}
