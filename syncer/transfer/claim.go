package transfer

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/identity"
)

// maxReads is how often bytes that seem damaged are fetched.
const maxReads = 2

// claim is what a download is checked against. The zero value checks nothing.
type claim struct {
	// digests are a catalog's, one for each piece that is read. They leave the other fields empty.
	digests []entry.Digest
	entry.Checksum
	// partSize is set if the sum is the MD5 of the MD5s of parts of that size.
	partSize int64
	// etags is set if the sum is an ETag, which may only look like one.
	etags *etagRecord
	// overruled is set if the sum is a second opinion, on bytes that did not fit an ETag.
	overruled *etagRecord
}

// claimOf picks what costs least to check, for a content that is read in parts of that size, or whole.
func (m *Mover) claimOf(ctx context.Context, input *Input, partSize int64) (claim, error) {
	content := input.Content
	if content.Size == 0 {
		return claim{}, nil
	}
	if known := content.Digests; known != nil && known.Fit(content.Size, partSize) {
		return claim{digests: known.Parts}, nil
	}
	for _, algorithm := range []entry.Algorithm{entry.CRC64NVME, entry.CRC64ECMA, entry.MD5} {
		if sum := hashing.SumBy(algorithm, content.Checksums); sum != nil {
			return claim{Checksum: entry.Checksum{Algorithm: algorithm, Sum: sum}}, nil
		}
	}
	return m.claimOfETag(ctx, input)
}

func (m *Mover) claimOfETag(ctx context.Context, input *Input) (claim, error) {
	content := input.Content
	etag, ok := identity.ParseETag(content.ETag)
	record := &m.wholeETags
	if etag.Parts > 0 {
		record = &m.partedETags
	}
	if !ok || !content.ETagIsContent || !content.ETagIsSure && !record.isCredible() {
		return claim{}, nil
	}
	// Another tool's MD5 may be stale, so it only decides on bytes that the ETag has spoken against.
	if sum := content.Meta.MD5(); sum != nil && input.suspectRead != nil {
		return claim{Checksum: entry.Checksum{Algorithm: entry.MD5, Sum: sum}, overruled: record}, nil
	}
	stated := claim{Checksum: entry.Checksum{Algorithm: entry.MD5, Sum: etag.Sum}}
	if !content.ETagIsSure {
		stated.etags = record
	}
	if etag.Parts == 0 {
		return stated, nil
	}
	partSize, isGuess, err := identity.PartSizeOf(ctx, content, etag)
	if err != nil || partSize == 0 {
		return claim{}, err
	}
	stated.partSize = partSize
	if isGuess {
		stated.etags = record
	}
	return stated, nil
}

func (c *claim) hasSum() bool { return c.Algorithm != entry.NoChecksum }

// newHash is for all of the content.
func (c *claim) newHash() summer {
	if c.Algorithm == entry.MD5 {
		return hashing.NewETagHash(c.partSize)
	}
	return hashing.NewChecksummer(c.Algorithm)
}

// checkDigest passes a part that was copied on the server, and so has none.
func (c *claim) checkDigest(number int, digest entry.Digest) error {
	if c.digests == nil || digest == (entry.Digest{}) || digest == c.digests[number-1] {
		return nil
	}
	return damaged("the digest that the catalog has of them")
}

// checkSum holds a read against the claim. If two reads agree, it is an ETag that is wrong.
func (m *Mover) checkSum(input *Input, stated *claim, sum []byte, digests []entry.Digest) error {
	matches := bytes.Equal(sum, stated.Sum)
	switch {
	case stated.overruled != nil && matches && slices.Equal(digests, input.suspectRead):
		stated.overruled.refuted.Add(1)
		return nil
	case stated.etags == nil && matches:
		return nil
	case stated.etags == nil:
		return lacksChecksum(stated.Algorithm)
	case matches:
		stated.etags.matched.Add(1)
		return nil
	case stated.etags.isCredible() && !slices.Equal(digests, input.suspectRead):
		input.suspectRead = digests
		return damaged("the MD5 in the source's ETag")
	}
	m.refuteETag(input.Content.Path, stated.etags)
	return nil
}

// refuteETag names each file until it has said that such ETags are of no use.
func (m *Mover) refuteETag(path entry.Path, etags *etagRecord) {
	wasCredible := etags.isCredible()
	etags.refuted.Add(1)
	if !wasCredible {
		return
	}
	m.tracker.Note(events.Warning, "%s could not be checked: its ETag is not the MD5 of its bytes, "+
		"so the source encrypts it, makes its ETags in another way, or has a damaged copy", path)
	if !etags.isCredible() {
		m.tracker.Note(events.Warning, "so many of the source's ETags are no MD5s that this run checks no more files against them")
	}
}

func lacksChecksum(algorithm entry.Algorithm) error {
	return damaged(fmt.Sprintf("the %s that the source states", algorithm))
}

func damaged(lacks string) error {
	return entry.WithCure(fmt.Errorf("%w: its bytes do not have %s", ErrDamaged, lacks),
		"run again; if this stays, the source's copy is damaged")
}

// etagRecord counts how often a source's ETags of one form have been what they look like.
type etagRecord struct{ matched, refuted atomic.Int64 }

// isCredible is false once they are so often wrong that second reads would double the traffic.
func (r *etagRecord) isCredible() bool {
	refuted := r.refuted.Load()
	return refuted < 3 || refuted*10 < r.matched.Load()
}
