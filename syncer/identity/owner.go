// Package identity answers two questions, for a sync and for a verification alike:
// whose is this object (owner.go), and does it have these bytes (compare.go)?
//
// It says how strong each proof is, and leaves what follows from it to its callers.
package identity

import (
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Job is who is asking.
type Job struct {
	// ID is in the objects that the job writes now, and FirstID in those from before jobId was set.
	ID, FirstID entry.JobID
	// Sibling has the same source and destination, run by a fleet if this job is not
	// and the reverse. A migration is handed from one to the other, so its objects
	// count as neither this job's nor another's.
	Sibling entry.JobID
	// Retired, if set, is another job that has ended. Its objects count as nobody's.
	Retired entry.JobID
	// Upgraded is when the state was migrated. Records from before do not say whose their objects are.
	Upgraded time.Time
}

// MayBeAnothers reports whether the recorded object may have been adopted from another job.
func (j Job) MayBeAnothers(record *entry.Record) bool {
	return record.Owner != "" || !j.Upgraded.IsZero() && !record.Uploaded.After(j.Upgraded)
}

// Ownership is whose an object is.
type Ownership uint8

const (
	// Foreign: nothing says who wrote it.
	Foreign Ownership = iota
	// Ours: it is the recorded object, or the result of one of this job's writes.
	Ours
	// Altered: it bears this job's ID, but someone has put other bytes under that metadata.
	Altered
	// OtherJob: it bears the ID of another job.
	OtherJob
)

// Evidence is what a job knows of a key. Each field may be empty.
type Evidence struct {
	Record *entry.Record
	// Intent tells of writes that may have landed without being recorded.
	Intent *entry.Intent
	Upload *entry.Upload
	// Disputed is the ETag of an object that was once found in the recorded one's place.
	Disputed string
	// SourceWriter is the ID in the object of a source bucket. A copy of that by some tool has it too.
	SourceWriter entry.JobID
}

// Whose never goes by an ID alone where there is a record: metadata outlives bytes.
func (j Job) Whose(head *store.Head, evidence Evidence) Ownership {
	writer := head.Meta.LastWriter()
	recorded := IsRecorded(&head.Object, evidence.Record)
	switch {
	case CameFromUpload(head, evidence.Upload):
		return Ours
	case recorded && isPlainCopy(head, evidence.Record):
		return Ours
	case j.IsAnother(writer) && writer != evidence.SourceWriter:
		return OtherJob
	case recorded && !j.IsAnother(writer), evidence.hasMark(FileMark(head.Size, head.Meta)):
		return Ours
	case j.is(writer) && wroteTheseBytes(head, evidence):
		return Ours
	case j.is(writer), evidence.disputes(head):
		return Altered
	}
	return Foreign
}

func (j Job) is(id entry.JobID) bool { return id != "" && (id == j.ID || id == j.FirstID) }

// IsAnother reports whether the ID is that of a job with a claim of its own.
func (j Job) IsAnother(id entry.JobID) bool {
	return id != "" && !j.is(id) && id != j.Sibling && id != j.Retired
}

// isPlainCopy is true of a recorded copy whose metadata is just its original's. The ID
// in it is then that of the job that wrote the original.
func isPlainCopy(head *store.Head, record *entry.Record) bool {
	return record.ETag != "" && record.Owner == "" && head.Meta.User[store.MetaCopier] == ""
}

// wroteTheseBytes is for an object that bears this job's ID and is not the recorded one.
func wroteTheseBytes(head *store.Head, evidence Evidence) bool {
	declared := hex.EncodeToString(head.Meta.MD5())
	// The MD5 in a copy's metadata is its original's, and may have been wrong there.
	checkable := declared != "" && HasPlainMD5(head) && head.Meta.User[store.MetaCopier] == ""
	if checkable {
		return entry.SameETag(declared, head.ETag) || evidence.hasMark(declared)
	}
	switch {
	case evidence.disputes(head), !hasTokensSize(head):
		return false
	case evidence.Intent != nil:
		return true // some servers give a multipart object an ETag that counts no parts
	}
	return evidence.Record == nil && hasTokensParts(head)
}

func (e Evidence) disputes(head *store.Head) bool {
	return e.Disputed != "" && entry.SameETag(e.Disputed, head.ETag)
}

func (e Evidence) hasMark(mark string) bool {
	return e.Intent != nil && slices.Contains(e.Intent.Marks, mark)
}

// IsRecorded reports whether the object is the record's. Either may be nil.
func IsRecorded(object *entry.Object, record *entry.Record) bool {
	if object == nil || !record.HasObject() {
		return false
	}
	if record.Path.IsDir() && record.Size == 0 {
		return true // servers on file systems make up the ETags and sizes of markers
	}
	return object.Size == record.Size && entry.SameETag(object.ETag, record.DestETag)
}

// CameFromUpload reports whether the object is the result of that multipart upload, which may be nil.
func CameFromUpload(head *store.Head, upload *entry.Upload) bool {
	return upload != nil && head.Meta.User[store.MetaUpload] == upload.Token && head.Size == upload.Entry.Size
}

// FileMark is what a write to a directory is known by, since a file cannot carry a job's ID.
func FileMark(size int64, meta store.Meta) string {
	modified, _ := meta.ModTime()
	return fmt.Sprintf("%d@%d.%d", size, modified.Sec, modified.Nsec)
}
