package entry

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"time"
)

// Upload is the checkpoint of a multipart upload: a plain value, from which any
// process with the same source can carry on.
type Upload struct {
	Entry     Entry
	Key       Key
	ID        string // empty until the server has answered the request that begins it
	Token     string // in the object's metadata, to tell whether this upload completed
	Algorithm Algorithm
	PartSize  int64
	Began     time.Time
	Parts     []Part
}

// Part is a piece of an upload that the server has acknowledged.
type Part struct {
	Number   int // from 1
	Size     int64
	ETag     string
	Checksum Checksum
	Digest   Digest
	// SourceSum is what a download's part adds to the check of the whole against its source.
	SourceSum []byte
}

// Digests are those of the parts, in order.
func (u *Upload) Digests() []Digest {
	digests := make([]Digest, len(u.Parts))
	for i := range u.Parts {
		digests[i] = u.Parts[i].Digest
	}
	return digests
}

// IsOf reports whether the server has begun the upload, for this very version and key.
func (u *Upload) IsOf(key Key, version *Entry) bool {
	return u.ID != "" && u.Key == key && u.Entry.SameVersion(version)
}

// HasAllParts is false also of an upload that another machine has finished.
func (u *Upload) HasAllParts() bool {
	return int64(len(u.Parts))*u.PartSize >= u.Entry.Size
}

// JoinedETag is what S3 makes of the ETags of the parts.
func (u *Upload) JoinedETag() string {
	hasher := md5.New()
	for _, part := range u.Parts {
		sum, _ := hex.DecodeString(part.ETag) // of any other kind of ETag nothing can be foreseen
		hasher.Write(sum)
	}
	return fmt.Sprintf("%x-%d", hasher.Sum(nil), len(u.Parts))
}
