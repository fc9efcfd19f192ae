package entry

import (
	"strings"
	"time"
)

// Ref names exactly one object.
type Ref struct {
	Key  Key
	ETag string
	// VersionID is empty unless the bucket keeps versions.
	VersionID string
	// Noncurrent has it read by its VersionID, since a later version may have its key. That takes a right of its own.
	Noncurrent bool
}

// Object is what a listing of a destination tells about a key.
type Object struct {
	Key      Key
	Size     int64
	ETag     string
	Modified time.Time
	Archived bool // it must be thawed before it can be read
	// VersionID comes only with a look at the object itself.
	VersionID string
}

func (o *Object) Ref() Ref { return Ref{Key: o.Key, ETag: o.ETag, VersionID: o.VersionID} }

// AsEntry is the object as a source's path.
func (o *Object) AsEntry() Entry {
	modified := Time{Sec: o.Modified.Unix()} // only listings have fractions
	return Entry{Path: Path(o.Key), Size: o.Size, ETag: strings.ToLower(o.ETag), ModTime: modified, ChangeTime: modified}
}

// AsObject is the reverse of Object.AsEntry.
func (e *Entry) AsObject() Object {
	return Object{Key: Key(e.Path), Size: e.Size, ETag: e.ETag, Modified: e.ChangeTime.Std()}
}

// ETagAlias lets a file in a directory keep its ETag for as long as its stat gives the ETag Stat.
type ETagAlias struct{ Stat, ETag string }

// SameETag ignores case, which some providers change between calls.
func SameETag(a, b string) bool { return strings.EqualFold(a, b) }

// The agent's own folders under a destination's prefix.
const (
	OwnFolder Key = ".sync-agent/"
	// KeptFolder holds the objects that were set aside, because they stood in a live path's way.
	KeptFolder    = OwnFolder + "kept/"
	CatalogFolder = OwnFolder + "catalog/"
)

// Reserved reports whether the key lies in one of the agent's own folders. Those of
// a job with a longer prefix count too.
func (k Key) Reserved() bool {
	if !strings.Contains(string(k), string(OwnFolder)) {
		return false
	}
	rooted := "/" + string(k)
	return strings.Contains(rooted, "/"+string(KeptFolder)) || strings.Contains(rooted, "/"+string(CatalogFolder))
}

// InCatalog reports whether the key lies in a catalog's folder, at any depth.
func (k Key) InCatalog() bool {
	return k.Reserved() && strings.Contains("/"+string(k), "/"+string(CatalogFolder))
}
