package safety

import (
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
)

// busyFileFS changes a file as soon as a reader has begun to read it, for its first two readers.
type busyFileFS struct {
	fuse.RawFileSystem
	change func(round int)

	mu         sync.Mutex
	lastHandle uint64
	rounds     int
}

const busyRounds = 2

func (b *busyFileFS) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	status := b.RawFileSystem.Open(cancel, in, out)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastHandle = out.Fh
	return status
}

func (b *busyFileFS) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if in.Fh == b.lastHandle && b.rounds < busyRounds {
		b.lastHandle = 0
		b.rounds++
		b.change(b.rounds)
	}
	return b.RawFileSystem.Read(cancel, in, buffer)
}

// The first change makes the agent treat the file as one that grows. The second comes while it follows the growth.
func TestMountedSourceSendsAnAttributeThatChangesWhileAGrowingFileIsRead(t *testing.T) {
	t.Parallel()
	const attribute = "user.round"
	j := rig.NewJob(t, nil)
	backing := rig.NewTree(t, rig.Files{"log": "the first line\n"})
	log := backing.Path("log")
	change := func(round int) {
		if err := rig.Append(log, "one more line\n"); err != nil {
			t.Error(err)
		}
		if err := syscall.Setxattr(log, attribute, fmt.Append(nil, round), 0); err != nil {
			t.Error(err)
		}
	}
	mountLoopback(t, backing, j.Source.Root, func(loopback fuse.RawFileSystem) fuse.RawFileSystem {
		return &busyFileFS{RawFileSystem: loopback, change: change}
	})
	j.Sync() // It may leave the file pending.
	j.Sync().WantExit(0)

	restored := rig.NewTree(t, nil)
	j.Agent.Sync(j.Ends[1], restored.Root).WantExit(0)
	restored.WantFiles(backing.Files())
	value := make([]byte, 8)
	size, err := syscall.Getxattr(restored.Path("log"), attribute, value)
	rig.Must(t, err)
	if got := string(value[:size]); got != fmt.Sprint(busyRounds) {
		t.Errorf("the stored attribute is that of round %s, want %d", got, busyRounds)
	}
}
