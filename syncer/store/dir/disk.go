package dir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

type DiskOptions struct {
	Root string // absolute
	// Salt tells this job's temporary files from another's.
	Salt string
	Pace *pace.Endpoint
	// Span is what List lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
	// Patience is how long a read waits for a remote mount.
	Patience time.Duration
}

// Disk is the FileSystem of a directory of this machine. An ETag is a stat (disk_etags.go).
type Disk struct {
	pace    *pace.Endpoint
	tree    *localfs.Tree
	writer  *localfs.Writer
	etags   etags
	room    room
	volumes Volumes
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

func NewDisk(opts DiskOptions) *Disk {
	tree := localfs.New(localfs.Options{
		Root: opts.Root, Filter: &filter.Filter{}, Links: localfs.KeepLinks, Span: opts.Span, Naming: opts.Naming, Revalidate: true,
		Patience: opts.Patience,
	})
	d := &Disk{pace: opts.Pace, tree: tree, volumes: unguarded{}}
	d.writer = localfs.NewWriter(tree.Root, opts.Salt, func(abs string) error { return d.volumes.Check(abs) })
	d.writer.ObserveNames(&d.etags)
	opts.Pace.SetProbe(d.Check)
	return d
}

// Guard makes the disk keep to those volumes. It is called before any other use.
func (d *Disk) Guard(volumes Volumes) { d.volumes = volumes }

func (d *Disk) Tree() *localfs.Tree { return d.tree }

func (d *Disk) String() string { return d.tree.Root }

func (d *Disk) Check(context.Context) error {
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

func (d *Disk) Traits() store.Traits {
	return store.Traits{Hierarchical: true, CheapToReread: true, Conditional: true}
}

func (d *Disk) Limits() store.Limits {
	return store.Limits{
		Checksum: entry.CRC64NVME, MinPartSize: 1 << 20, MaxPartSize: 5 << 30, MaxParts: 1 << 20,
		MaxObjectSize: store.MaxObjectBytes, StreamsParts: true,
	}
}

func (d *Disk) SyncAtFlush(dir entry.Path) { d.writer.SyncAtFlush(dir) }

func (d *Disk) Flush(ctx context.Context) error {
	if err := retryUngated(ctx, d.writer.Flush); err != nil {
		return err
	}
	return d.etags.save()
}
