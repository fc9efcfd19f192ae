package safety

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// volatileFS knows what each file held when it was last synced, which is all that a power cut must leave.
type volatileFS struct {
	fuse.RawFileSystem
	backing *rig.Tree

	mu     sync.Mutex
	synced map[string][]byte // by path in the backing tree
}

func (v *volatileFS) eachFile(visit func(path string, inode uint64)) {
	_ = filepath.Walk(v.backing.Root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			visit(path, info.Sys().(*syscall.Stat_t).Ino)
		}
		return nil
	})
}

func (v *volatileFS) Fsync(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	var file fuse.AttrOut
	status := v.GetAttr(cancel, &fuse.GetAttrIn{InHeader: in.InHeader}, &file)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.eachFile(func(path string, inode uint64) {
		if inode == file.Ino {
			v.synced[path], _ = os.ReadFile(path)
		}
	})
	return status
}

func (v *volatileFS) hasSynced(name string) (synced bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.eachFile(func(path string, _ uint64) {
		if filepath.Base(path) == name {
			content, err := os.ReadFile(path)
			synced = err == nil && bytes.Equal(content, v.synced[path])
		}
	})
	return synced
}

// afterPowerCut returns a copy of the files with only what was synced.
func (v *volatileFS) afterPowerCut(t *testing.T) *rig.Tree {
	v.mu.Lock()
	defer v.mu.Unlock()
	files := rig.Files{}
	v.eachFile(func(path string, _ uint64) { files[path[len(v.backing.Root)+1:]] = string(v.synced[path]) })
	return rig.NewTree(t, files)
}

func TestMountedStateKeepsAFirstRunsRecordsThroughAPowerCut(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 30, 10))
	j.Source.Write(rig.Files{"last": "1"})
	j.DenyReads()
	disk := &volatileFS{backing: rig.NewTree(t, nil), synced: map[string][]byte{}}
	j.Agent.State = rig.Dir(t)
	mountLoopback(t, disk.backing, j.Agent.State, func(loopback fuse.RawFileSystem) fuse.RawFileSystem {
		disk.RawFileSystem = loopback
		return disk
	})
	hold := j.Proxy.On(s3op.PutObject).Key(rig.Key("last")).Times(1).Hold()
	run := j.StartSync()
	hold.Await(1)
	run.Eventually("the other files are recorded", func() bool { return j.Status().Files == 30 })
	run.Eventually("the records are on the disk", func() bool { return disk.hasSynced("state.db-wal") && disk.hasSynced("state.db") })
	run.Kill()
	hold.Drop()

	j.Agent.State = disk.afterPowerCut(t).Root
	j.WantSync(rig.Counts{OK: 1, Skip: 30})
}
