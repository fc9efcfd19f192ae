package transfer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// openParts bounds the parts of the uploads that are open at once, each counted up
// to a sixth of it: enough to fill any link, few enough that files get finished.
const openParts = 192

// errStartOver says that the upload is no use, though it may have completed.
var errStartOver = errors.New("the upload could not be completed")

func (m *move) putInParts(ctx context.Context) (Result, error) {
	if !pace.IsUrgent(ctx) {
		weight := min(divideUp(m.Size, m.partSize()), openParts/6)
		if err := m.large.Acquire(ctx, weight); err != nil {
			return Result{}, err
		}
		defer m.large.Release(weight)
	}
	base, err := m.findBase(ctx)
	if err != nil {
		return Result{}, err
	}
	onServer, err := m.resume(ctx)
	if err == nil && m.Upload == nil {
		err = m.begin(ctx, base)
	}
	if err != nil {
		return Result{}, err
	}
	if base != nil && base.partSize != m.Upload.PartSize {
		base = nil
	}
	copied, err := m.sendParts(ctx, onServer, base)
	if err != nil {
		return Result{}, m.giveUpOn(err, store.ErrNoSuchUpload)
	}
	whole := wholeChecksum(m.Upload)
	if err := m.checkRead(whole); err != nil {
		return Result{}, err
	}
	if err := m.confirm(ctx, m.Upload.PartSize, digestsOf(m.Upload)); err != nil {
		return Result{}, err
	}
	if err := m.announce(joinedETag(m.Upload)); err != nil {
		return Result{}, err
	}
	written, err := m.Destination.Complete(ctx, m.target, m.Upload, whole)
	if err != nil {
		// The reply to a try that worked may have been lost; a look at the key will tell.
		m.Interrupted = m.Interrupted || errors.Is(err, store.ErrNoSuchUpload)
		m.noReuse = m.noReuse || copied > 0 && errors.Is(err, store.ErrRejected)
		return Result{}, m.giveUpOn(err, store.ErrNoSuchUpload, store.ErrRejected)
	}
	m.xattrsLost = written.XattrsLost
	result := m.completed(written.ETag)
	if copied == m.Size {
		result.Action = Copied
	}
	return result, nil
}

// giveUpOn writes the upload off after one of those errors. The first time, that
// leads to a fresh start; sending a large file a third time would not help.
func (m *move) giveUpOn(err error, hopeless ...error) error {
	for _, kind := range hopeless {
		if errors.Is(err, kind) {
			if m.uploadSpoilt = true; !m.startedOver {
				m.startedOver = true
				return fmt.Errorf("%w: %w", errStartOver, err)
			}
		}
	}
	return err
}

// completed makes the record of a finished upload; committing it drops the checkpoint.
func (m *move) completed(etag string) Result {
	upload := m.Upload
	m.Upload = nil
	return m.result(Sent, entry.Record{DestETag: etag, Checksum: wholeChecksum(upload), PartSize: upload.PartSize, Parts: digestsOf(upload)})
}

func digestsOf(upload *entry.Upload) []entry.Digest {
	digests := make([]entry.Digest, len(upload.Parts))
	for i, part := range upload.Parts {
		digests[i] = part.Digest
	}
	return digests
}

// base is an object from which the server can copy parts.
type base struct {
	origin   *store.Origin
	partSize int64
	digests  []entry.Digest // nil if it is the source itself, and so all its parts will do
	useless  atomic.Bool    // the server has failed to copy a part, or to prove it
}

// findBase offers an earlier version if any of its parts is still the same.
func (m *move) findBase(ctx context.Context) (*base, error) {
	if m.noReuse || !m.limits.CopiesParts {
		return nil, nil
	}
	if m.Origin != nil && m.Destination.CanCopy(m.Origin) {
		return &base{origin: m.Origin, partSize: max(m.partSize(), 64*mib)}, nil
	}
	for _, record := range []*entry.Record{m.Twin, m.Prior} {
		from := m.originOf(record)
		if from == nil || m.remote() || m.Resend || record.PartSize == 0 || divideUp(m.Size, record.PartSize) > int64(m.limits.MaxParts) {
			continue
		}
		for i, digest := range record.Parts[:min(int64(len(record.Parts)), divideUp(m.Size, record.PartSize))] {
			found, err := m.digestAt(ctx, int64(i)*record.PartSize, record.PartSize, io.Discard)
			if err != nil || found == digest {
				return &base{origin: from, partSize: record.PartSize, digests: record.Parts}, err
			}
		}
	}
	return nil, nil
}

// sendParts fills in the parts that the upload lacks, and returns the bytes copied on the server.
func (m *move) sendParts(ctx context.Context, onServer map[int]entry.Part, base *base) (int64, error) {
	upload := m.Upload
	parts := make([]entry.Part, divideUp(m.Size, upload.PartSize))
	for _, part := range upload.Parts {
		parts[part.Number-1] = part
		m.Progress(part.Size, false)
	}
	var copied atomic.Int64
	group, partCtx := errgroup.WithContext(ctx)
	workers := func() int { return m.Endpoints.Workers(upload.PartSize) }
	for i := 0; i < len(parts) && partCtx.Err() == nil; i++ {
		if parts[i].Number != 0 {
			continue
		}
		m.parts.enter(workers)
		group.Go(func() error {
			defer m.parts.leave()
			part, way, err := m.sendPart(partCtx, i+1, onServer[i+1], base)
			if err != nil {
				return err
			}
			if parts[i] = part; way == Copied {
				copied.Add(part.Size)
			}
			if m.Done != nil {
				m.Done(int64(i)*upload.PartSize, part.Size)
			}
			m.Progress(part.Size, way == Sent)
			return m.Journal.SavePart(m.Path, part)
		})
	}
	if err := cmp.Or(group.Wait(), context.Cause(ctx)); err != nil {
		return 0, err
	}
	upload.Parts = parts
	return copied.Load(), nil
}

// sendPart adopts a part that reached the server but not the journal, or copies
// it from the base, or sends it.
func (m *move) sendPart(ctx context.Context, number int, listed entry.Part, base *base) (part entry.Part, way Action, err error) {
	offset := int64(number-1) * m.Upload.PartSize
	part = entry.Part{Number: number, Size: min(m.Upload.PartSize, m.Size-offset)}
	copyPart := func() bool {
		part.ETag, err = m.Destination.CopyPart(ctx, m.Upload, number, part.Size, base.origin)
		// A part of our own file counts only if the server finds our MD5 in what it copied.
		proven := base.digests == nil || SameETag(part.ETag, hex.EncodeToString(part.Checksum.Sum))
		if err == nil && proven || unlessOfThisFile(ctx, err) != nil {
			return true
		}
		base.useless.Store(true)
		return false
	}
	usable := base != nil && !base.useless.Load() && m.Upload.Algorithm == entry.MD5
	if usable && base.digests == nil && copyPart() {
		return part, Copied, err
	}
	p, err := m.prepare(ctx, offset, part.Size, m.Upload.Algorithm, io.Discard)
	if err != nil {
		return part, Sent, err
	}
	defer func() { m.release(&p, err == nil) }()
	if err := m.keptLength(); err != nil {
		return part, Sent, err
	}
	part.Checksum, part.Digest = p.Checksum, p.digest
	if held, err := m.isPart(ctx, listed, part, offset); held || err != nil {
		part.ETag = listed.ETag
		return part, Adopted, err
	}
	if usable && number <= len(base.digests) && base.digests[number-1] == p.digest && copyPart() {
		return part, Copied, err
	}
	part.ETag, err = m.Destination.PutPart(ctx, m.Upload, number, m.unpinned(p.Body, offset))
	return part, Sent, err
}

// unpinned lets a part's first try go straight from the file. Nothing shows until
// the upload completes, and confirm comes before that.
func (m *move) unpinned(body store.Body, offset int64) store.Body {
	if pinned, first := body.Open, true; m.File != nil {
		body.Open = func() io.Reader {
			if !first {
				return pinned() // which tells a changed file from a bad connection
			}
			first = false
			return io.NewSectionReader(m.File, offset, body.Size)
		}
	}
	return body
}

// isPart reports whether a part that the server lists has our part's bytes.
func (m *move) isPart(ctx context.Context, listed, ours entry.Part, offset int64) (bool, error) {
	if listed.Size != ours.Size || listed.Checksum.Algorithm == entry.NoChecksum {
		return false, nil
	}
	if listed.Checksum.Algorithm == ours.Checksum.Algorithm {
		return bytes.Equal(listed.Checksum.Sum, ours.Checksum.Sum), nil
	}
	hasher := newChecksummer(listed.Checksum.Algorithm)
	err := stream(ctx, m.Content, offset, ours.Size, hasher)
	return bytes.Equal(listed.Checksum.Sum, hasher.Sum(nil)), err
}
