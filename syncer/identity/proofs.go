package identity

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// comparison is one pair on its way through the tests.
type comparison struct {
	comparer *Comparer
	pair     Pair
	weakest  Proof
	digests  []entry.Digest // from the first whole read
}

func (c *comparison) byEqualETags(context.Context) (Match, error) {
	content := c.pair.Content
	if content.Origin != nil && c.comparer.equalETagsProve(&content.Entry, &c.pair.Object, false) {
		return identical(ByETag), nil
	}
	return unproven, nil
}

func (c *comparison) byETag(ctx context.Context) (Match, error) {
	return c.hashesToETag(ctx, c.pair.Content, c.pair.Object.ETag)
}

// hashesToETag can prove likeness but never a difference: encryption, and some
// providers, make ETags that only look like MD5s.
func (c *comparison) hashesToETag(ctx context.Context, content *store.Content, text string) (Match, error) {
	etag, ok := ParseETag(text)
	if !ok {
		return unproven, nil
	}
	guesses := guessETag(etag, content.Size, c.pair.PartSize)
	if len(guesses.hashes) == 0 {
		return unproven, nil
	}
	if err := c.read(ctx, content, guesses.writers()...); err != nil || !guesses.anyRight() {
		return unproven, err
	}
	c.comparer.etagsProven.Store(true)
	match := identical(ByETag)
	if etag.Parts == 0 {
		match.Checksum = entry.Checksum{Algorithm: entry.MD5, Sum: etag.Sum}
	}
	return match, nil
}

func (c *comparison) byRecord(ctx context.Context) (Match, error) {
	content := c.pair.Content
	if content.Remote() {
		source := store.Traits{ETagIsContent: content.Origin != nil}
		match, err := c.comparer.CompareListed(&content.Entry, source, &c.pair.Object)
		if err != nil || match.Likeness != Unproven {
			return match, err
		}
	}
	record, err := c.comparer.recordOf(content.Path, &c.pair.Object)
	if record == nil || !record.HasDigests() {
		return unproven, err
	}
	likeness, err := c.comparer.CompareRecord(ctx, content, record)
	return Match{Likeness: likeness, Proof: ByRecord}, err
}

func (c *comparison) byChecksum(ctx context.Context) (Match, error) {
	head, err := c.head(ctx)
	if err != nil {
		return unproven, err
	}
	return c.hasChecksum(ctx, c.pair.Content, head.Checksums)
}

// hasChecksum reads the content only if it states no CRC of the same kind itself.
func (c *comparison) hasChecksum(ctx context.Context, content *store.Content, checksums []entry.Checksum) (Match, error) {
	var claim *entry.Checksum
	var sum []byte
	for i := 0; i < len(checksums) && sum == nil; i++ {
		if checksums[i].Algorithm != entry.MD5 { // an MD5 is declared by a writer, not computed by a server
			claim = &checksums[i]
			sum = hashing.SumBy(claim.Algorithm, content.Checksums)
		}
	}
	if claim == nil {
		return unproven, nil
	}
	if sum == nil {
		hasher := hashing.NewChecksummer(claim.Algorithm)
		if err := c.read(ctx, content, hasher); err != nil {
			return unproven, err
		}
		sum = hasher.Sum(nil)
	}
	match := verdict(bytes.Equal(sum, claim.Sum), ByChecksum)
	match.Checksum = *claim
	return match, nil
}

// byMetadata comes after the ETag has failed to prove anything. A declared MD5 can show
// a difference. Likeness it only suggests, so the object is then read, if it can be.
func (c *comparison) byMetadata(ctx context.Context) (Match, error) {
	head, err := c.head(ctx)
	if err != nil {
		return unproven, err
	}
	declared := head.Meta.MD5()
	if declared == nil {
		return unproven, nil
	}
	if entry.SameETag(hex.EncodeToString(declared), head.ETag) {
		return Match{Likeness: Different}, nil // the content has just failed to hash to it
	}
	hasher := md5.New()
	if err := c.read(ctx, c.pair.Content, hasher); err != nil {
		return unproven, err
	}
	switch {
	case !bytes.Equal(hasher.Sum(nil), declared):
		return Match{Likeness: Different}, nil
	case c.weakest != ByMetadata && head.Size > smallObject:
		return unproven, nil
	case !head.Archived:
		return c.byBytes(ctx)
	case c.weakest != ByMetadata, HasPlainMD5(head):
		return unproven, nil
	}
	match := identical(ByMetadata)
	match.Checksum = entry.Checksum{Algorithm: entry.MD5, Sum: declared}
	return match, nil
}

// bySourceClaims reads a file at the destination, to spare fetching a remote content.
func (c *comparison) bySourceClaims(ctx context.Context) (Match, error) {
	content := c.pair.Content
	if !content.Remote() {
		return unproven, nil
	}
	object := c.comparer.open(&c.pair.Object)
	match, err := c.hashesToETag(ctx, object, content.ETag)
	if err != nil || match.Likeness != Unproven {
		return match, err
	}
	return c.hasChecksum(ctx, object, content.Checksums)
}

func (c *comparison) head(ctx context.Context) (head *store.Head, err error) {
	if c.pair.Head == nil {
		c.pair.Head, err = c.comparer.Destination.Head(ctx, c.pair.Object.Key)
	}
	return c.pair.Head, err
}

// read streams a whole content into the hashes, and keeps its digests.
func (c *comparison) read(ctx context.Context, content *store.Content, hashes ...io.Writer) error {
	release, err := c.comparer.reserveFor(ctx, content)
	if err != nil {
		return err
	}
	defer release()
	digester := c.newDigester()
	if err := hashing.Stream(ctx, content, 0, content.Size, append(hashes, digester)...); err != nil {
		return err
	}
	c.keepDigests(digester)
	return nil
}

func (c *comparison) newDigester() *hashing.Splitter {
	return hashing.NewSplitter(c.pair.PartSize, hashing.NewDigester)
}

func (c *comparison) keepDigests(digester *hashing.Splitter) {
	c.digests = nil
	for _, sum := range digester.Sums() {
		c.digests = append(c.digests, entry.Digest(sum))
	}
}
