// Package dir puts a directory tree behind the store's interfaces.
//
// As a source it only passes localfs on. As a destination it does what a server
// would: it checks checksums and conditions, shows a file only once it is whole
// (put.go, parts.go), and pauses the job while its disk is full or away.
// It infers what a bucket leaves unsaid about folders (folders.go, inherit.go).
package dir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/singleflight"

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
	// HasFolder reports whether the source has anything in a directory. It is nil
	// unless the source lists no directories but those with markers.
	HasFolder func(ctx context.Context, dir entry.Path) (bool, error)
	// Pace pauses the job while the disk is full or away, as it does for a server.
	Pace *pace.Endpoint
	// Span is what List lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
	// Patience is how long a read waits for a remote mount.
	Patience time.Duration
}

// Destination writes a tree. Its keys are the files' own paths, and an ETag is a stat (etags.go).
type Destination struct {
	opts    Options
	tree    *localfs.Tree
	writer  *localfs.Writer
	folders folderCache
	etags   etags
	room    room
	volumes Volumes
	// makingFolders lets one writer make a folder, and the others wait for it.
	makingFolders singleflight.Group
}

// Volumes knows whether the file systems that have been written to are still there.
type Volumes interface {
	// Check fails if one on the way to abs is not.
	Check(abs string) error
	// Review checks them all, and takes note of new ones.
	Review() error
}

// unguarded is the Volumes of a command that only reads.
type unguarded struct{}

func (unguarded) Check(string) error { return nil }
func (unguarded) Review() error      { return nil }

func NewDestination(opts Options) *Destination {
	tree := localfs.New(localfs.Options{
		Root: opts.Root, Filter: &filter.Filter{}, Links: localfs.KeepLinks, Span: opts.Span, Naming: opts.Naming, Revalidate: true,
		Patience: opts.Patience,
	})
	d := &Destination{opts: opts, tree: tree, volumes: unguarded{}}
	d.writer = localfs.NewWriter(tree.Root, opts.Salt, func(abs string) error { return d.volumes.Check(abs) })
	d.writer.ObserveNames(&d.etags)
	opts.Pace.SetProbe(d.Check)
	return d
}

// Guard makes the destination keep to those volumes. It is called before any other use.
func (d *Destination) Guard(volumes Volumes) { d.volumes = volumes }

func (d *Destination) Tree() *localfs.Tree { return d.tree }

func (d *Destination) String() string { return d.tree.Root }

// Check makes nothing: the directory appears with the first thing that goes into it.
func (d *Destination) Check(context.Context) error {
	if err := canBeDirectory(d.tree.Root); err != nil {
		return &entry.Failure{
			Class: entry.ThisEndpoint,
			Err:   fmt.Errorf("the destination: %w", err),
			Cure:  "check its path and its mount",
		}
	}
	return d.volumes.Review()
}

// canBeDirectory succeeds if abs is a directory, or if it is missing and the nearest thing above it is one.
func canBeDirectory(abs string) error {
	info, err := os.Stat(abs)
	parent := filepath.Dir(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist) && parent != abs:
		return canBeDirectory(parent)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", abs)
	}
	return nil
}

func (d *Destination) Traits() store.Traits {
	return store.Traits{Hierarchical: true, CheapToReread: true, Conditional: true}
}

func (d *Destination) Folders() store.Folders { return d }

func (*Destination) KeepsVersions(context.Context) (bool, error) { return false, nil }

func (d *Destination) Limits() store.Limits {
	return store.Limits{
		Checksum: entry.CRC64NVME, MinPartSize: 1 << 20, MaxPartSize: 5 << 30, MaxParts: 1 << 20,
		MaxObjectSize: store.MaxObjectBytes,
	}
}

// Origin, CanCopy, Copy and CopyPart are for servers. Here a copy would read and write the bytes all the same.

func (d *Destination) Origin(entry.Ref, int64) *store.Origin { return &store.Origin{} }
func (d *Destination) CanCopy(*store.Origin) bool            { return false }

func (d *Destination) Copy(context.Context, store.Target, *store.Origin) (store.Written, error) {
	return store.Written{}, errors.ErrUnsupported
}

func (d *Destination) CopyPart(context.Context, *entry.Upload, int, int64, *store.Origin) (string, error) {
	return "", errors.ErrUnsupported
}

// do runs a write under the job's limits and retries.
func (d *Destination) do(ctx context.Context, size int64, write func() error) error {
	if err := context.Cause(ctx); err != nil {
		return err // no system call would notice
	}
	return d.opts.Pace.Do(ctx, size, func() error { return classify(write()) })
}
