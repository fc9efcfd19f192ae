package main

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// The view takes all its files for one stream of chunks, in the order of their names, and reads ahead in that.
const (
	chunkSize   = 2 << 20
	chunksAhead = 128
)

// mount serves a bucket until it is unmounted. It lists the bucket at once, or else when the top folder is first opened.
func mount(location, dir string, listAtOnce bool) error {
	v := &view{location: location}
	forever := time.Hour
	options := &fs.Options{
		EntryTimeout: &forever, AttrTimeout: &forever,
		MountOptions: fuse.MountOptions{
			DirectMount: true, DisableSplice: true, DisableXAttrs: true, MaxWrite: 1 << 20, MaxBackground: 128,
		},
	}
	if listAtOnce {
		options.OnAdd = func(ctx context.Context) { _ = v.Opendir(ctx) } // the reader will find no files
	}
	server, err := fs.Mount(dir, v, options)
	if err != nil {
		return err
	}
	server.Wait()
	return nil
}

type view struct {
	fs.Inode
	location string
	listed   sync.Once

	mu     sync.Mutex // for chunks and their fields
	chunks []*chunk
	spare  [][]byte
}

type chunk struct {
	object object
	offset int64
	body   []byte
	ready  chan struct{} // nil until it is fetched
	unread int
}

type viewFile struct {
	fs.Inode
	view       *view
	size       int64
	firstChunk int
}

func (v *view) Opendir(ctx context.Context) syscall.Errno {
	v.listed.Do(func() {
		var all []object
		must(remote.list(v.location, func(page []object) error {
			v.mu.Lock()
			defer v.mu.Unlock()
			all = append(all, page...)
			return nil
		}))
		slices.SortFunc(all, func(a, b object) int { return cmp.Compare(a.name, b.name) })
		for _, o := range all {
			v.add(ctx, o)
		}
	})
	return 0
}

func (v *view) add(ctx context.Context, o object) {
	folders, base := path.Split(o.name)
	parent := &v.Inode
	for name := range strings.FieldsFuncSeq(folders, func(r rune) bool { return r == '/' }) {
		if parent.GetChild(name) == nil {
			parent.AddChild(name, parent.NewPersistentInode(ctx, &fs.Inode{}, fs.StableAttr{Mode: fuse.S_IFDIR}), false)
		}
		parent = parent.GetChild(name)
	}
	file := &viewFile{view: v, size: o.size, firstChunk: len(v.chunks)}
	parent.AddChild(base, parent.NewPersistentInode(ctx, file, fs.StableAttr{}), false)
	for offset := int64(0); offset < o.size; offset += chunkSize {
		v.chunks = append(v.chunks, &chunk{object: o, offset: offset})
	}
}

func (f *viewFile) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	out.Size = uint64(f.size)
	return 0
}

// Open spares the kernel's cache, and so a copy of each byte.
func (f *viewFile) Open(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return nil, fuse.FOPEN_DIRECT_IO, 0
}

func (f *viewFile) Read(_ context.Context, _ fs.FileHandle, into []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	into = into[:max(min(int64(len(into)), f.size-offset), 0)]
	for rest := into; len(rest) > 0; {
		n := f.view.read(rest, f.firstChunk+int(offset/chunkSize), offset%chunkSize)
		rest = rest[n:]
		offset += int64(n)
	}
	return fuse.ReadResultData(into), 0
}

// read forgets a chunk once as many bytes have been read as it has.
func (v *view) read(into []byte, index int, offset int64) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, c := range v.chunks[index:min(index+chunksAhead, len(v.chunks))] {
		if c.ready == nil {
			v.fetch(c)
		}
	}
	c := v.chunks[index]
	ready, body := c.ready, c.body
	v.mu.Unlock()
	<-ready
	n := copy(into, body[offset:])
	v.mu.Lock()
	c.unread -= n
	if c.unread == 0 {
		v.spare = append(v.spare, body)
		c.ready = nil
	}
	return n
}

func (v *view) fetch(c *chunk) {
	c.unread = int(min(chunkSize, c.object.size-c.offset))
	if last := len(v.spare) - 1; last >= 0 && cap(v.spare[last]) >= c.unread {
		c.body = v.spare[last][:c.unread]
		v.spare = v.spare[:last]
	} else {
		c.body = make([]byte, c.unread)
	}
	c.ready = make(chan struct{})
	go func(body []byte, ready chan struct{}) {
		must(remote.readInto(body, c.object, c.offset))
		close(ready)
	}(c.body, c.ready)
}
