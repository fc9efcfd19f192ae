package dir

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

const maxLinkBytes = 4095

func (d *Destination) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	etag, err := d.put(ctx, target, body)
	return written(target, etag), err
}

func (d *Destination) put(ctx context.Context, target store.Target, body store.Body) (etag string, err error) {
	path := entry.Path(target.Key)
	mode := target.Meta.Attrs().Mode & entry.ModeType
	switch {
	case path.IsDir():
		return d.putFolder(ctx, target)
	case mode == entry.ModeLink, mode == 0 && strings.HasSuffix(string(target.Path), store.LinkSuffix) && target.Path != path:
		return d.putLink(ctx, target, body)
	}
	err = d.inFolder(ctx, path, target.Path, body.Size, func() error {
		draft, err := d.writer.Create(path)
		if err != nil {
			return err
		}
		defer draft.Close()
		if err = d.write(ctx, draft, 0, body); err == nil {
			etag, err = d.commit(ctx, draft, target)
		}
		if err != nil {
			_ = d.writer.Discard(path) // the next try would
		}
		return err
	})
	return etag, err
}

func (d *Destination) putLink(ctx context.Context, target store.Target, body store.Body) (etag string, err error) {
	if body.Size == 0 || body.Size > maxLinkBytes {
		return "", entry.Refusal("it is marked as a link, but its size is not that of a link's target", "exclude it")
	}
	leadsTo, err := io.ReadAll(body.Open())
	if err != nil {
		return "", err
	}
	if slices.Contains(leadsTo, 0) {
		return "", entry.Refusal("it is marked as a link, but its bytes are no path", "exclude it")
	}
	link := entry.Entry{Path: entry.Path(target.Key), Attrs: target.Meta.Attrs(), ModTime: entry.TimeOf(time.Now())}
	if modTime, ok := target.Meta.ModTime(); ok {
		link.ModTime = modTime
	}
	err = d.inFolder(ctx, link.Path, target.Path, 0, func() error {
		if err := d.expect(ctx, target); err != nil {
			return err
		}
		made, err := d.writer.Symlink(&link, string(leadsTo), !target.IfAbsent)
		etag = objectOf(&made).ETag
		return d.orBlocked(ctx, target.Key, err)
	})
	return etag, err
}

// write checks the bytes against their checksum, as a server would.
func (d *Destination) write(ctx context.Context, draft *localfs.Draft, offset int64, body store.Body) error {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	crc, section := crc64nvme.New(), draft.Section(offset)
	to := io.MultiWriter(crc, meteredWriter{ctx, d.opts.Pace.Meters}, section)
	if _, err := io.CopyBuffer(to, body.Open(), buffer[:]); err != nil {
		return err
	}
	if !bytes.Equal(crc.Sum(nil), body.Checksum.Sum) {
		return entry.WithCure(entry.ErrChanged, "run again")
	}
	return section.End()
}

type meteredWriter struct {
	ctx    context.Context
	meters []pace.Meter
}

func (w meteredWriter) Write(p []byte) (int, error) {
	for _, meter := range w.meters {
		for chunk := range slices.Chunk(p, pace.MeteredChunk) {
			if err := meter.Take(w.ctx, pace.Sent, len(chunk)); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// expect is a last look at a file that is about to be replaced.
func (d *Destination) expect(ctx context.Context, target store.Target) error {
	if target.IfETag == "" {
		return nil
	}
	head, err := d.head(ctx, target.Key)
	if errors.Is(err, store.ErrNotFound) || err == nil && head.ETag != target.IfETag {
		return store.ErrPrecondition
	}
	return err
}

func (d *Destination) commit(ctx context.Context, draft *localfs.Draft, target store.Target) (string, error) {
	if err := d.expect(ctx, target); err != nil {
		return "", err
	}
	var modTime *entry.Time
	if stated, ok := target.Meta.ModTime(); ok {
		modTime = &stated
	}
	made, whole, err := draft.Commit(attrsOf(target.Meta, false), modTime, !target.IfAbsent)
	if err == nil && !whole {
		target.Meta.LoseXattrs()
	}
	return objectOf(&made).ETag, d.orBlocked(ctx, target.Key, err)
}

// orBlocked tells a name that a directory has from one that another file has taken.
func (d *Destination) orBlocked(ctx context.Context, key entry.Key, err error) error {
	if errors.Is(err, localfs.ErrExists) {
		if _, headErr := d.head(ctx, key); errors.Is(headErr, store.ErrNotFound) {
			return localfs.ErrBlocked
		}
	}
	return err
}
