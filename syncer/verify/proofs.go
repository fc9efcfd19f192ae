package verify

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

// smallObject is a size up to which reading an object costs about what asking after it does.
const smallObject = 1 << 20

var md5ETag = regexp.MustCompile(`^(?i)[0-9a-f]{32}(-\d+)?$`)

// standsForBytes is true of the ETags that mean the same on any server. Zeros are a placeholder.
func standsForBytes(etag string) bool {
	return md5ETag.MatchString(etag) && strings.Trim(etag[:32], "0") != ""
}

// byVersions reads nothing: it goes by what a remote source and the destination say they hold.
func (c *comparison) byVersions(version *entry.Entry, object *entry.Object) (Proof, error) {
	if transfer.SameETag(version.ETag, object.ETag) && standsForBytes(object.ETag) {
		return ByETag, nil
	}
	record, err := c.recordOf(version.Path, object)
	// Without either, the object was adopted by its size alone.
	if record != nil && record.SameVersion(version) && (len(record.Parts) > 0 || record.Checksum.Algorithm != entry.NoChecksum) {
		return ByRecord, nil
	}
	return "", err
}

// recordOf returns nil unless the object is the one that was recorded for the path.
func (c *comparison) recordOf(path entry.Path, object *entry.Object) (*entry.Record, error) {
	if c.Index == nil {
		return nil, nil
	}
	record, err := c.Index.Lookup(path)
	if record == nil || record.Key != object.Key || !Bears(object, record) {
		return nil, err
	}
	return record, nil
}

// A test gives no proof and no error if it cannot tell.
type test func(context.Context, *store.Content, *entry.Object) (Proof, error)

// prove is for a content and a bucket's object of one size.
func (c *comparison) prove(ctx context.Context, content *store.Content, object *entry.Object) (Proof, error) {
	var tests []test
	switch {
	case content.Size == 0:
		return ByBytes, nil
	case content.Size <= smallObject:
		tests = []test{c.byETag, c.byRecord, c.byBytes} // hashing it is quicker than finding its record
	default:
		tests = []test{c.byRecord, c.byETag, c.byChecksum}
	}
	for _, test := range tests {
		if proof, err := test(ctx, content, object); proof != "" || err != nil {
			return proof, err
		}
	}
	return "", errUnproven
}

func (c *comparison) byBytes(ctx context.Context, content *store.Content, object *entry.Object) (Proof, error) {
	return ByBytes, c.compareBytes(ctx, content, object)
}

func (c *comparison) byETag(ctx context.Context, content *store.Content, object *entry.Object) (Proof, error) {
	bare := *content
	bare.Origin = nil // so that ETags which stand for no bytes are not held against each other
	likeness, err := c.likeness(ctx, &bare, &store.Head{Object: *object})
	if likeness == transfer.Identical {
		return ByETag, err
	}
	return "", err
}

func (c *comparison) byRecord(ctx context.Context, content *store.Content, object *entry.Object) (Proof, error) {
	if content.Meta != nil {
		return c.byVersions(&content.Entry, object)
	}
	record, err := c.recordOf(content.Path, object)
	if record == nil || len(record.Parts) == 0 || slices.Contains(record.Parts, entry.Digest{}) {
		return "", err
	}
	return ByRecord, compareDigests(ctx, content, record)
}

// byChecksum lets an MD5 in the metadata show a difference, but never likeness: it
// is only what a writer claimed, and outlives the bytes that it was claimed for.
func (c *comparison) byChecksum(ctx context.Context, content *store.Content, object *entry.Object) (Proof, error) {
	head, err := c.Destination.Head(ctx, object.Key)
	if err != nil {
		return "", err
	}
	var proof Proof
	for _, claim := range []*store.Head{{Meta: head.Meta}, {Checksums: head.Checksums}} {
		switch likeness, err := c.likeness(ctx, content, claim); {
		case err != nil:
			return "", err
		case likeness == transfer.Different:
			return "", otherBytes
		case likeness == transfer.Identical && claim.Checksums != nil:
			proof = ByChecksum
		}
	}
	return proof, nil
}

// hasETag reads a local destination's file, to spare fetching the source's object.
// If it cannot, comparing the bytes will say why.
func (c *comparison) hasETag(ctx context.Context, local *store.Head, etag string) bool {
	if !standsForBytes(etag) {
		return false
	}
	file, err := local.Open(ctx)
	if err != nil {
		return false
	}
	defer file.Close()
	proof, _ := c.byETag(ctx, file, &entry.Object{ETag: etag})
	return proof != ""
}

func (c *comparison) likeness(ctx context.Context, content *store.Content, head *store.Head) (transfer.Likeness, error) {
	if content.Meta != nil {
		held := min(content.Size, chunkSize)
		if err := c.Budget.Reserve(ctx, held); err != nil {
			return transfer.Unproven, err
		}
		defer c.Budget.Release(held)
	}
	likeness, _, err := transfer.Compare(ctx, content, head, io.Discard)
	return likeness, err
}
