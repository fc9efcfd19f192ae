package catalogview

import (
	"testing"

	"sync-agent/test/rig"
)

// syncAfterEach makes a run after each script.
func syncAfterEach(t *testing.T, j *rig.Job, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		shell(t, j.Source.Root, script)
		j.Sync().WantExit(0)
	}
}

func TestMountLetsNoDeletedPathHideALiveOne(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"lib/a": "1", "lib/sub/b": "2", "deleted/file": "kept", "deleted.rclonelink.txt": "x",
		"to-folder": "old", "to-file/inner": "old", "to-link": "old",
		"from-link.rclonelink": "old", "link-to-folder.rclonelink": "old",
	})
	syncAfterEach(t, j, "true", `mv lib lib-1.2; ln -s lib-1.2 lib; rm -r deleted to-* from-link link-to-folder`,
		`mkdir to-folder link-to-folder; printf new | tee to-folder/inner to-file from-link link-to-folder/inner; ln -s new to-link`)
	want := j.Source.Files()
	want["deleted/file"] = "kept"
	inBothViews(t, j, nil, func(t *testing.T, view rig.View) {
		rig.WantEqual(t, "a lookup of lib", shell(t, view.Root, "readlink lib"), "lib-1.2\n")
		rig.WantEqual(t, "the differences", want.Diff(rig.TreeAt(t, view.Root).Files()), "")
	})
}

func TestMountShowsTheLaterOfTwoDeletedPaths(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"live": "x", "folder-first/inner": "old", "link-first.rclonelink": "old"})
	syncAfterEach(t, j, "true", "rm -r *-first",
		"ln -s later folder-first; mkdir link-first; printf later >link-first/inner", "rm -r *-first")
	want := rig.Files{"live": "x", "folder-first.rclonelink": "later", "link-first/inner": "later"}
	inBothViews(t, j, nil, func(t *testing.T, view rig.View) {
		rig.WantEqual(t, "the differences", want.Diff(rig.TreeAt(t, view.Root).Files()), "")
	})
}

func TestMountOpensNoDeletedFileWithItsFolder(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"later/secret": "x", "at-once/secret": "x", "deep/sub/secret": "x", "gone/secret": "x", "again/secret": "x",
		"later/live": "x", "open/public": "x", "vault/": "",
	})
	syncAfterEach(t, j, "chmod 755 .; chmod 700 later at-once deep gone again vault",
		"mv later/secret vault/; rm -r at-once/secret deep/sub gone again open/public; chmod 755 at-once",
		"chmod 755 later deep; mkdir -m 755 again")
	inBothViews(t, j, []string{"--allow-other"}, func(t *testing.T, view rig.View) {
		for name, want := range map[string]bool{
			"later/secret": false, "at-once/secret": false, "deep/sub/secret": false, "gone/secret": false, "again/secret": false,
			"later/live": true, "open/public": true,
		} {
			rig.WantEqual(t, "whether the mounting user reads "+name, view.Holds(name, "x"), true)
			rig.WantEqual(t, "whether another user reads "+name, otherCanRead(view.Path(name)), want)
		}
	})
}
