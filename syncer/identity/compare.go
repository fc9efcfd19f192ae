package identity

import (
	"context"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Likeness is the answer to "same bytes?".
type Likeness uint8

const (
	NotCompared Likeness = iota
	// Unproven: there was nothing to go by, short of downloading a large object.
	Unproven
	Identical
	Different
)

// Proof is what two sides were found identical by. The weakest comes first.
type Proof string

const (
	// BySize proves nothing, and is taken only where the user has asked for it.
	BySize Proof = "size"
	// ByMetadata: the content has the MD5 that the object's writer declared. Metadata can outlive
	// bytes, so an object is read to make sure. This proof is left for those that are archived.
	ByMetadata Proof = "metadata"
	// ByChecksum: the content has the CRC64 that the server computed.
	ByChecksum Proof = "checksum"
	// ByRecord: the object has the ETag that acknowledged a checked transfer, and the
	// source still has that transfer's digests or, if it is remote, its version.
	ByRecord Proof = "record"
	// ByETag: the content's bytes, or its own ETag, give the MD5 in the object's ETag.
	ByETag Proof = "etag"
	// ByBytes: both sides were read and compared.
	ByBytes Proof = "bytes"
)

// Match is the outcome of a comparison.
type Match struct {
	Likeness Likeness
	Proof    Proof          // for Identical
	Checksum entry.Checksum // that both sides have, if the proof gave one
	// Digests are those of the parts of Pair.PartSize, if the bytes were read.
	Digests []entry.Digest
}

// Pair is a content and the object that may have its bytes.
type Pair struct {
	Content *store.Content
	Object  entry.Object
	// Head is nil if the object has only been listed. It is then fetched if all else fails.
	Head *store.Head
	// PartSize is the size of the parts that this job would send the content in, or zero.
	PartSize int64
}

// Index finds a path's record, or nil.
type Index interface {
	Lookup(entry.Path) (*entry.Record, error)
}

// Comparer holds contents against one destination's objects. It is safe for concurrent use.
type Comparer struct {
	Destination store.Reader
	Traits      store.Traits // the destination's
	Budget      *pace.Budget
	// Index may be nil. It spares requests, and proves what an opaque ETag cannot.
	Index Index

	// etagsProven is set once some bytes have hashed to an ETag, which a constant would not do.
	etagsProven atomic.Bool
}

// smallObject is a size up to which reading an object costs about what asking after it does.
const smallObject = 1 << 20

// Compare looks for the cheapest proof that is at least as strong as the weakest allowed.
func (c *Comparer) Compare(ctx context.Context, pair Pair, weakest Proof) (Match, error) {
	switch {
	case pair.Content.Size != pair.Object.Size:
		return Match{Likeness: Different}, nil
	case pair.Content.Size == 0:
		return identical(ByBytes), nil
	case weakest == BySize:
		return identical(BySize), nil
	}
	run := &comparison{comparer: c, pair: pair, weakest: weakest}
	for _, test := range run.tests() {
		match, err := test(ctx)
		if err != nil {
			return Match{}, err
		}
		if match.Likeness != Unproven {
			match.Digests = run.digests
			return match, nil
		}
	}
	return unproven, nil
}

// A test is one way to tell. It answers Unproven if it cannot.
type test func(context.Context) (Match, error)

var unproven = Match{Likeness: Unproven}

func identical(proof Proof) Match { return Match{Likeness: Identical, Proof: proof} }

func verdict(same bool, proof Proof) Match {
	if same {
		return identical(proof)
	}
	return Match{Likeness: Different}
}

// tests come cheapest first.
func (c *comparison) tests() []test {
	switch {
	case c.weakest == ByBytes:
		return []test{c.byBytes}
	case c.comparer.Traits.CheapToReread:
		return []test{c.bySourceClaims, c.byBytes}
	case c.pair.Head != nil:
		return []test{c.byEqualETags, c.byChecksum, c.byETag, c.byMetadata}
	case c.pair.Content.Size <= smallObject:
		return []test{c.byETag, c.byRecord, c.byBytes} // hashing it is quicker than finding its record
	}
	return []test{c.byRecord, c.byETag, c.byChecksum, c.byMetadata}
}

// CompareListed reads nothing. It goes by what a remote source and the destination say they hold.
func (c *Comparer) CompareListed(version *entry.Entry, source store.Traits, object *entry.Object) (Match, error) {
	if version.ETag == "" || version.Size != object.Size {
		return unproven, nil
	}
	record, err := c.recordOf(version.Path, object)
	if err != nil {
		return Match{}, err
	}
	// Where the record is of another version, the source has been written since it was copied.
	rewritten := record != nil && !record.Covers(version)
	if source.ETagIsContent && c.equalETagsProve(version, object, rewritten) {
		return identical(ByETag), nil
	}
	if record != nil && !rewritten && WasChecked(record) {
		return identical(ByRecord), nil
	}
	return unproven, nil
}

// equalETagsProve allows for servers that give every object the same ETag. An object
// that was written after its copy must be read, until one has shown the ETags to be real.
func (c *Comparer) equalETagsProve(version *entry.Entry, object *entry.Object, rewritten bool) bool {
	if !c.Traits.ETagIsContent || !entry.SameETag(version.ETag, object.ETag) || !LooksLikeContent(object.ETag) {
		return false
	}
	writtenSince := rewritten || version.ChangeTime.Sec > object.Modified.Unix()
	return !writtenSince || c.etagsProven.Load()
}

// recordOf returns nil unless the object is the one that was recorded for the path.
func (c *Comparer) recordOf(path entry.Path, object *entry.Object) (*entry.Record, error) {
	if c.Index == nil {
		return nil, nil
	}
	record, err := c.Index.Lookup(path)
	if err != nil || !IsRecorded(object, record) {
		return nil, err
	}
	return record, nil
}

// WasChecked is false of an object that was adopted by its size alone.
func WasChecked(record *entry.Record) bool {
	return record.HasDigests() || record.Checksum.Algorithm != entry.NoChecksum
}
