package sources

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

// wantUnread fails the test if one of the files is read before the returned function is called.
func wantUnread(t *testing.T, paths ...string) (check func()) {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	rig.Must(t, err)
	for _, path := range paths {
		_, err := unix.InotifyAddWatch(events, path, unix.IN_ACCESS)
		rig.Must(t, err)
	}
	return func() {
		t.Helper()
		defer unix.Close(events)
		if n, _ := unix.Read(events, make([]byte, 4096)); n > 0 {
			t.Error("an unchanged file was read")
		}
	}
}

func inodeOf(t *testing.T, path string) uint64 {
	info, err := os.Stat(path)
	rig.Must(t, err)
	return info.Sys().(*syscall.Stat_t).Ino
}

// syncUntilSure runs until no file was read too soon after its last write.
func syncUntilSure(j *rig.Job, name string) {
	rig.Eventually(j.T, "the stat of the last file can be relied on", func() bool {
		j.Sync().WantExit(0)
		return !strings.Contains(j.Agent.Run("explain", j.Source.Path(name)).Stdout, "read once more")
	})
}

func TestFUSESourceIsNotReadAgainAfterARemount(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, nil)
	backing := rig.NewTree(t, rig.Files{"share/edited": "1"})
	backing.SetModTime("share/edited", rig.LongAgo)
	backing.Write(rig.Files{"share/d/same": "2"})
	point := j.Source.Root
	mount := rig.MountFUSE(t, backing.Root, point)
	j.Source = rig.TreeAt(t, filepath.Join(point, "share"))
	j.Ends[0] = j.Source.Root
	syncUntilSure(j, "d/same")
	before := inodeOf(t, j.Source.Path("d/same"))
	mount.Unmount()

	other := rig.MountFUSE(t, rig.NewTree(t, rig.Files{"share/edited": "another's"}).Root, point)
	j.Sync().WantExit(1)
	other.Unmount()

	backing.Write(rig.Files{"share/edited": "3"})
	backing.SetModTime("share/edited", rig.LongAgo)
	rig.MountFUSE(t, backing.Root, point)
	if inodeOf(t, j.Source.Path("d/same")) == before {
		t.Fatal("the inode number has lasted")
	}
	check := wantUnread(t, j.Source.Path("d/same"))
	j.WantSync(rig.Counts{OK: 1, Skip: 1})
	check()
	j.Agent.Run("explain", j.Source.Path("d/same")).WantExit(0).WantStdout("synced")
	j.WantRestorable()
}

func TestExFATIsKnownByItsSerialNumber(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, nil)
	ours, other := rig.ExFATDisk(t), rig.ExFATDisk(t)
	unmount := ours(j.Source.Root)
	for _, name := range []string{"a", "b"} {
		j.Source.Write(rig.Files{name: name})
		j.Must(os.Chtimes(j.Source.Path(name), rig.LongAgo, rig.LongAgo)) // exfat-fuse sets both or neither
	}
	before := inodeOf(t, j.Source.Path("b"))
	j.WantSync(rig.Counts{OK: 2})
	unmount()

	unmount = other(j.Source.Root)
	j.Source.Write(rig.Files{"a": "from another disk"})
	j.Sync().WantExit(1)
	unmount()

	ours(j.Source.Root)
	j.Source.Write(rig.Files{"c": "c", "d": "d", "e": "e"}) // these take the old numbers
	if inodeOf(t, j.Source.Path("b")) == before {
		t.Fatal("the inode number has lasted")
	}
	check := wantUnread(t, j.Source.Path("a"), j.Source.Path("b"))
	j.WantSync(rig.Counts{OK: 3, Skip: 2})
	check()
	j.WantMirrored()
}

func TestFailedXattrCallFailsNothingAndOpensNothing(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	files := rig.Files{
		"acl/" + rig.UnreadXattrs:           "1",
		"acl/" + rig.UnlistedXattrs:         "2",
		"plain/" + rig.UnreadXattrs:         "3",
		"folder/" + rig.UnreadXattrs + "/f": "4",
		rig.UnlistedXattrs + "/f":           "5",
	}
	backing := rig.NewTree(t, files)
	for _, name := range []string{"acl/" + rig.UnreadXattrs, "acl/" + rig.UnlistedXattrs, "folder/" + rig.UnreadXattrs} {
		// Samba keeps its ACL here, and FUSE passes it on.
		rig.Must(t, unix.Setxattr(backing.Path(name), "security.NTACL", []byte("denies someone"), 0))
	}
	rig.Must(t, unix.Setxattr(backing.Path("plain/"+rig.UnreadXattrs), "user.note", []byte("x"), 0))
	rig.MountFUSE(t, backing.Root, j.Source.Root)
	j.WantSync(rig.Counts{OK: 5}).WantStdout("xattrs_dropped")
	j.WantSync(rig.Counts{Skip: 5})

	restored := j.Restore("").WantFiles(0, files).Tree
	rig.WantMode(t, restored.Path("acl/"+rig.UnreadXattrs), 0o600)
	rig.WantMode(t, restored.Path("folder/"+rig.UnreadXattrs), 0o700)
	rig.WantMode(t, restored.Path("plain/"+rig.UnreadXattrs), 0o644)
	_, err := unix.Getxattr(restored.Path("acl/"+rig.UnlistedXattrs), "security.NTACL", nil)
	rig.Must(t, err)
}
