package test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

const mountAlice, mountBob, mountCarol = 4001, 4002, 4003

func TestMountIsPrivateByDefault(t *testing.T) {
	t.Parallel()
	view := mountJobOf(t, rig.Files{"public": "x"}).syncAndMount(t)
	if output, ok := mountRunAs(mountAlice, "cat", view.Path("public")); ok || !view.holds("public", "x") {
		t.Errorf("another user got %q", output)
	}
}

func TestMountEnforcesTheSourcesPermissions(t *testing.T) {
	t.Parallel()
	files := rig.Files{"public": "x", "own": "x", "group": "x", "home/open": "x", "granted": "x", "denied": "x", "acl-dir/open": "x", "windows": "x"}
	j := mountJobOf(t, files)
	j.bucket.Put("p/foreign", "x")
	mountShell(t, `cd "$1"; chmod 755 .
		chown 4001 own home; chmod 600 own granted; chmod 700 home; chgrp 4002 group; chmod 640 group
		setfacl -m u:4002:r granted; setfacl -m u:4002:- denied acl-dir; chown 4001 windows`, j.source.Root)
	mountMust(t, unix.Setxattr(j.source.Path("windows"), "security.NTACL", []byte("opaque"), 0))
	view := j.syncAndMount(t, "--allow-other")

	for _, user := range []uint32{mountAlice, mountBob, mountCarol} {
		for name := range files {
			_, want := mountRunAs(user, "cat", j.source.Path(name))
			want = want && (name != "windows" || user == mountAlice) // an ACL that the kernel cannot enforce
			if output, got := mountRunAs(user, "cat", view.Path(name)); got != want {
				t.Errorf("user %d reads %s: %t, want %t: %s", user, name, got, want, output)
			}
		}
		if _, ok := mountRunAs(user, "cat", view.Path("foreign")); ok {
			t.Errorf("user %d reads an object whose owner is not known", user)
		}
	}
	if output, ok := mountRunAs(mountCarol, "cat", view.Path("public")); !ok {
		t.Errorf("a public file: %s", output)
	}
}

func TestMountKeepsOthersFromWhatALinkLedTo(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{"locked/file": "x", "shortcut.rclonelink": "locked/file"})
	j.source.Chmod("locked", 0o700)
	j.agent.Sync(j.with("-D", "symlinks=follow")...).WantExit(0)
	// The state's rules count, and not only those given here.
	view := mountView(t, j.agent, j.with("--allow-other")...)
	if _, ok := mountRunAs(mountAlice, "cat", view.Path("shortcut")); ok || !view.holds("shortcut", "x") {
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
	mountMust(t, unix.Stat("/dev/fuse", &host))
	mountMust(t, unix.Mknod(device, unix.S_IFCHR, int(host.Rdev)), os.Chmod(device, 0o666), unix.Mount(device, "/dev/fuse", "", unix.MS_BIND, ""))
	t.Cleanup(func() { mountMust(t, unix.Unmount("/dev/fuse", unix.MNT_DETACH)) })

	bucket := rig.NewBucket(t)
	bucket.Put("p/file", "content")
	agent := rig.NewAgent(t, bucket).Unprivileged()
	dir := filepath.Join(agent.Home, "view")
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	mountAt(t, agent, dir, bucket.URL("p")).process.Kill()
	view := mountAt(t, agent, dir, bucket.URL("p"))
	if output, _ := mountRunAs(rig.Nobody, "cat", dir+"/file"); output != "content" {
		t.Errorf("its user read %q", output)
	}
	view.process.Stop().WantExit(0).WantStderr("cleared the mount")
	if mountedOn(t, dir) {
		t.Error("it is still mounted")
	}
	agent.Setenv("PATH", devices).Run("mount", bucket.URL("p"), dir).WantExit(1).WantStderr("install the fuse3 package")
}
