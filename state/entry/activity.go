package entry

import (
	"cmp"
	"slices"
)

// Activity counts what has happened to a tree's files and links. A rename is one added and one deleted.
type Activity struct {
	Added   int64 `json:"added"`
	Changed int64 `json:"changed"`
	Deleted int64 `json:"deleted"`
	// Bytes is the size of the files that were added, or whose bytes changed.
	Bytes int64 `json:"bytes"`
}

func (a Activity) Plus(b Activity) Activity {
	return Activity{Added: a.Added + b.Added, Changed: a.Changed + b.Changed, Deleted: a.Deleted + b.Deleted, Bytes: a.Bytes + b.Bytes}
}

// Since is what a running total has gained. No count is negative, even if a state has been put back from a backup.
func (a Activity) Since(earlier Activity) Activity {
	return Activity{
		Added:   max(a.Added-earlier.Added, 0),
		Changed: max(a.Changed-earlier.Changed, 0),
		Deleted: max(a.Deleted-earlier.Deleted, 0),
		Bytes:   max(a.Bytes-earlier.Bytes, 0),
	}
}

// Count adds the step from one record of a path to the next. Each is nil if the path is not in the tree.
func (a *Activity) Count(former, next *Record) {
	either := cmp.Or(former, next)
	if either == nil || either.Path.IsDir() || Key(either.Path).Reserved() {
		return
	}
	switch {
	case next == nil:
		a.Deleted++
	case former == nil:
		a.Added++
		a.Bytes += next.Size
	case !next.ShowsBytesOf(former):
		a.Changed++
		a.Bytes += next.Size
	case !next.HasAttributesOf(former):
		a.Changed++
	}
}

// ShowsBytesOf is for reports. It trusts an ETag where digests are lacking, so nothing may be replaced or deleted on its word.
func (r *Record) ShowsBytesOf(other *Record) bool {
	switch {
	case r.Size != other.Size, r.Kind != other.Kind:
		return false
	case r.HasDigests() && other.HasDigests() && r.PartSize == other.PartSize:
		return slices.Equal(r.Parts, other.Parts)
	}
	return r.Size == 0 || SameETag(r.DestETag, other.DestETag)
}

func (r *Record) HasAttributesOf(other *Record) bool {
	return r.Attrs == other.Attrs && r.ModTime == other.ModTime
}
