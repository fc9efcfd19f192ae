package test

import (
	"os"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

var daemonMountPoints = map[string]string{"the source": "", "a mount inside": "mnt/"}

func TestDaemonPausesWhatIsUnmounted(t *testing.T) {
	t.Parallel()
	for name, at := range daemonMountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With one file that shows through, an unmount is not caught as a deletion of everything.
			j := newMirrorJob(t, rig.Files{"own": "0", at + "d/f": "stale, under the mount"})
			disk := rig.NewTree(t, rig.Files{"d/f": "1", "d/x/g": "2"})
			unmount := rig.Bind(t, disk.Root, j.source.Path(at))
			j.start()
			stored := j.source.Files()

			unmount()
			j.awaitBlocked("is not mounted")
			if at != "" {
				stored["own"] = "the rest goes on"
				j.deliver(rig.Files{"own": stored["own"]})
			}
			j.command("status", "--wait").WantExit(3)
			j.wantLogged(1, `"msg":"the source at`)
			j.Stop().WantExit(0)
			if j.once().Exit == 0 {
				t.Error("a one-off run calls it done")
			}
			j.launch()
			j.awaitBlocked("is not mounted")
			j.bucket.WantFiles(daemonPrefix, stored)

			disk.Write(rig.Files{"d/meanwhile": "3"})
			rig.Bind(t, disk.Root, j.source.Path(at))
			j.awaitMirror()
			j.awaitStatus("all is well", func(s daemonStatus) bool { return s.State == "idle" && s.Failed == 0 })
			j.deliver(rig.Files{at + "d/x/watched": "4"})
			j.wantNoDeletes()
			disk.Remove("d")
			if left, _ := os.ReadDir(disk.Root); len(left) > 0 {
				t.Errorf("the agent wrote into the source: %v", left)
			}
		})
	}
}

// XFS names itself by its device's number, which goes to whichever disk comes first.
func TestMountedXFSIsKnownWhateverItsDevice(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, nil)
	ours, other := rig.XFS(t), rig.XFS(t)
	unmount := ours(j.source.Root)
	j.source.Write(rig.Files{"f": "1"})
	j.once().WantExit(0)
	unmount()

	unmount = other(j.source.Root)
	j.source.Write(rig.Files{"f": "from another disk"})
	j.once().WantExit(1)
	rig.Bind(t, j.source.Root, t.TempDir()) // keeps its device taken
	unmount()

	ours(j.source.Root)
	j.once().WantExit(0)
	j.bucket.WantFiles(daemonPrefix, rig.Files{"f": "1"})
}

func TestDaemonKeepsItsBacklogThroughAnUnmount(t *testing.T) {
	t.Parallel()
	for name, at := range daemonMountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newMirrorJob(t, nil)
			disk := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
			unmount := rig.Bind(t, disk.Root, j.source.Path(at))
			j.start()
			j.command("pause").WantExit(0)
			disk.Write(rig.Files{"a": "3", "c": "4"})
			j.awaitBacklog(2)
			unmount()
			j.command("resume").WantExit(0)
			j.awaitBlocked("is not mounted")
			rig.Bind(t, disk.Root, j.source.Path(at))
			j.awaitMirror()
			j.wantNoDeletes()
			j.wantLogged(0, "vanished")
		})
	}
}

func TestDaemonTakesAnotherDiskOnlyWhenTold(t *testing.T) {
	t.Parallel()
	for name, at := range daemonMountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newMirrorJob(t, rig.Files{at + "a": "1", at + "b": "2"}).start()
			stored := j.source.Files()
			rig.Bind(t, rig.NewTree(t, rig.Files{"a": "other", "c": "other"}).Root, j.source.Path(at))
			j.awaitBlocked("--accept-source")
			j.command("status", "--wait").WantExit(3)
			j.bucket.WantFiles(daemonPrefix, stored)

			j.command("rescan", "--accept-source").WantExit(0)
			j.awaitMirror()
			j.deliver(rig.Files{at + "watched": "3"})
		})
	}
}

func TestDaemonPausesWhileItsSourceIsMovedAway(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"a": "1", "d/b": "2"}).start()
	aside := rig.NewTree(t, nil)
	j.must(os.Rename(j.source.Root, aside.Path("real")))
	j.awaitBlocked("is not there")
	j.source.Write(rig.Files{"a": "impostor"})
	j.command("status", "--wait").WantExit(3)
	j.bucket.WantFiles(daemonPrefix, rig.Files{"a": "1", "d/b": "2"})

	j.must(os.Rename(j.source.Root, aside.Path("impostor")))
	j.must(os.Rename(aside.Path("real"), j.source.Root))
	j.awaitIdle()
	j.deliver(rig.Files{"d/c": "3"})
	j.wantNoDeletes()
}

func TestDaemonWatchesANewMount(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"mnt/": ""}).start()
	rig.Bind(t, rig.NewTree(t, rig.Files{"d/f": "1"}).Root, j.source.Path("mnt"))
	j.awaitSource()
	j.awaitIdle()
	j.deliver(rig.Files{"mnt/d/g": "2"})
}

func TestDaemonSaysThatAFUSESourceNeedsRescans(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil, "rescanInterval=300ms")
	backing := rig.NewTree(t, rig.Files{"f": "1"})
	root, err := fs.NewLoopbackRoot(backing.Root)
	j.must(err)
	server, err := fs.Mount(j.source.Root, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true}})
	j.must(err)
	defer func() { j.Kill(); j.must(server.Unmount()) }()

	j.launch()
	j.AwaitOutput("without events")
	backing.Write(rig.Files{"d/behind its back": "2"})
	j.awaitMirror()
}

func TestDaemonRefusesASourceThatNeverWas(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil)
	result := j.agent.Run("sync", j.source.Path("mistyped"), j.bucket.URL(daemonPrefix)).WantExit(1)
	if !strings.Contains(result.Stderr, "mistyped is not there") {
		t.Errorf("the cause is not named: %s", result.Stderr)
	}
	j.wantRequests(0, s3op.PutObject)
}
