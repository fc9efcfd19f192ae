package transfer

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
)

// putWhole sends a content in one request.
func (m *Mover) putWhole(ctx context.Context, w *Write) (result Result, err error) {
	content := w.Input.Content
	p, wholeMD5, err := m.readWhole(ctx, w.Input)
	if err != nil {
		return Result{}, err
	}
	defer func() { m.reader.release(p, err == nil) }()

	digests := []entry.Digest{p.digest}
	if err := w.Input.checkRead(p.body.Checksum, wholeMD5); err != nil {
		return Result{}, err
	}
	if err := w.Input.Confirm(ctx, 0, digests); err != nil {
		return Result{}, err
	}
	likelyETag := content.ETag
	if wholeMD5.Algorithm == entry.MD5 {
		likelyETag = hex.EncodeToString(wholeMD5.Sum)
	}
	if !content.Remote() && !content.Path.IsDir() {
		w.Target.Meta.SetMD5(wholeMD5.Sum)
	}
	if err := w.Announce(likelyETag); err != nil {
		return Result{}, err
	}
	written, err := m.destination.Put(ctx, w.Target, p.body)
	if err != nil {
		return Result{}, err
	}
	w.Progress(content.Size, true)
	return Result{Written: written, Checksum: p.body.Checksum, Digests: digests}, nil
}

// readWhole also gives the content's MD5, unless that is remote and states a CRC to check the read by.
func (m *Mover) readWhole(ctx context.Context, input *Input) (p *piece, wholeMD5 entry.Checksum, err error) {
	content := input.Content
	algorithm := m.limits.Checksum
	fresh := isFreshObject(content, time.Now())
	crcWillDo := content.Remote() && !fresh && hashing.SumBy(algorithm, content.Checksums) != nil

	checksummer := hashing.NewChecksummer(algorithm)
	hashes := []io.Writer{checksummer}
	md5Hasher := checksummer
	if algorithm != entry.MD5 && !crcWillDo {
		md5Hasher = md5.New()
		hashes = append(hashes, md5Hasher)
	}
	p, err = m.reader.read(ctx, content, 0, content.Size, hashes...)
	if err != nil {
		return nil, wholeMD5, err
	}
	p.body.Checksum = entry.Checksum{Algorithm: algorithm, Sum: checksummer.Sum(nil)}
	if algorithm == entry.MD5 || !crcWillDo {
		wholeMD5 = entry.Checksum{Algorithm: entry.MD5, Sum: md5Hasher.Sum(nil)}
	}
	if fresh {
		input.checkFreshETag(wholeMD5.Sum)
	}
	return p, wholeMD5, nil
}

// attachMD5 reads the content once more, to put its MD5 in the metadata.
func attachMD5(ctx context.Context, w *Write) error {
	content := w.Input.Content
	hasher := md5.New()
	if err := hashing.Stream(ctx, content, 0, content.Size, hasher); err != nil {
		return err
	}
	w.Target.Meta.SetMD5(hasher.Sum(nil))
	return nil
}
