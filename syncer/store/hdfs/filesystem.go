package hdfs

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/watcher/filter"
)

var traits = store.Traits{Hierarchical: true, CheapToReread: true, Conditional: true, OwnersByName: true, TimeGrain: time.Millisecond}

// FileSystem is a folder of HDFS beneath a dir.Destination.
type FileSystem struct {
	client *client
	// salt tells this job's temporary files from another's.
	salt     string
	unlocked unlockedFolders
}

func NewFileSystem(opts Options, salt string) *FileSystem {
	return &FileSystem{client: newClient(opts), salt: salt}
}

func (f *FileSystem) Close()             { f.client.close() }
func (f *FileSystem) String() string     { return f.client.Location.String() }
func (*FileSystem) Traits() store.Traits { return traits }

// Limits make a part at least a block, since each part ends up as blocks of its own.
func (f *FileSystem) Limits() store.Limits {
	blockSize := f.client.Location.Cluster.BlockSize
	return store.Limits{
		Checksum: entry.CRC64NVME, StreamsParts: true,
		MinPartSize: blockSize, MaxPartSize: max(blockSize, 5<<30), MaxParts: 100_000,
		MaxObjectSize: store.MaxObjectBytes,
	}
}

func (f *FileSystem) Check(ctx context.Context) error {
	return f.client.check(ctx, func(s *session) error {
		_, err := s.nearestFolder(f.client.Location.Path)
		return err
	})
}

// nearestFolder is the name if a folder has it, or else the nearest folder above it. It fails if a file is in the way.
func (s *session) nearestFolder(name string) (string, error) {
	st, err := s.stat(name)
	switch {
	case errors.Is(err, entry.ErrAbsent) && name != "/":
		return s.nearestFolder(path.Dir(name))
	case err == nil && !isFolder(st):
		return "", entry.Refusal(name+" is not a directory", "check the path")
	}
	return name, err
}

// IsEmpty reports whether the root is known to be missing, or to have nothing in it.
func (f *FileSystem) IsEmpty(ctx context.Context) (empty bool) {
	_ = f.client.check(ctx, func(s *session) error { // Check will say what is wrong
		children, _, err := s.list(f.client.Location.Path, nil, statusOnly)
		empty = errors.Is(err, entry.ErrAbsent) || err == nil && len(children) == 0
		return err
	})
	return empty
}

func (*FileSystem) FindFolding(_ context.Context, known entry.Folding) (entry.Folding, error) {
	if known.Case == entry.Unknown {
		known.Case = entry.No
	}
	if known.Unicode == entry.Unknown {
		known.Unicode = entry.No
	}
	return known, nil
}

// The NameNode has a change in its journal before it answers, and a file is closed only once DataNodes have its blocks.

func (*FileSystem) SyncAtFlush(entry.Path)      {}
func (*FileSystem) Flush(context.Context) error { return nil }

func (f *FileSystem) List(ctx context.Context, visitor entry.Visitor) error {
	inSpan := tree{client: f.client, filter: &filter.Filter{}, span: f.client.Span}
	return inSpan.scan(ctx, entry.Scope{Dir: entry.Root}, entry.Volume{}, visitor)
}

func (f *FileSystem) Scan(ctx context.Context, top entry.Path, visitor entry.Visitor) error {
	whole := tree{client: f.client, filter: &filter.Filter{}}
	return whole.scan(ctx, entry.Scope{Dir: top}, entry.Volume{}, visitor)
}

// ETag ends in a sum of the mode and the owners, where that of a disk has the ctime.
func (*FileSystem) ETag(e *entry.Entry) string {
	if e.Path.IsDir() {
		return dir.FolderETag
	}
	access := xxh3.HashStringSeed(string(e.Owners), uint64(e.Mode))
	return fmt.Sprintf("hdfs-%x-%x-%x-%x", e.Inode, e.Size, e.ModTime.Std().UnixMilli(), uint32(access))
}

// nameOf refuses a path that HDFS cannot have.
func (f *FileSystem) nameOf(p entry.Path) (string, error) {
	if flaw := Unfit(p); flaw != "" {
		return "", entry.Refusal("HDFS does not allow this name: "+flaw, "rename or exclude it")
	}
	return f.client.Location.nameOf(p), nil
}

// lookUp fails with entry.ErrAbsent unless something of the path's kind is there.
func (f *FileSystem) lookUp(s *session, p entry.Path) (*status, error) {
	if Unfit(p) != "" {
		return nil, entry.ErrAbsent
	}
	return s.statAs(f.client.Location.nameOf(p), p)
}

func (f *FileSystem) Head(ctx context.Context, key entry.Key) (head *store.Head, err error) {
	err = f.client.Pace.Do(ctx, 0, func() (err error) {
		head, err = f.Look(ctx, key)
		return err
	})
	return head, err
}

func (f *FileSystem) Look(ctx context.Context, key entry.Key) (head *store.Head, err error) {
	p := entry.Path(key)
	err = f.client.try(ctx, func(s *session) error {
		st, err := f.lookUp(s, p)
		if err != nil {
			return err
		}
		content := &store.Content{Entry: entryOf(p, st), Home: store.Home("", f.String(), p)}
		content.Xattrs = "" // an ACL there comes from a folder's default, and is not the job's to compare
		head = dir.HeadOf(content, f.ETag(&content.Entry))
		return nil
	})
	if errors.Is(err, entry.ErrAbsent) {
		return nil, store.ErrNotFound
	}
	return head, err
}

func (f *FileSystem) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	st, err := f.client.find(ctx, entry.Path(object.Key))
	if errors.Is(err, entry.ErrAbsent) {
		return store.ErrNotFound
	}
	if err != nil {
		return err
	}
	opened := f.client.open(ctx, entry.Path(object.Key), st)
	if f.ETag(&opened.version) != object.ETag {
		return store.ErrPrecondition
	}
	if err := unsupported(st); err != nil {
		return err
	}
	opened.from = offset
	opened.size = int64(len(p))
	if err := opened.ReadAt(ctx, p, offset); err != nil {
		return asPrecondition(err)
	}
	// Checked after the read, to catch a write during it too.
	now, err := opened.Current()
	if err == nil && f.ETag(&now) != object.ETag {
		return store.ErrPrecondition
	}
	return asPrecondition(err)
}

func asPrecondition(err error) error {
	if errors.Is(err, entry.ErrChanged) {
		return store.ErrPrecondition
	}
	return err
}
