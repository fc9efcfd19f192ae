package transfer

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	// Below this, sending a file again for its attributes' sake is as cheap as copying it.
	worthCopying = 256 << 10
	// Above this, another bucket's object is copied in parts, which run in parallel.
	largestWholeCopy = 256 * mib
)

func (m *move) putWhole(ctx context.Context) (Result, error) {
	hasher := md5.New()
	var also io.Writer = hasher
	// A remote source's MD5 is only needed to check the read, for which its CRC will do.
	crcWillDo := m.remote() && checksumBy(m.limits.Checksum, m.Checksums) != nil
	if m.limits.Checksum == entry.MD5 || crcWillDo {
		also = io.Discard
	}
	p, err := m.prepare(ctx, 0, m.Size, m.limits.Checksum, also)
	if err != nil {
		return Result{}, err
	}
	sent := false
	defer func() { m.release(&p, sent) }()
	wholeMD5 := p.Checksum
	if also != io.Discard {
		wholeMD5 = entry.Checksum{Algorithm: entry.MD5, Sum: hasher.Sum(nil)}
	}
	digests := []entry.Digest{p.digest}
	if err := m.checkRead(p.Checksum, wholeMD5); err != nil {
		return Result{}, err
	}
	if err := m.confirm(ctx, 0, digests); err != nil {
		return Result{}, err
	}
	if !m.remote() && !m.Path.IsDir() {
		m.target.Meta.SetMD5(wholeMD5.Sum)
	}
	likelyETag := m.ETag
	if wholeMD5.Algorithm == entry.MD5 {
		likelyETag = hex.EncodeToString(wholeMD5.Sum)
	}
	if err := m.announce(likelyETag); err != nil {
		return Result{}, err
	}
	written, err := m.Destination.Put(ctx, m.target, p.Body)
	if err != nil {
		return Result{}, err
	}
	sent = true
	m.xattrsLost = written.XattrsLost
	m.Progress(m.Size, true)
	return m.result(Sent, entry.Record{DestETag: written.ETag, Checksum: p.Checksum, Parts: digests}), nil
}

// copyWhole is done if the server had the bytes and could copy them in one
// request. A refusal is no failure: the bytes are then sent.
func (m *move) copyWhole(ctx context.Context) (result Result, done bool, err error) {
	if m.Size == 0 || m.Size > m.limits.MaxCopySize || m.Upload != nil {
		return result, false, nil
	}
	from, record, err := m.original(ctx)
	if from == nil || err != nil {
		return result, false, err
	}
	if m.DryRun {
		record.DestETag = dryRunETag
		return m.result(Copied, record), true, nil
	}
	if !m.remote() && (record.PartSize == 0 || m.WholeMD5) {
		if err := m.attachMD5(ctx); err != nil {
			return result, false, err
		}
	}
	if err := m.announce(from.ETag); err != nil {
		return result, false, err
	}
	written, err := m.Destination.Copy(ctx, m.target, from)
	record.DestETag = written.ETag
	if err == nil && !m.remote() && record.Key != m.Key {
		err = m.checkPin(ctx, &record, from)
	}
	if err != nil {
		return result, false, unlessOfThisFile(ctx, err)
	}
	m.Progress(m.Size, false)
	return m.result(Copied, record), true, nil
}

// original finds an object with the content's bytes that the server can copy.
func (m *move) original(ctx context.Context) (*store.Origin, entry.Record, error) {
	if m.Origin != nil && m.Destination.CanCopy(m.Origin) && (m.Size <= largestWholeCopy || !m.limits.CopiesParts) {
		return m.Origin, entry.Record{}, nil
	}
	for _, record := range []*entry.Record{m.Prior, m.Twin} {
		from := m.originOf(record)
		if from == nil || m.Resend || record == m.Prior && m.Size < worthCopying {
			continue
		}
		if same, err := m.sameBytes(ctx, record); same || err != nil {
			return from, *record, err
		}
	}
	return nil, entry.Record{}, nil
}

// originOf returns nil unless the server can copy exactly that record's object.
func (m *move) originOf(record *entry.Record) *store.Origin {
	if record == nil {
		return nil
	}
	if from := m.Destination.Origin(record.Ref(), record.Size); m.Destination.CanCopy(from) {
		return from
	}
	return nil
}

// checkPin is for servers not known to honour conditions: if the original is
// still the recorded version after the copy, it was during it.
func (m *move) checkPin(ctx context.Context, copied *entry.Record, from *store.Origin) error {
	if m.Destination.Traits().Conditional {
		return nil
	}
	head, err := m.Destination.Head(ctx, copied.Key)
	if err == nil && !SameETag(head.ETag, from.ETag) {
		err = store.ErrPrecondition
	}
	if err != nil && m.Overwrite != Always {
		m.target.Condition = store.Condition{IfETag: copied.DestETag} // the upload replaces our own copy
	}
	return err
}

func (m *move) attachMD5(ctx context.Context) error {
	hasher := md5.New()
	err := stream(ctx, m.Content, 0, m.Size, hasher)
	m.target.Meta.SetMD5(hasher.Sum(nil))
	return err
}

// unlessOfThisFile drops an error that concerns only the request that it came from.
func unlessOfThisFile(ctx context.Context, err error) error {
	if entry.ClassOf(err) == entry.ThisFile && ctx.Err() == nil {
		return nil
	}
	return err
}
