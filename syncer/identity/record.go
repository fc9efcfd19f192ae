package identity

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// CompareRecord tells whether a content has the bytes that a record was made of. It does not look at the object.
func (c *Comparer) CompareRecord(ctx context.Context, content *store.Content, record *entry.Record) (Likeness, error) {
	switch {
	case content.Size != record.Size:
		return Different, nil
	case content.Size == 0, content.Remote() && etagVouches(content, record):
		return Identical, nil
	case !record.HasDigests():
		return Unproven, nil
	}
	release, err := c.reserveFor(ctx, content)
	if err != nil {
		return NotCompared, err
	}
	defer release()
	same, err := hashing.HasDigests(ctx, content, record.PartSize, record.Parts)
	return verdict(same, ByRecord).Likeness, err
}

// CompareObject is CompareRecord for an object at the destination, which it reads.
func (c *Comparer) CompareObject(ctx context.Context, object *entry.Object, record *entry.Record) (Likeness, error) {
	return c.CompareRecord(ctx, c.open(object), record)
}

// CompareRecords tells whether two records were made of the same bytes.
func CompareRecords(a, b *entry.Record) Likeness {
	switch {
	case a.Size != b.Size:
		return Different
	case a.Size == 0:
		return Identical
	case a.PartSize != b.PartSize, !a.HasDigests(), !b.HasDigests():
		return Unproven
	}
	return verdict(slices.Equal(a.Parts, b.Parts), ByRecord).Likeness
}

// DiffersOnlyInChangeTime is for the ETags of files in a directory, which end in the ctime.
func DiffersOnlyInChangeTime(a, b string) bool {
	ctimeAt := strings.LastIndexByte(a, '-') + 1
	return ctimeAt > 0 && a != b && strings.HasPrefix(b, a[:ctimeAt])
}

// etagVouches reports whether a remote content's ETag shows it to have the recorded bytes.
func etagVouches(content *store.Content, record *entry.Record) bool {
	switch {
	case content.ETag == "", content.ETag != record.ETag:
		return false
	case content.Origin == nil:
		return true // a download's ETag is a strong validator, or a digest
	case record.Checksum.Algorithm == entry.MD5 && hex.EncodeToString(record.Checksum.Sum) == content.ETag:
		return true // the recorded bytes hashed to it
	}
	// Some servers give every object the same ETag, so it counts only with the object's time.
	sameTime := record.ChangeTime == content.ChangeTime
	if record.Links > 0 || content.Links > 0 {
		sameTime = record.ChangeTime.Sec == content.ChangeTime.Sec // a catalog makes the fraction follow the file's names
	}
	return sameTime && record.Recheck != entry.RecheckSource
}
