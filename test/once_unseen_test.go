package test

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// onceTickFile is on a server whose clock runs ahead and never gets to its next tick.
type onceTickFile struct {
	fs.MemRegularFile
	tick func() time.Time
}

func (f *onceTickFile) Getattr(ctx context.Context, handle fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	defer out.SetTimes(nil, new(f.tick()), new(f.tick()))
	return f.MemRegularFile.Getattr(ctx, handle, out)
}

func (*onceTickFile) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, 0, 0 // so that the kernel keeps none of its bytes
}

func TestOnceSeesASecondWriteWithinOneTick(t *testing.T) {
	t.Parallel()
	j, root := newOnceJob(t, nil), &fs.Inode{}
	file := &onceTickFile{tick: sync.OnceValue(func() time.Time { return time.Now().Add(55 * time.Second).Truncate(time.Second) })}
	server, err := fs.Mount(j.source.Root, root, &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true},
		OnAdd: func(ctx context.Context) {
			root.AddChild("f", root.NewPersistentInode(ctx, file, fs.StableAttr{}), false)
		},
	})
	j.must(err)
	defer func() { j.must(server.Unmount()) }()
	for _, version := range []string{"one", "two"} {
		_, _ = file.Write(t.Context(), nil, []byte(version), 0) // to memory
		j.want(rig.Counts{OK: 1})
		j.bucket.WantFiles(oncePrefix, rig.Files{"f": version})
	}
	j.want(rig.Counts{Skip: 1})
}

func TestOnceLeavesArchivedObjectsAloneAndStillUpdatesThem(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": rig.Random(1, 300*rig.KiB)})
	j.want(rig.Counts{OK: 1})
	j.proxy.On(s3op.ListObjects, s3op.HeadObject).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("X-Amz-Storage-Class", "GLACIER")
		r.Body = bytes.ReplaceAll(r.Body, []byte("STANDARD"), []byte("GLACIER"))
	}))
	j.proxy.On(s3op.GetObject, s3op.CopyObject).Optional().Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
	j.loseState()
	for range 2 {
		j.want(rig.Counts{Skip: 1}, "-D", "auditInterval=1ms")
		j.wantRequests(0, onceWrites...)
	}
	j.date("f", onceLongAgo)
	j.want(rig.Counts{OK: 1})
	onceEqual(t, "the mtime", j.metadata("f")["mtime"], "981173106.000000000")
}
