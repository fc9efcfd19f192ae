package foreign

import (
	"fmt"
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

func TestATreeThatIsSyncedOverOddKeysCostsNoneOfThem(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	for key, content := range map[string]string{"/lead": "1", "a//b": "2", "private/": "3"} {
		bucket.Put("p/"+key, content)
	}
	source := rig.NewTree(t, rig.Files{"a/f": "5", "private/f": "6", "usual/f": "7"})
	source.Chmod("private", 0o700) // which takes a marker to store
	rig.NewAgent(t, bucket).Sync(source.Root, bucket.URL("p")).WantExit(3).WantFailure("private/", "marker at the destination holds data")
	bucket.Put("p/usual/", "4") // for a folder that the catalog knows

	rig.Restore(t, bucket, bucket.URL("p")).WantFiles(0, rig.Files{
		"%/lead": "1", "a/%/b": "2", "private/%": "3", "usual/%": "4", "a/f": "5", "private/f": "6", "usual/f": "7",
	})
}

func TestASubstitutePicksTheFileBesideAFolder(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", rig.Files{"out": "the file", "out/f": "in the folder"})
	rig.Restore(t, bucket, bucket.URL("p/out%file")).WantFiles(0, rig.Files{"out": "the file"})
	rig.Restore(t, bucket, bucket.URL("p/out")).WantFiles(0, rig.Files{"f": "in the folder"})
}

func TestAListsFolderWinsHoweverFarFromItsNamesake(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	agent := rig.NewAgent(t, bucket)
	file := rig.NewTree(t, rig.Files{"file": "x"}).Path("file")
	lines := []string{file + "\tout", file + "\tout/f"}
	for i := range 5000 { // these sort between the two
		lines = append(lines, fmt.Sprintf("%s\tout-%d", file, i))
	}
	run := agent.Sync(agent.WriteList(lines...), bucket.URL("p"), "--exclude", "out-*", "--provider", "minio")
	run.WantExit(3).WantFailure("out", "the source also has out/")
	rig.WantEqual(t, "the keys", strings.Join(bucket.Keys("p/"), " "), "p/out/f")
}
