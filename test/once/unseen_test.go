package once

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

// frozenClockFile is on a server whose clock runs ahead and never gets to its next tick.
type frozenClockFile struct {
	fs.MemRegularFile
	tick func() time.Time
}

func (f *frozenClockFile) Getattr(ctx context.Context, handle fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	errno := f.MemRegularFile.Getattr(ctx, handle, out)
	out.SetTimes(nil, new(f.tick()), new(f.tick()))
	return errno
}

func (*frozenClockFile) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, 0, 0 // so that the kernel keeps none of its bytes
}

func TestOnceSeesASecondWriteWithinOneTick(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	root := &fs.Inode{}
	file := &frozenClockFile{tick: sync.OnceValue(func() time.Time {
		return time.Now().Add(55 * time.Second).Truncate(time.Second)
	})}
	server, err := fs.Mount(j.Source.Root, root, &fs.Options{
		MountOptions: fuse.MountOptions{DirectMount: true},
		OnAdd: func(ctx context.Context) {
			root.AddChild("f", root.NewPersistentInode(ctx, file, fs.StableAttr{}), false)
		},
	})
	j.Must(err)
	defer func() { j.Must(server.Unmount()) }()
	for _, version := range []string{"one", "two"} {
		_, _ = file.Write(t.Context(), nil, []byte(version), 0) // to memory
		j.WantSync(rig.Counts{OK: 1})
		j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": version})
	}
	j.WantSync(rig.Counts{Skip: 1})
}

func TestOnceLeavesArchivedObjectsAloneAndStillUpdatesThem(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": rig.Random(1, 300*rig.KiB)})
	j.WantSync(rig.Counts{OK: 1})
	j.Proxy.On(s3op.ListObjects, s3op.HeadObject).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("X-Amz-Storage-Class", "GLACIER")
		r.Body = bytes.ReplaceAll(r.Body, []byte("STANDARD"), []byte("GLACIER"))
	}))
	j.Proxy.On(s3op.GetObject, s3op.CopyObject).Optional().Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
	j.LoseState()
	for range 2 {
		j.WantSync(rig.Counts{Skip: 1}, "-D", "auditInterval=1ms")
		j.WantRequests(0, s3op.Writes...)
	}
	j.Source.SetModTime("f", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 1})
	rig.WantEqual(t, "the mtime", j.Metadata("f")["mtime"], "981173106.000000000")
}
