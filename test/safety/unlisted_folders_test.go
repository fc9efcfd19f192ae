package safety

import (
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
)

// A folder that cannot be listed may hold any file that seems to have left the source.

func newJobWithAFolderToLock(t *testing.T) (j *rig.Job, stored rig.Files) {
	t.Helper()
	stored = rig.Files{"a/stays": "0", "a/moved": "1", "removed": "2", "vault/old": "3"}
	j = rig.NewJob(t, stored, mirror)
	j.Agent.Unprivileged()
	return j, stored
}

func TestDeletionsWaitWhileAFolderCannotBeListed(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]fs.FileMode{"no access": 0, "no right to list": 0o111, "no right to look inside": 0o444} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, stored := newJobWithAFolderToLock(t)
			j.WantSync(rig.Counts{OK: 4})
			j.Source.Rename("a/moved", "vault/moved")
			j.Source.Remove("removed")
			j.Source.Chmod("vault", mode)

			result := j.Sync().WantExit(3)
			j.Bucket.WantFiles(rig.Prefix, stored)
			wantDeletions(t, result, 0, 2)
			result.WantStdout("vault")

			j.Agent.Run("confirm-deletes")
			wantDeletions(t, j.Sync().WantExit(3), 0, 2)
			j.Bucket.WantFiles(rig.Prefix, stored)

			j.Source.Chmod("vault", 0o755)
			wantDeletions(t, j.Sync().WantExit(0), 2, 0)
			j.WantMirrored()
		})
	}
}

func TestDeletionsGoOnceTheUnlistedFolderIsExcluded(t *testing.T) {
	t.Parallel()
	j, stored := newJobWithAFolderToLock(t)
	j.WantSync(rig.Counts{OK: 4})
	j.Source.Remove("removed")
	j.Source.Chmod("vault", 0)
	wantDeletions(t, j.Sync().WantExit(3), 0, 1)

	wantDeletions(t, j.Sync("--exclude=vault/").WantExit(0), 1, 0)
	j.Bucket.WantFiles(rig.Prefix, stored.Without("removed"))
}

func TestDeletionsWaitWhileAMountInTheSourceIsAway(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "0", "moved": "1"}, mirror)
	disk := rig.NewTree(t, rig.Files{"old": "2"})
	unmount := rig.Bind(t, disk.Root, j.Source.Path("shelf"))
	j.WantSync(rig.Counts{OK: 3})
	stored := j.Source.Files()
	disk.Write(rig.Files{"moved": "1"})
	j.Source.Remove("moved")
	unmount()

	result := j.Sync().WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, stored)
	wantDeletions(t, result, 0, 1)
	if !strings.Contains(result.Stdout+result.Stderr, "shelf") {
		t.Error("the run does not name the mount")
	}
	j.Agent.Run("confirm-deletes")
	wantDeletions(t, j.Sync().WantExit(3), 0, 1)

	rig.Bind(t, disk.Root, j.Source.Path("shelf"))
	wantDeletions(t, j.Sync().WantExit(0), 1, 0)
	j.WantMirrored()
}

func TestDaemonDeletesNothingWhileAFolderCannotBeListed(t *testing.T) {
	t.Parallel()
	j, stored := newJobWithAFolderToLock(t)
	startDaemon(j)
	j.Source.Chmod("vault", 0)
	catchUp(j).WantExit(3)
	j.Source.Rename("a/moved", "vault/moved")
	j.Source.Remove("removed")
	catchUp(j).WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, stored)

	j.Agent.Run("confirm-deletes")
	catchUp(j).WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, stored)

	j.Source.Chmod("vault", 0o755)
	awaitCaughtUp(j)
	j.WantMirrored()
}

// slowFolderFS keeps whoever opens the folder named "slow" waiting, until release is closed.
type slowFolderFS struct {
	fuse.RawFileSystem
	release chan struct{}
	node    atomic.Uint64
	reached atomic.Bool
}

func (s *slowFolderFS) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	status := s.RawFileSystem.Lookup(cancel, in, name, out)
	if name == "slow" && status.Ok() {
		s.node.Store(out.NodeId)
	}
	return status
}

func (s *slowFolderFS) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if in.NodeId == s.node.Load() {
		s.reached.Store(true)
		<-s.release
	}
	return s.RawFileSystem.OpenDir(cancel, in, out)
}

func TestMountedSourceLosesNoObjectWhileAMovedInFolderIsScanned(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil, mirror)
	backing := rig.NewTree(t, rig.Files{"source/stays": "0", "source/moved": "1", "incoming/slow/": ""})
	disk := rig.NewTree(t, nil)
	slow := &slowFolderFS{release: make(chan struct{})}
	release := sync.OnceFunc(func() { close(slow.release) })
	defer release()
	mountLoopback(t, backing, disk.Root, func(loopback fuse.RawFileSystem) fuse.RawFileSystem {
		slow.RawFileSystem = loopback
		return slow
	})
	j.Ends[0] = disk.Path("source")
	startDaemon(j)

	disk.Rename("incoming", "source/incoming")
	j.Daemon.Eventually("the scan has reached the slow folder", slow.reached.Load)
	disk.Rename("source/moved", "source/incoming/slow/moved")
	// Nothing shows that the daemon has decided against a deletion, so it is given much other work to finish.
	for round := range 20 {
		name := fmt.Sprint("later", round)
		backing.Write(rig.Files{name: "uploads go on"})
		disk.Rename(name, "source/"+name)
		j.AwaitObjects(rig.Files{name: "uploads go on"})
		if _, found := j.Bucket.Lookup("p/moved"); !found {
			t.Fatal("the object was deleted while the scan was under way")
		}
	}

	release()
	catchUp(j).WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, rig.TreeAt(t, backing.Path("source")).Files())
}
