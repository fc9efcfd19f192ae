// Package dir puts a directory tree behind the store's interfaces.
//
// As a source it only passes localfs on. As a destination it does what a server
// would: it checks checksums and conditions, shows a file only once it is whole
// (put.go, parts.go), and pauses the job while its disk is full or away.
// It infers what a bucket leaves unsaid about folders (folders.go, inherit.go).
//
// All of that is written against a FileSystem. The files named disk*.go have the
// one for this machine, and package hdfs has another.
package dir

import (
	"context"
	"errors"

	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

type Options struct {
	// Folder describes a directory of the source, or returns nil if it says nothing
	// of its own. It is asked about each that must be made to hold a file.
	Folder func(ctx context.Context, dir entry.Path) (*store.Meta, error)
	// HasFolder reports whether the source has anything in a directory. It is nil
	// unless the source lists no directories but those with markers.
	HasFolder func(ctx context.Context, dir entry.Path) (bool, error)
	// Pace pauses the job while the file system is full or away, as it does for a server.
	Pace   *pace.Endpoint
	Naming entry.Naming
}

// Destination writes a tree. Its keys are the files' own paths.
type Destination struct {
	opts    Options
	fs      FileSystem
	folders folderCache
	// makingFolders lets one writer make a folder, and the others wait for it.
	makingFolders singleflight.Group
	folderDrafts  folderDrafts
}

func NewDestination(fs FileSystem, opts Options) *Destination {
	return &Destination{opts: opts, fs: fs}
}

func (d *Destination) String() string                  { return d.fs.String() }
func (d *Destination) Check(ctx context.Context) error { return d.fs.Check(ctx) }
func (d *Destination) Traits() store.Traits            { return d.fs.Traits() }
func (d *Destination) Limits() store.Limits            { return d.fs.Limits() }
func (*Destination) BatchDeleter() store.BatchDeleter  { return nil }
func (d *Destination) Folders() store.Folders          { return d }

func (*Destination) KeepsVersions(context.Context) (bool, error) { return false, nil }

// FindFolding needs no sample, since a file system can try with files of its own.
func (d *Destination) FindFolding(ctx context.Context, known entry.Folding, _ entry.Key) (entry.Folding, error) {
	return d.fs.FindFolding(ctx, known)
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

func (d *Destination) do(ctx context.Context, size int64, write func() error) error {
	return paced(ctx, d.opts.Pace, size, write)
}

// paced runs a write under the job's limits and retries.
func paced(ctx context.Context, endpoint *pace.Endpoint, size int64, write func() error) error {
	if err := context.Cause(ctx); err != nil {
		return err // no system call would notice
	}
	return endpoint.Do(ctx, size, func() error { return classify(write()) })
}
