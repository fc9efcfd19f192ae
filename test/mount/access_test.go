package mount

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

const alice, bob, carol = 4001, 4002, 4003

func TestMountIsPrivateByDefault(t *testing.T) {
	t.Parallel()
	view := syncAndMount(rig.NewJob(t, rig.Files{"public": "x"}))
	if output, ok := runAs(alice, "cat", view.Path("public")); ok || !view.Holds("public", "x") {
		t.Errorf("another user got %q", output)
	}
}

func TestMountEnforcesTheSourcesPermissions(t *testing.T) {
	t.Parallel()
	files := rig.Files{
		"public": "x", "own": "x", "group": "x", "home/open": "x", "granted": "x",
		"denied": "x", "acl-dir/open": "x", "windows": "x",
	}
	j := rig.NewJob(t, files)
	j.Bucket.Put("p/foreign", "x")
	shell(t, `cd "$1"; chmod 755 .
		chown 4001 own home; chmod 600 own granted; chmod 700 home; chgrp 4002 group; chmod 640 group
		setfacl -m u:4002:r granted; setfacl -m u:4002:- denied acl-dir; chown 4001 windows`, j.Source.Root)
	rig.Must(t, unix.Setxattr(j.Source.Path("windows"), "security.NTACL", []byte("opaque"), 0))
	view := syncAndMount(j, "--allow-other")

	for _, user := range []uint32{alice, bob, carol} {
		for name := range files {
			_, want := runAs(user, "cat", j.Source.Path(name))
			want = want && (name != "windows" || user == alice) // an ACL that the kernel cannot enforce
			if output, got := runAs(user, "cat", view.Path(name)); got != want {
				t.Errorf("user %d reads %s: %t, want %t: %s", user, name, got, want, output)
			}
		}
		if _, ok := runAs(user, "cat", view.Path("foreign")); ok {
			t.Errorf("user %d reads an object whose owner is not known", user)
		}
	}
	if output, ok := runAs(carol, "cat", view.Path("public")); !ok {
		t.Errorf("a public file: %s", output)
	}
}

func TestMountKeepsOthersFromWhatALinkLedTo(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"locked/file": "x", "shortcut.rclonelink": "locked/file"})
	j.Source.Chmod("locked", 0o700)
	j.Sync("-D", "symlinks=follow").WantExit(0)
	// The state's rules count, and not only those given here.
	view := j.Agent.Mount(j.Args("--allow-other")...)
	if _, ok := runAs(alice, "cat", view.Path("shortcut")); ok || !view.Holds("shortcut", "x") {
		t.Errorf("another user can read it: %t", ok)
	}
}

// Not parallel: it changes the device for all of these tests, though for nothing outside their mount namespace.
func TestMountWorksWithoutRoot(t *testing.T) {
	// Distributions let everyone open the device; a bare container may not.
	devices := rig.Dir(t)
	rig.Tmpfs(t, devices, rig.MiB)
	var host unix.Stat_t
	device := filepath.Join(devices, "fuse")
	rig.Must(t, unix.Stat("/dev/fuse", &host))
	rig.Must(t, unix.Mknod(device, unix.S_IFCHR, int(host.Rdev)))
	rig.Must(t, os.Chmod(device, 0o666))
	rig.Must(t, unix.Mount(device, "/dev/fuse", "", unix.MS_BIND, ""))
	t.Cleanup(func() { rig.Must(t, unix.Unmount("/dev/fuse", unix.MNT_DETACH)) })

	bucket := rig.NewBucket(t)
	bucket.Put("p/file", "content")
	agent := rig.NewAgent(t, bucket).Unprivileged()
	dir := filepath.Join(agent.Home, "view")
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	agent.MountAt(dir, bucket.URL("p")).Process.Kill()
	view := agent.MountAt(dir, bucket.URL("p"))
	if output, _ := runAs(rig.Nobody, "cat", dir+"/file"); output != "content" {
		t.Errorf("its user read %q", output)
	}
	view.Process.Stop().WantExit(0).WantStderr("cleared the mount")
	if isMounted(t, dir) {
		t.Error("it is still mounted")
	}
	agent.Setenv("PATH", devices).Run("mount", bucket.URL("p"), dir).WantExit(1).WantStderr("install the fuse3 package")
}
