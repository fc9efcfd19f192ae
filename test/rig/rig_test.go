package rig_test

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestBucketComparesWithTree(t *testing.T) {
	t.Parallel()
	files := rig.Files{"dir/file": "content", "link.rclonelink": "dir/file", "empty/": ""}
	tree := rig.NewTree(t, files)
	bucket := rig.NewSecondBucket(t)
	for name, content := range files {
		bucket.Put("backup/"+name, content)
	}
	bucket.Put("backup2/other", "outside the folder")
	bucket.WantTree("backup", tree)
	if markers := bucket.Markers("backup"); !slices.Equal(markers, []string{"empty/"}) {
		t.Errorf("markers are %q", markers)
	}

	tree.Remove("link")
	tree.Write(rig.Files{"dir/file": "Content", "new": ""})
	want := `"dir/file" holds "content" (7 bytes), want "Content" (7 bytes)
"link.rclonelink" is extra
"new" is missing`
	if diff := tree.Files().Diff(bucket.Files("backup")); diff != want {
		t.Errorf("the difference is\n%s\nwant\n%s", diff, want)
	}
}

func TestComparisonsLeaveOutOnlyTheReservedFolder(t *testing.T) {
	t.Parallel()
	compared := rig.Files{
		"f": "1", ".sync-agent-draft": "2", "d/.sync-agent-x/f": "3", "my.sync-agent/f": "4", "d/.sync-agent": "5",
	}
	reserved := rig.Files{
		".sync-agent/": "", ".sync-agent/kept/1/f": "old", ".sync-agent/catalog/c": "6", "e/.sync-agent/kept/g": "7",
	}
	tree := rig.NewTree(t, compared)
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", compared)
	rig.WantEqual(t, "the number of files set aside", len(tree.SetAside())+len(bucket.SetAside("p")), 0)

	tree.Write(reserved)
	bucket.PutFiles("p", reserved)
	tree.WantFiles(compared)
	bucket.WantFiles("p", compared)
	rig.WantEqual(t, "the number of markers", len(bucket.Markers("p")), 0)
	setAside := rig.Files{"1/f": "old"}
	rig.WantEqual(t, "the difference in the tree", setAside.Diff(tree.SetAside()), "")
	rig.WantEqual(t, "the difference in the bucket", setAside.Diff(bucket.SetAside("p")), "")
}

func TestFakeHoldsKeysThatFormNoTree(t *testing.T) {
	t.Parallel()
	files := rig.Files{"a": "1", "a/b": "2", "a//b": "3", "a/./c": "4", "a+b c%20": "5"}
	bucket := rig.NewFakeBucket(t)
	for key, body := range files {
		bucket.Put(key, body)
	}
	bucket.WantFiles("", files)
}

func TestMounts(t *testing.T) {
	t.Parallel()
	small := rig.NewTree(t, nil)
	view := rig.NewTree(t, nil)
	rig.Tmpfs(t, small.Root, 64*rig.KiB)
	if err := os.WriteFile(small.Path("large"), make([]byte, rig.MiB), 0o644); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("overfilling the tmpfs gave %v", err)
	}
	unmount := rig.Bind(t, small.Root, view.Root)
	mounted := len(view.Files())
	unmount()
	if unmounted := len(view.Files()); mounted != 1 || unmounted != 0 {
		t.Errorf("the view has %d files, and %d once unmounted", mounted, unmounted)
	}
}
