package daemon

import (
	"os"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

var mountPoints = map[string]string{"the source": "", "a mount inside": "mnt/"}

func TestDaemonPausesWhatIsUnmounted(t *testing.T) {
	t.Parallel()
	for name, at := range mountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With one file that shows through, an unmount is not caught as a deletion of everything.
			j := rig.NewMirrorJob(t, rig.Files{"own": "0", at + "d/f": "stale, under the mount"})
			disk := rig.NewTree(t, rig.Files{"d/f": "1", "d/x/g": "2"})
			unmount := rig.Bind(t, disk.Root, j.Source.Path(at))
			j.Start()
			stored := j.Source.Files()

			unmount()
			j.AwaitBlocked("is not mounted")
			if at != "" {
				stored["own"] = "the rest goes on"
				j.Deliver(rig.Files{"own": stored["own"]})
			}
			j.Run("status", "--wait").WantExit(3)
			j.WantLogged(1, `"msg":"the source at`)
			j.Daemon.Stop().WantExit(0)
			if j.Sync().Exit == 0 {
				t.Error("a one-off run calls it done")
			}
			j.Launch()
			j.AwaitBlocked("is not mounted")
			j.Bucket.WantFiles(rig.Prefix, stored)

			disk.Write(rig.Files{"d/meanwhile": "3"})
			rig.Bind(t, disk.Root, j.Source.Path(at))
			j.AwaitMirrored()
			j.AwaitStatus("all is well", func(s rig.Status) bool { return s.State == "idle" && s.Failed == 0 })
			j.Deliver(rig.Files{at + "d/x/watched": "4"})
			j.WantNoDeletes()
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
	j := rig.NewMirrorJob(t, nil)
	ours := rig.XFS(t)
	other := rig.XFS(t)
	unmount := ours(j.Source.Root)
	j.Source.Write(rig.Files{"f": "1"})
	j.Sync().WantExit(0)
	unmount()

	unmount = other(j.Source.Root)
	j.Source.Write(rig.Files{"f": "from another disk"})
	j.Sync().WantExit(1)
	rig.Bind(t, j.Source.Root, t.TempDir()) // keeps its device taken
	unmount()

	ours(j.Source.Root)
	j.Sync().WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "1"})
}

func TestDaemonKeepsItsBacklogThroughAnUnmount(t *testing.T) {
	t.Parallel()
	for name, at := range mountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewMirrorJob(t, nil)
			disk := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
			unmount := rig.Bind(t, disk.Root, j.Source.Path(at))
			j.Start()
			j.Run("pause").WantExit(0)
			disk.Write(rig.Files{"a": "3", "c": "4"})
			j.AwaitBacklog(2)
			unmount()
			j.Run("resume").WantExit(0)
			j.AwaitBlocked("is not mounted")
			rig.Bind(t, disk.Root, j.Source.Path(at))
			j.AwaitMirrored()
			j.WantNoDeletes()
			j.WantLogged(0, "vanished")
		})
	}
}

func TestDaemonTakesAnotherDiskOnlyWhenTold(t *testing.T) {
	t.Parallel()
	for name, at := range mountPoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewMirrorJob(t, rig.Files{at + "a": "1", at + "b": "2"}).Start()
			stored := j.Source.Files()
			rig.Bind(t, rig.NewTree(t, rig.Files{"a": "other", "c": "other"}).Root, j.Source.Path(at))
			j.AwaitBlocked("--accept-source")
			j.Run("status", "--wait").WantExit(3)
			j.Bucket.WantFiles(rig.Prefix, stored)

			j.Run("rescan", "--accept-source").WantExit(0)
			j.AwaitMirrored()
			j.Deliver(rig.Files{at + "watched": "3"})
		})
	}
}

func TestDaemonPausesWhileItsSourceIsMovedAway(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"a": "1", "d/b": "2"}).Start()
	aside := rig.NewTree(t, nil)
	j.Must(os.Rename(j.Source.Root, aside.Path("real")))
	j.AwaitBlocked("is not there")
	j.Source.Write(rig.Files{"a": "impostor"})
	j.Run("status", "--wait").WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a": "1", "d/b": "2"})

	j.Must(os.Rename(j.Source.Root, aside.Path("impostor")))
	j.Must(os.Rename(aside.Path("real"), j.Source.Root))
	j.AwaitIdle()
	j.Deliver(rig.Files{"d/c": "3"})
	j.WantNoDeletes()
}

func TestDaemonWatchesANewMount(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"mnt/": ""}).Start()
	rig.Bind(t, rig.NewTree(t, rig.Files{"d/f": "1"}).Root, j.Source.Path("mnt"))
	j.AwaitSource()
	j.AwaitIdle()
	j.Deliver(rig.Files{"mnt/d/g": "2"})
}

func TestDaemonSaysThatAFUSESourceNeedsRescans(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "rescanInterval=300ms")
	backing := rig.NewTree(t, rig.Files{"f": "1"})
	root, err := fs.NewLoopbackRoot(backing.Root)
	j.Must(err)
	server, err := fs.Mount(j.Source.Root, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true}})
	j.Must(err)
	defer func() {
		j.Daemon.Kill()
		j.Must(server.Unmount())
	}()

	j.Launch()
	j.Daemon.AwaitOutput("without events")
	backing.Write(rig.Files{"d/behind its back": "2"})
	j.AwaitMirrored()
}

func TestDaemonRefusesASourceThatNeverWas(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	result := j.Agent.Run("sync", j.Source.Path("mistyped"), j.Bucket.URL(rig.Prefix)).WantExit(1)
	if !strings.Contains(result.Stderr, "mistyped is not there") {
		t.Errorf("the cause is not named: %s", result.Stderr)
	}
	j.WantRequests(0, s3op.PutObject)
}
