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
	stated, err := m.claimOf(ctx, w.Input, 0)
	if err != nil {
		return Result{}, err
	}
	p, err := m.reader.reserve(ctx, content, content.Size)
	if err != nil {
		return Result{}, err
	}
	defer func() { m.reader.release(p, err == nil) }()

	wholeMD5, err := m.readWhole(ctx, w.Input, p, &stated)
	if err != nil {
		return Result{}, err
	}
	digests := []entry.Digest{p.digest}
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

// readWhole also gives the content's MD5, unless that is remote and has a cheaper check.
func (m *Mover) readWhole(ctx context.Context, input *Input, p *piece, stated *claim) (wholeMD5 entry.Checksum, err error) {
	content := input.Content
	algorithm := m.limits.Checksum
	fresh := isFreshObject(content, time.Now())
	hasCheaperCheck := !fresh && (stated.digests != nil || stated.Algorithm == algorithm)

	checksummer := hashing.NewChecksummer(algorithm)
	hashes := []io.Writer{checksummer}
	var md5Hasher, claimed summer
	switch {
	case algorithm == entry.MD5:
		md5Hasher = checksummer
	case !hasCheaperCheck:
		md5Hasher = md5.New()
		hashes = append(hashes, md5Hasher)
	}
	switch {
	case stated.Algorithm == entry.MD5 && stated.partSize == 0:
		claimed = md5Hasher
	case stated.hasSum() && stated.Algorithm == algorithm && stated.partSize == 0:
		claimed = checksummer
	case stated.hasSum():
		claimed = stated.newHash()
		hashes = append(hashes, claimed)
	}
	if err := m.reader.read(ctx, p, content, 0, hashes); err != nil {
		return wholeMD5, err
	}
	p.body.Checksum = entry.Checksum{Algorithm: algorithm, Sum: checksummer.Sum(nil)}
	if md5Hasher != nil {
		wholeMD5 = entry.Checksum{Algorithm: entry.MD5, Sum: md5Hasher.Sum(nil)}
	}
	if fresh {
		input.checkFreshETag(wholeMD5.Sum)
	}
	if err := input.checkRead(p.body.Checksum, wholeMD5); err != nil {
		return wholeMD5, err
	}
	if claimed == nil {
		return wholeMD5, stated.checkDigest(1, p.digest)
	}
	return wholeMD5, m.checkSum(input, stated, claimed.Sum(nil), []entry.Digest{p.digest})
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
