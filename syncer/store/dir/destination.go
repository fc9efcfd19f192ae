package dir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

type Options struct {
	Root string // absolute
	// Salt tells this job's temporary files from another's.
	Salt string
	// Folder describes a directory of the source, or returns nil if it says nothing
	// of its own. It is asked about each that must be made to hold a file.
	Folder func(ctx context.Context, dir entry.Path) (*store.Meta, error)
	// Link pauses the job while the disk is full or away, as it does for a server.
	Link *pace.Link
	// Span is what List lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
}

// Destination writes a tree. Its keys are the files' own paths, and an ETag is a stat.
type Destination struct {
	opts    Options
	tree    *localfs.Tree
	writer  *localfs.Writer
	folders folders
}

func NewDestination(opts Options) *Destination {
	// The pattern is valid.
	temporary, _ := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: localfs.TempPrefix + "*"}}})
	tree := localfs.New(localfs.Options{Root: opts.Root, Filter: temporary, Links: localfs.KeepLinks, Span: opts.Span, Naming: opts.Naming})
	d := &Destination{opts: opts, tree: tree, writer: localfs.NewWriter(tree.Root, opts.Salt)}
	opts.Link.SetProbe(d.Check)
	return d
}

func (d *Destination) String() string { return d.tree.Root }

// Check makes nothing: the directory appears with the first thing that goes into it.
func (d *Destination) Check(context.Context) error {
	for dir := d.tree.Root; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir):
			continue
		case err == nil && info.IsDir():
			return nil
		case err == nil:
			err = fmt.Errorf("%s is not a directory", dir)
		}
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("the destination: %w", err), Cure: "check its path and its mount"}
	}
}

func (d *Destination) Limits() store.Limits {
	return store.Limits{
		Checksum: entry.CRC64NVME, MinPartSize: 1 << 20, MaxPartSize: 5 << 30, MaxParts: 1 << 20,
		MaxObjectSize: store.MaxObjectBytes, Conditional: true, Local: true,
	}
}

// Key undoes what a bucket's key did to a path.
func (d *Destination) Key(e *entry.Entry, meta *store.Meta) (entry.Key, error) {
	path := e.Path
	if meta != nil {
		if mode := meta.Attrs().Mode & entry.ModeType; mode == entry.ModeLink || mode == 0 && e.ETag != "" {
			path = entry.Path(strings.TrimSuffix(string(path), store.LinkSuffix))
		} else if mode == entry.ModeDir && !path.IsDir() {
			path += "/"
		}
		if raw, ok := meta.RawPath(); ok && raw.IsDir() == path.IsDir() {
			path = respell(path, raw)
		}
	}
	flaw := localfs.Unfit(path)
	if flaw == "" && path.IsDir() && e.Size > 0 {
		flaw = "it names a directory but holds data"
	}
	if flaw != "" {
		return "", entry.Refusal("a directory cannot hold this key: "+flaw, "exclude it, or copy it to another key first")
	}
	return entry.Key(path), nil
}

func objectOf(e *entry.Entry) entry.Object {
	object := entry.Object{Key: entry.Key(e.Path), Size: e.Size, ETag: "directory"}
	if !e.Path.IsDir() {
		// No inode: some network and FUSE file systems number their files anew at each mount.
		object.ETag = fmt.Sprintf("stat-%x-%x.%x-%x.%x", e.Size, e.ModTime.Sec, e.ModTime.Nsec, e.ChangeTime.Sec, e.ChangeTime.Nsec)
		object.Modified = e.ModTime.Std()
	}
	return object
}

func (d *Destination) List(ctx context.Context, visit func([]entry.Object) error) error {
	return d.tree.Scan(ctx, entry.Scope{Dir: entry.Root}, lister(visit))
}

// lister leaves out what cannot be read; a look at such a key says why.
type lister func([]entry.Object) error

func (lister) Enter(entry.Path, entry.Volume) error { return nil }
func (lister) Complete(entry.Path, bool) error      { return nil }

func (visit lister) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, 0, len(batch.Items))
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			objects = append(objects, objectOf(&item.Entry))
		}
	}
	return visit(objects)
}

func (d *Destination) open(ctx context.Context, key entry.Key) (*store.Content, error) {
	content, err := Source{d.tree}.Open(ctx, entry.Path(key), entry.UnknownSize)
	if errors.Is(err, entry.ErrAbsent) {
		return nil, store.ErrNotFound
	} else if errors.Is(err, entry.ErrExcluded) {
		return nil, entry.Refusal("a socket, pipe or device has its name at the destination", "remove that, or exclude the path")
	}
	return content, err
}

func (d *Destination) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	content, err := d.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return &store.Head{
		Object: objectOf(&content.Entry), Meta: store.MetaOf(content, 0),
		Open: func(ctx context.Context) (*store.Content, error) { return d.open(ctx, key) },
	}, nil
}

func (d *Destination) Read(ctx context.Context, key entry.Key, etag string, p []byte, offset int64) error {
	content, err := d.open(ctx, key)
	if err != nil {
		return err
	}
	defer content.Close()
	err = content.ReadAt(ctx, p, offset)
	if now, statErr := content.Current(); statErr != nil || objectOf(&now).ETag != etag {
		return store.ErrPrecondition
	}
	return err
}

// Origin, CanCopy, Copy and CopyPart are for servers. Here a copy would read and write the bytes all the same.

func (d *Destination) Origin(entry.Key, string, int64) *store.Origin { return &store.Origin{} }
func (d *Destination) CanCopy(*store.Origin) bool                    { return false }

func (d *Destination) Copy(context.Context, store.Target, *store.Origin) (string, error) {
	return "", errors.ErrUnsupported
}

func (d *Destination) CopyPart(context.Context, *entry.Upload, int, int64, *store.Origin) (string, error) {
	return "", errors.ErrUnsupported
}

// Delete also takes away the directories that this leaves empty and that the source does not have.
func (d *Destination) Delete(ctx context.Context, key entry.Key) error {
	path := entry.Path(key)
	for path != entry.Root {
		if err := d.do(ctx, 0, func() error { return d.writer.Remove(path) }); err != nil {
			return err
		}
		path = path.Parent()
		if meta, err := d.opts.Folder(ctx, path); err != nil || meta != nil {
			break
		}
	}
	return nil
}

func (d *Destination) Flush() error { return classify(d.writer.Flush()) }

func (d *Destination) Finish(context.Context) error {
	d.folders.forget()
	return classify(d.writer.Relock())
}

func (d *Destination) do(ctx context.Context, size int64, write func() error) error {
	return d.opts.Link.Do(ctx, size, func() error { return classify(write()) })
}

func classify(err error) error {
	if _, classed := errors.AsType[*entry.Failure](err); classed || err == nil || errors.Is(err, store.ErrPrecondition) {
		return err
	}
	failure := &entry.Failure{Err: fmt.Errorf("write: %w", err), Cure: "check the destination's permissions and its disk"}
	switch {
	case errors.Is(err, localfs.ErrExists):
		failure.Err = fmt.Errorf("%w: %w", store.ErrPrecondition, err)
	case errors.Is(err, localfs.ErrBlocked):
		// Passing, because a file that became a directory is being removed meanwhile.
		failure.Class, failure.Cure = entry.Passing, "remove what is in the way at the destination, or exclude one of the two"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		failure.Class, failure.Cure = entry.ThisEndpoint, "free some space at the destination"
	case errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTCONN), errors.Is(err, syscall.ESTALE):
		failure.Class, failure.Cure = entry.ThisEndpoint, "check the destination's mount"
	}
	return failure
}
