package foreign

import (
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// wantOddKeysBack fills the bucket with keys that form no tree. Each object holds its own key.
func wantOddKeysBack(t *testing.T, bucket *rig.Bucket) {
	long := strings.Repeat("n", 300) + ".txt"
	pathsOfKeys := map[string]string{
		"plain": "plain", "100%": "100%",
		"/lead": "%/lead", "a//b": "a/%%/b", "a/%": "a/%", "a/./c": "a/%2E/c", "../up": "%2E%2E/up", "a/..": "a/%2E%2E",
		"out": "out%file%", "out/f": "out/f", "out%file": "out%file",
		"marked/": "marked/%", "marked/f": "marked/f",
		long: long[:200] + "%~6af1f534469c720d24446ea325942fe8.txt",
	}
	want := rig.Files{"lib/f": "in the folder", "lib%link.rclonelink": "lib-1.2"}
	for key, path := range pathsOfKeys {
		bucket.Put("p/"+key, key)
		want[path] = key
	}
	bucket.Put("p/lib/f", "in the folder")
	bucket.PutWithMetadata("p/lib.rclonelink", "lib-1.2", map[string]string{"mtime": "1"})

	restored, run := restoreAndVerify(t, bucket)
	run.WantStderr("the key out is restored as out%file%")
	restored.WantFiles(want)
	rig.TreeAt(t, restored.Path("..")).WantFiles(inFolder("restored", want))
	view := mount(t, bucket)
	for path, key := range want.Without("lib%link.rclonelink") {
		if !view.Holds(path, key) {
			t.Errorf("before a listing, the view lacks %s", path)
		}
	}
	view.WantFiles(want)
	rig.WantEqual(t, "the key that the view gives", view.Xattr("a/%%/b", "user.sync.key"), "p/a//b")

	// The restored tree is one like any other, and so comes back from its own backup unchanged.
	rig.NewAgent(t, bucket).Sync("-D", "catalog=false", restored.Root, bucket.URL("again")).WantExit(0)
	rig.Restore(t, bucket, bucket.URL("again")).WantFiles(0, want)
}

func inFolder(folder string, files rig.Files) rig.Files {
	moved := rig.Files{}
	for name, content := range files {
		moved[folder+"/"+name] = content
	}
	return moved
}

func TestMountAndRestoreOfKeysThatFormNoTree(t *testing.T) {
	t.Parallel()
	wantOddKeysBack(t, rig.NewFakeBucket(t))
}

func TestARestoredFileMakesWayForAFolderThatTheBucketGains(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	restored := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	bucket.Put("p/out", "the file")
	agent.Sync(bucket.URL("p"), restored.Root).WantExit(0)
	bucket.Put("p/out/f", "in the folder")
	agent.Sync(bucket.URL("p"), restored.Root).WantExit(0)
	rig.WantEqual(t, "the file", restored.Files()["out%file"], "the file")
	rig.WantEqual(t, "the folder's file", restored.Files()["out/f"], "in the folder")
}

// wantNothingHidden copies folders that have namesakes. Whatever is counted as stored must be listed.
func wantNothingHidden(t *testing.T, destination *rig.Bucket, to rig.Target) {
	source := rig.NewFakeBucket(t)
	putOldS3fsFolder(t, source, "p/docs")
	files := rig.Files{"docs/a": "1", "docs/b": "2", "docs-1": "3", "out/f": "4"}
	source.PutFiles("p", files)
	source.Put("p/out", "beside a folder")
	agent := rig.NewAgent(t, nil)
	job := append(rig.CopyArgs(source, source, to, destination), "-D", "remotes.new.provider=generic")
	run := agent.Sync(job...)
	if slices.Contains(destination.Keys("q/"), "q/out") {
		run.WantExit(0)
		files["out%file"] = "beside a folder"
	} else {
		run.WantExit(3).WantCounts(rig.Counts{OK: len(files), Fail: 1}).WantFailure("out", "a folder has the same name")
		agent.Sync(append(job, "--exclude", "/out", "--exclude", "!/out/")...).WantExit(0)
	}
	restored := rig.Restore(t, destination, destination.URL("q")).WantFiles(0, files)
	if rig.ServerKind() != s3server.SeaweedFS { // which keeps no metadata on markers
		rig.WantEqual(t, "the folder", readFile(t, restored.Tree.Path("docs")).String(), oldS3fsFolder.String())
	}
}

func TestACopyHidesNoFolderBehindItsNamesake(t *testing.T) {
	t.Parallel()
	destination := rig.NewBucket(t)
	wantNothingHidden(t, destination, destination)
}
