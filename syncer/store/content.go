package store

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"sync-agent/state/entry"
)

// Content is one version of a path, open for reading.
type Content struct {
	entry.Entry
	Bytes
	// Meta is what a remote source keeps with the bytes. It is nil for a file
	// system, whose entries say it all.
	Meta *Meta
	// Checksums are what the source says of the whole content, to check the read against.
	Checksums []entry.Checksum
	// Digests is set if a catalog has those of these very bytes.
	Digests *PartDigests
	// ETagIsContent says that an ETag in the form of an MD5 is meant to be one. FirstPartSize is then set too.
	ETagIsContent bool
	// ETagIsSure says that such an ETag is known to be one.
	ETagIsSure bool
	// FirstPartSize asks after an object that was written in parts. It is zero if the server does not say.
	FirstPartSize func(context.Context) (int64, error)
	// Stream, if set, hands a range to receive as it arrives. After a fault it may do so again, from the start.
	// Receive returns the error of a read, and no other.
	Stream func(ctx context.Context, offset, size int64, receive func(io.Reader) error) error
	// Home stands for the host and the absolute path of a file of this machine.
	Home string
	// Device tells apart files of this machine that have the same inode.
	Device uint64
	// Frozen is set for a file of a snapshot: that was begun then.
	Frozen time.Time
	// Origin is set if the content is an object that a server may be able to copy.
	Origin *Origin
	// File is set for a regular file of this machine, whose bytes can be sent without being read.
	File *os.File
	// MayHang is set if File is on a remote mount, where only Bytes gives up on a read.
	MayHang bool
	// Networked is set for a file of a file system that the agent reaches by requests of its own.
	Networked bool
	// Done, if set, drops what is cached of a range.
	Done func(offset, size int64)
	// Glance, if set, is a cheaper Current for a caller that wants only the size.
	Glance func() (entry.Entry, error)
	// Thaw is set if the content may be archived. It returns nil once it can be read.
	Thaw func(context.Context) error
}

// PartDigests are as in entry.Record.
type PartDigests struct {
	PartSize int64
	Parts    []entry.Digest
}

// Fit reports whether there is a digest for each part when so many bytes are cut to that size, or left whole.
func (d *PartDigests) Fit(size, partSize int64) bool {
	if partSize == 0 {
		return len(d.Parts) == 1
	}
	return d.PartSize == partSize && int64(len(d.Parts)) == (size+partSize-1)/partSize
}

// Remote reports whether the content is an object or a download, and not a file of a tree. A list can name either
// kind, so this is asked of each content and not of its source.
func (c *Content) Remote() bool { return c.Meta != nil }

// TakesRequests reports whether the content is best read once, and in large pieces.
func (c *Content) TakesRequests() bool { return c.Networked || c.Remote() }

// Unsure is Entry.Unsure for the time at which the bytes were taken from the live file.
func (c *Content) Unsure(now time.Time) bool {
	return c.Entry.Unsure(now) || !c.Frozen.IsZero() && c.Entry.Unsure(c.Frozen)
}

// Bytes reads a content from several goroutines at once.
type Bytes interface {
	// ReadAt fills p, or fails; with entry.ErrChanged if that version is no more.
	ReadAt(ctx context.Context, p []byte, offset int64) error
	// Current is the version that a read would see now.
	Current() (entry.Entry, error)
	Close() error
}

// FolderMeta describes a folder of a source that can open its folders. It returns
// nil if the source does not have it.
func FolderMeta(ctx context.Context, source Source, dir entry.Path) (*Meta, error) {
	content, err := source.Open(ctx, dir, 0)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrExcluded) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return new(MetaOf(content, 0)), content.Close()
}
