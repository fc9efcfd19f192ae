package hdfs

import (
	"context"
	"errors"
	"sort"
	"sync"

	"sync-agent/state/entry"
)

var errOpenForWriting = entry.WithCure(entry.ErrBeingWritten,
	"run again once it is closed; if its writer has died, close it with hdfs debug recoverLease -path PATH")

// file is one version of a file, as a store.Bytes. The blocks of a file that is closed do not change,
// but for an append, which leaves the bytes before it alone, and a truncation, which makes another version.
type file struct {
	client  *client
	version entry.Entry
	name    string
	// opening is the context in which the file was opened, for Current.
	opening context.Context
	// from and size are the range that may be read.
	from, size int64

	mu      sync.Mutex
	layout  *layout // nil before the first read, and after one has failed
	located bool    // at least once
}

func (c *client) open(ctx context.Context, path entry.Path, st *status) *file {
	return &file{client: c, version: entryOf(path, st), name: c.Location.nameOf(path), opening: ctx, size: sizeOf(st)}
}

// ReadAt fails for a file that is open for writing, even if p is empty: the NameNode does not know how long that is.
func (f *file) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if f.version.Path.IsDir() {
		return nil
	}
	if offset+int64(len(p)) > f.version.Size {
		return entry.ErrChanged
	}
	return f.client.Pace.Do(ctx, int64(len(p)), func() error {
		where, err := f.locate(ctx)
		if err != nil {
			return err
		}
		err = f.readBlocks(ctx, where.blocks, p, offset)
		if err != nil {
			f.forget(where)
		}
		return err
	})
}

func (f *file) readBlocks(ctx context.Context, blocks []block, p []byte, offset int64) error {
	i := sort.Search(len(blocks), func(i int) bool { return blocks[i].offset+blocks[i].size > offset })
	for ; len(p) > 0; i++ {
		if i == len(blocks) || blocks[i].offset > offset {
			return entry.ErrChanged
		}
		b := &blocks[i]
		size := min(int64(len(p)), b.offset+b.size-offset)
		if err := f.client.readBlock(ctx, b, p[:size], offset-b.offset); err != nil {
			return err
		}
		p = p[size:]
		offset += size
	}
	return nil
}

// locate asks the NameNode once for all the readers of the file.
func (f *file) locate(ctx context.Context) (*layout, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.layout != nil {
		return f.layout, nil
	}
	var found *layout
	err := f.client.try(ctx, func(s *session) (err error) {
		found, err = s.locate(f.name, f.from, f.size, f.client.Location.Cluster.security.UseDatanodeHostname)
		if err != nil || !f.located {
			return err
		}
		// Earlier reads had other blocks, so these must be of the same file.
		now, err := f.statIn(s, (*session).statWithBlocks)
		if err == nil && !now.SameVersion(&f.version) {
			return entry.ErrChanged
		}
		return err
	})
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return nil, entry.ErrChanged
	case err != nil:
		return nil, err
	case found.isOpen:
		return nil, errOpenForWriting
	case found.size != f.version.Size:
		return nil, entry.ErrChanged
	}
	f.layout = found
	f.located = true
	return found, nil
}

func (f *file) forget(failed *layout) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.layout == failed {
		f.layout = nil
	}
}

func (f *file) Current() (entry.Entry, error) { return f.look((*session).statWithBlocks) }

// glance spares the NameNode the list of a large file's blocks, which it would else give once for each part.
func (f *file) glance() (entry.Entry, error) { return f.look((*session).stat) }

type statFunc func(s *session, name string) (*status, error)

func (f *file) look(stat statFunc) (now entry.Entry, err error) {
	if f.version.Path.IsDir() {
		return f.version, nil
	}
	err = f.client.do(f.opening, func(s *session) (err error) {
		now, err = f.statIn(s, stat)
		return err
	})
	return now, err
}

// statIn fails with entry.ErrChanged if the name is gone, or is another file's.
func (f *file) statIn(s *session, stat statFunc) (entry.Entry, error) {
	st, err := stat(s, f.name)
	switch {
	case errors.Is(err, entry.ErrAbsent), err == nil && st.GetFileId() != f.version.Inode:
		return entry.Entry{}, entry.ErrChanged
	case err != nil:
		return entry.Entry{}, err
	}
	return entryOf(f.version.Path, st), nil
}

func (*file) Close() error { return nil }
