package mount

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
	j := rig.NewJob(t, rig.Files{
		"a.txt": "hello", "empty": "", "void/": "", "a/b/c/deep": "deep", "a-1": "sorts before a/", "line\nbreak": "x",
		"caf\xe9/\xff": "not UTF-8", "文档/报告": "中", "link.rclonelink": "a/b", "dangling.rclonelink": "/no/where",
		"large": rig.Random(1, 3*rig.MiB+17), "private/key": "secret", "run.sh": "#!/bin/sh\necho ran\n",
	})
	j.Source.Chmod("private", 0o700)
	j.Source.Chmod("run.sh", 0o751)
	j.Must(os.Chown(j.Source.Path("a.txt"), 1234, 5678))
	j.Must(os.Chown(j.Source.Path("a/b"), 42, 43))
	j.Source.SetModTime("empty", time.Unix(-86400, 123456789))
	view := syncAndMount(j)

	j.Proxy.SetOutage(true)
	const inventory = `cd "$1"; find . \( -type d -printf '%p %y %m %U %G %T@\n' \) -o -printf '%p %y %m %U %G %s %T@ %l\n' | sort`
	got := shell(t, inventory, view.Root)
	want := shell(t, inventory, j.Source.Root)
	if got != want {
		t.Errorf("find shows\n%s\nwant\n%s", got, want)
	}
	shell(t, `ls -lR "$1"`, view.Root)
	if n := j.Proxy.Count(); n > 0 {
		t.Errorf("browsing made %d requests", n)
	}
	j.Proxy.SetOutage(false)

	const compare = `diff -r --no-dereference "$1" "$2"; rsync -ancOi --delete "$1/" "$2/"
		tar -C "$2" -c . | tar -C "$1" -d; "$2/run.sh"`
	if output := shell(t, compare, j.Source.Root, view.Root); output != "ran\n" {
		t.Errorf("the view differs:\n%s", output)
	}
	view.Process.Stop().WantExit(0)
}

func TestMountRefusesWrites(t *testing.T) {
	t.Parallel()
	view := syncAndMount(rig.NewJob(t, rig.Files{"file": "x", "dir/": ""}))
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
	j := rig.NewJob(t, rig.Files{"synced": "1", "stale": "1", "failed": "1", "orphan": "1"})
	j.Bucket.Put("p/foreign/object", "not ours")
	rig.Must(t, unix.Setxattr(j.Source.Path("synced"), "user.colour", []byte("red"), 0))
	rig.Must(t, unix.Setxattr(j.Source.Path("synced"), "user.sync.state", []byte("forged"), 0))
	began := time.Now().Truncate(time.Second)
	view := syncAndMount(j)

	j.Source.Remove("orphan")
	j.Source.Write(rig.Files{"failed": "22", "never/sent": "22"})
	j.Proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Key != "p/stale" }).Do(rig.Fail(403, "AccessDenied"))
	j.Sync().WantExit(3)
	j.Source.Write(rig.Files{"stale": "22"})
	held := j.Puts("stale").Hold()
	second := j.StartSync()
	held.Await(1)

	view.WantFiles(rig.Files{"synced": "1", "stale": "1", "failed": "1", "orphan": "1", "foreign/object": "not ours"})
	if _, err := os.Stat(view.Path("never")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a directory of which nothing arrived: got %v", err)
	}
	for name, want := range map[string]string{
		"stale": "stale", "failed": "failed", "orphan": "orphan", "foreign/object": "orphan",
	} {
		if got := view.Xattr(name, "user.sync.state"); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if cause := view.Xattr("failed", "user.sync.error"); !strings.Contains(cause, "AccessDenied") {
		t.Errorf("the cause is %q", cause)
	}
	held.Release()
	second.Wait()
	dump := shell(t, `getfattr -d "$1"`, view.Path("synced"))
	for _, want := range []string{
		`user.sync.state="synced"`, `user.sync.key="p/synced"`, `user.sync.checksum="`, `user.colour="red"`,
	} {
		if !strings.Contains(dump, want) {
			t.Errorf("no %s in\n%s", want, dump)
		}
	}
	at, err := time.Parse(time.RFC3339, view.Xattr("synced", "user.sync.uploaded"))
	if err != nil || at.Before(began) || at.After(time.Now()) {
		t.Errorf("uploaded at %v (%v), in a test that began at %v", at, err, began)
	}
}

func TestMountFollowsTheDaemonThatServesIt(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"edited": "old", "gone/file": "x", "morph": "a file", "kept/file": "y"})
	dir := j.Source.Path("view") // the agent never syncs its own mount
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	j.Set("mount="+dir, "settle=50ms", "deletes=mirror", "deleteDelay=50ms")
	daemon := j.Agent.Start(append([]string{"sync"}, j.Args()...)...)
	view := daemon.AwaitView(dir)
	daemon.Eventually("the first files show", func() bool {
		return view.Holds("edited", "old") && view.Holds("gone/file", "x") && view.Holds("morph", "a file")
	})

	j.Source.Remove("gone")
	j.Source.Remove("morph")
	j.Source.Chmod("kept", 0o711)
	j.Source.Write(rig.Files{"edited": "new", "fresh/file": "z", "morph/inner": "a directory"})
	daemon.Eventually("the changes show", func() bool {
		_, gone := os.Stat(view.Path("gone"))
		kept, err := os.Stat(view.Path("kept"))
		return view.Holds("edited", "new") && view.Holds("fresh/file", "z") && view.Holds("morph/inner", "a directory") &&
			errors.Is(gone, os.ErrNotExist) && err == nil && kept.Mode().Perm() == 0o711
	})

	j.Agent.Run("pause").WantExit(0)
	daemon.Eventually("a file can be read during the pause", func() bool { return view.Holds("kept/file", "y") })
	daemon.Signal(syscall.SIGHUP)
	daemon.AwaitOutput("reloaded")
	view.WantFiles(rig.Files{"edited": "new", "fresh/file": "z", "morph/inner": "a directory", "kept/file": "y"})
	daemon.Stop().WantExit(0)
	if isMounted(t, dir) || len(j.Bucket.Keys("p/view")) > 0 {
		t.Errorf("still mounted: %t; synced from the view: %q", isMounted(t, dir), j.Bucket.Keys("p/view"))
	}
}
