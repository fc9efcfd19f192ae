package safety

import (
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
)

// A file's name survives a power cut only once its directory has been synced.

// failingSyncFS fails a number of fsyncs of directories, as an NFS server in trouble does.
type failingSyncFS struct {
	fuse.RawFileSystem

	mu       sync.Mutex
	toFail   int
	failed   int
	repaired bool // whether an fsync has succeeded since the last that failed
}

func (f *failingSyncFS) FsyncDir(<-chan struct{}, *fuse.FsyncIn) fuse.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.repaired = f.toFail == 0
	if f.repaired {
		return fuse.OK
	}
	f.toFail--
	f.failed++
	return fuse.EIO
}

func (f *failingSyncFS) failNext(count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.toFail = count
}

func (f *failingSyncFS) failures() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failed
}

func (f *failingSyncFS) wantRepaired(t *testing.T) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failed == 0 || !f.repaired {
		t.Fatalf("%d fsyncs of directories have failed, and none has succeeded since", f.failed)
	}
}

// newJobWithFailingSyncs has stored one file. It returns the tree behind its destination too.
func newJobWithFailingSyncs(t *testing.T) (j *rig.Job, disk *failingSyncFS, backing *rig.Tree) {
	t.Helper()
	j = newDirectoryJob(t, rig.Files{"first": "1"})
	backing = rig.NewTree(t, nil)
	disk = &failingSyncFS{}
	mountLoopback(t, backing, j.Ends[1], func(loopback fuse.RawFileSystem) fuse.RawFileSystem {
		disk.RawFileSystem = loopback
		return disk
	})
	j.WantSync(rig.Counts{OK: 1})
	return j, disk, backing
}

func TestMountedDestinationWhoseSyncFailsOnceDoesNotEndTheDaemon(t *testing.T) {
	t.Parallel()
	j, disk, backing := newJobWithFailingSyncs(t)
	startDaemon(j)
	disk.failNext(1)
	j.Source.Write(rig.Files{"second": "2"})
	j.Daemon.Eventually("the fsync has failed", func() bool { return disk.failures() == 1 })
	awaitCaughtUp(j)
	disk.wantRepaired(t)

	j.Source.Write(rig.Files{"third": "3"})
	catchUp(j).WantExit(0)
	backing.WantFiles(j.Source.Files())
	j.Daemon.Stop().WantExit(0)
}

func TestMountedDestinationGetsNoOKFromTheDaemonWhileItsSyncsFail(t *testing.T) {
	t.Parallel()
	j, disk, backing := newJobWithFailingSyncs(t)
	startDaemon(j)
	disk.failNext(math.MaxInt)
	j.Source.Write(rig.Files{"second": "2"})
	j.Daemon.Eventually("the fsync has been tried again", func() bool { return disk.failures() >= 2 })
	if strings.Contains(j.Daemon.Stdout(), `"status":"ok"`) {
		t.Fatal("a file is ok though its directory was never synced")
	}

	disk.failNext(0)
	awaitCaughtUp(j)
	disk.wantRepaired(t)
	backing.WantFiles(j.Source.Files())
}

// The second run finds the file in place, but its name is no safer than it was.
func TestMountedDestinationLetsNoRunSucceedWhileItsSyncsFail(t *testing.T) {
	t.Parallel()
	j, disk, backing := newJobWithFailingSyncs(t)
	disk.failNext(math.MaxInt)
	j.Source.Write(rig.Files{"second": "2"})
	for attempt := range 2 {
		result := j.Sync("--set=outageTimeout=1s")
		if ok := fileLines(result, "ok"); result.Exit == 0 || len(ok) > 0 {
			t.Fatalf("run %d exits with %d and calls %v ok, though the directory was never synced", attempt+1, result.Exit, ok)
		}
	}

	disk.failNext(0)
	j.Sync().WantExit(0)
	disk.wantRepaired(t)
	backing.WantFiles(j.Source.Files())
}
