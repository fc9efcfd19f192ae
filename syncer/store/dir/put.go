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
)

func (d *Destination) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	switch {
	case entry.Path(target.Key).IsDir():
		return d.putFolder(ctx, target)
	case isLink(target):
		return d.putLink(ctx, target, body)
	}
	return d.putFile(ctx, target, body)
}

// isLink goes by the mode. An object that has none is a link if Key took the link suffix off its name.
func isLink(target store.Target) bool {
	if fileType := target.Meta.Attrs().Mode & entry.ModeType; fileType != 0 {
		return fileType == entry.ModeLink
	}
	return strings.HasSuffix(string(target.Path), store.LinkSuffix) && target.Path != entry.Path(target.Key)
}

func (d *Destination) putFile(ctx context.Context, target store.Target, body store.Body) (written store.Written, err error) {
	path := entry.Path(target.Key)
	err = d.inFolder(ctx, path, target.Path, body.Size, func() error {
		draft, err := d.fs.Create(ctx, path, body.Size)
		if err != nil {
			return err
		}
		defer draft.Close()
		err = draft.Write(ctx, checkedFill(body))
		if err == nil {
			written, err = d.commit(ctx, draft, target)
		}
		// Without its folder it has no draft.
		if err != nil && !errors.Is(err, entry.ErrAbsent) {
			d.discard(ctx, path)
		}
		return err
	})
	return written, err
}

func (d *Destination) putLink(ctx context.Context, target store.Target, body store.Body) (written store.Written, err error) {
	if body.Size == 0 || body.Size > store.MaxLinkBytes {
		return written, entry.Refusal("it is marked as a link, but its size is not that of a link's target", "exclude it")
	}
	leadsTo, err := io.ReadAll(body.Open())
	if err != nil {
		return written, err
	}
	if slices.Contains(leadsTo, 0) {
		return written, entry.Refusal("it is marked as a link, but its bytes are no path", "exclude it")
	}
	modTime, stated := target.Meta.ModTime()
	if !stated {
		modTime = entry.TimeOf(time.Now())
	}
	link := entry.Entry{Path: entry.Path(target.Key), Attrs: target.Meta.Attrs(), ModTime: modTime}
	err = d.inFolder(ctx, link.Path, target.Path, 0, func() error {
		if err := d.checkETag(ctx, target); err != nil {
			return err
		}
		written.Ref, err = d.fs.Symlink(ctx, &link, string(leadsTo), !target.IfAbsent)
		return d.explainExists(ctx, target.Key, err)
	})
	return written, err
}

// checkedFill checks the bytes against their checksum, as a server would.
func checkedFill(body store.Body) Fill {
	return func(to io.Writer) (etag string, err error) {
		buffer := pace.BorrowBuffer()
		defer pace.ReturnBuffer(buffer)
		if body.LateCRC != nil { // the bytes come straight from the hash
			_, err := io.CopyBuffer(to, body.Open(), buffer[:])
			return partETag(body.LateCRC()), err
		}
		crc := crc64nvme.New()
		if _, err := io.CopyBuffer(io.MultiWriter(crc, to), body.Open(), buffer[:]); err != nil {
			return "", err
		}
		sum := crc.Sum(nil)
		if body.Checksum.Algorithm != entry.NoChecksum && !bytes.Equal(sum, body.Checksum.Sum) {
			return "", entry.WithCure(entry.ErrChanged, "run again")
		}
		return partETag(sum), nil
	}
}

// checkETag is a last look at a file that is about to be replaced.
func (d *Destination) checkETag(ctx context.Context, target store.Target) error {
	if target.IfETag == "" {
		return nil
	}
	head, err := d.fs.Look(ctx, target.Key)
	if errors.Is(err, store.ErrNotFound) || err == nil && head.ETag != target.IfETag {
		return store.ErrPrecondition
	}
	return err
}

func (d *Destination) commit(ctx context.Context, draft Draft, target store.Target) (store.Written, error) {
	if err := d.checkETag(ctx, target); err != nil {
		return store.Written{}, err
	}
	var modTime *entry.Time
	if stated, ok := target.Meta.ModTime(); ok {
		modTime = &stated
	}
	written, err := draft.Commit(ctx, d.attrsOf(target.Meta, false), modTime, !target.IfAbsent)
	if err != nil {
		return store.Written{}, d.explainExists(ctx, target.Key, err)
	}
	return written, nil
}

// explainExists tells a name that a directory has from one that another file has taken.
func (d *Destination) explainExists(ctx context.Context, key entry.Key, err error) error {
	if !errors.Is(err, entry.ErrExists) {
		return err
	}
	if _, headErr := d.fs.Look(ctx, key); errors.Is(headErr, store.ErrNotFound) {
		return entry.ErrBlocked
	}
	return err
}
