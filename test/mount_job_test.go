package test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMountAgreesWithItsSource(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{
		"a.txt": "hello", "empty": "", "void/": "", "a/b/c/deep": "deep", "a-1": "sorts before a/", "line\nbreak": "x",
		"caf\xe9/\xff": "not UTF-8", "文档/报告": "中", "link.rclonelink": "a/b", "dangling.rclonelink": "/no/where",
		"large": rig.Random(1, 3*rig.MiB+17), "private/key": "secret", "run.sh": "#!/bin/sh\necho ran\n",
	})
	j.source.Chmod("private", 0o700)
	j.source.Chmod("run.sh", 0o751)
	mountMust(t, os.Chown(j.source.Path("a.txt"), 1234, 5678), os.Chown(j.source.Path("a/b"), 42, 43),
		os.Chtimes(j.source.Path("empty"), time.Time{}, time.Unix(-86400, 123456789)))
	view := j.syncAndMount(t)

	j.proxy.SetOutage(true)
	const inventory = `cd "$1"; find . \( -type d -printf '%p %y %m %U %G\n' \) -o -printf '%p %y %m %U %G %s %T@ %l\n' | sort`
	if got, want := mountShell(t, inventory, view.Root), mountShell(t, inventory, j.source.Root); got != want {
		t.Errorf("find shows\n%s\nwant\n%s", got, want)
	}
	mountShell(t, `ls -lR "$1"`, view.Root)
	if n := j.proxy.Count(); n > 0 {
		t.Errorf("browsing made %d requests", n)
	}
	j.proxy.SetOutage(false)

	const compare = `diff -r --no-dereference "$1" "$2"; rsync -ancOi --delete "$1/" "$2/"; tar -C "$2" -c . | tar -C "$1" -d; "$2/run.sh"`
	if output := mountShell(t, compare, j.source.Root, view.Root); output != "ran\n" {
		t.Errorf("the view differs:\n%s", output)
	}
	view.process.Stop().WantExit(0)
}

func TestMountRefusesWrites(t *testing.T) {
	t.Parallel()
	view := mountJobOf(t, rig.Files{"file": "x", "dir/": ""}).syncAndMount(t)
	file := view.Path("file")
	for name, err := range map[string]error{
		"write": os.WriteFile(file, nil, 0o644), "create": os.WriteFile(view.Path("new"), nil, 0o644),
		"mkdir": os.Mkdir(view.Path("new"), 0o755), "unlink": unix.Unlink(file), "rmdir": unix.Rmdir(view.Path("dir")),
		"rename": os.Rename(file, view.Path("new")), "chmod": os.Chmod(file, 0), "truncate": os.Truncate(file, 0),
		"symlink": os.Symlink("x", view.Path("new")), "setxattr": unix.Setxattr(file, "user.x", nil, 0),
	} {
		if !errors.Is(err, syscall.EROFS) {
			t.Errorf("%s: got %v, want EROFS", name, err)
		}
	}
}

func TestMountTellsEachFilesState(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{"synced": "1", "stale": "1", "failed": "1", "orphan": "1"})
	j.bucket.Put("p/foreign/object", "not ours")
	mountMust(t, unix.Setxattr(j.source.Path("synced"), "user.colour", []byte("red"), 0),
		unix.Setxattr(j.source.Path("synced"), "user.sync.state", []byte("forged"), 0))
	began := time.Now().Truncate(time.Second)
	view := j.syncAndMount(t)

	j.source.Remove("orphan")
	j.source.Write(rig.Files{"failed": "22", "never/sent": "22"})
	j.proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Key != "p/stale" }).Do(rig.Fail(403, "AccessDenied"))
	j.agent.Sync(j.with()...).WantExit(3)
	j.source.Write(rig.Files{"stale": "22"})
	held := j.proxy.On(s3op.PutObject).Key("p/stale").Hold()
	second := j.agent.Start(j.with("sync", "--once")...)
	held.Await(1)

	view.wantFiles(rig.Files{"synced": "1", "stale": "1", "failed": "1", "orphan": "1", "foreign/object": "not ours"})
	if _, err := os.Stat(view.Path("never")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a directory of which nothing arrived: got %v", err)
	}
	for name, want := range map[string]string{"stale": "stale", "failed": "failed", "orphan": "orphan", "foreign/object": "orphan"} {
		if got := view.xattr(name, "user.sync.state"); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if cause := view.xattr("failed", "user.sync.error"); !strings.Contains(cause, "AccessDenied") {
		t.Errorf("the cause is %q", cause)
	}
	held.Release()
	second.Wait()
	dump := mountShell(t, `getfattr -d "$1"`, view.Path("synced"))
	for _, want := range []string{`user.sync.state="synced"`, `user.sync.key="p/synced"`, `user.sync.checksum="`, `user.colour="red"`} {
		if !strings.Contains(dump, want) {
			t.Errorf("no %s in\n%s", want, dump)
		}
	}
	if at, err := time.Parse(time.RFC3339, view.xattr("synced", "user.sync.uploaded")); err != nil || at.Before(began) || at.After(time.Now()) {
		t.Errorf("uploaded at %v (%v), in a test that began at %v", at, err, began)
	}
}

func TestMountFollowsTheDaemonThatServesIt(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{"edited": "old", "gone/file": "x", "morph": "a file", "kept/file": "y"})
	dir := j.source.Path("view") // the agent never syncs its own mount
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	daemon := j.agent.Start(j.with("sync", "-D", "mount="+dir, "-D", "settle=50ms", "-D", "deletes=mirror", "-D", "deleteDelay=50ms")...)
	daemon.AwaitOutput("msg=mounted")
	view := mountedView{Tree: rig.TreeAt(t, dir), process: daemon, t: t}
	daemon.Eventually("the first files show", func() bool {
		return view.holds("edited", "old") && view.holds("gone/file", "x") && view.holds("morph", "a file")
	})

	j.source.Remove("gone")
	j.source.Remove("morph")
	j.source.Chmod("kept", 0o711)
	j.source.Write(rig.Files{"edited": "new", "fresh/file": "z", "morph/inner": "a directory"})
	daemon.Eventually("the changes show", func() bool {
		_, gone := os.Stat(view.Path("gone"))
		kept, err := os.Stat(view.Path("kept"))
		return view.holds("edited", "new") && view.holds("fresh/file", "z") && view.holds("morph/inner", "a directory") &&
			errors.Is(gone, os.ErrNotExist) && err == nil && kept.Mode().Perm() == 0o711
	})

	j.agent.Run("pause").WantExit(0)
	daemon.Eventually("a file can be read during the pause", func() bool { return view.holds("kept/file", "y") })
	daemon.Signal(syscall.SIGHUP)
	daemon.Eventually("it is mounted again", func() bool { return strings.Count(daemon.Stderr(), "msg=mounted") == 2 })
	view.wantFiles(rig.Files{"edited": "new", "fresh/file": "z", "morph/inner": "a directory", "kept/file": "y"})
	daemon.Stop().WantExit(0)
	if mountedOn(t, dir) || len(j.bucket.Keys("p/view")) > 0 {
		t.Errorf("still mounted: %t; synced from the view: %q", mountedOn(t, dir), j.bucket.Keys("p/view"))
	}
}
