package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// Facts are all that is known about one key. The zero value of each says that it has not been found out.
type Facts struct {
	Job         identity.Job
	Destination store.Traits

	Source SourceFacts
	Key    KeyFacts
	// Evidence is the job's memory of the key. Its record is another path's if that path had the key and has left.
	Evidence identity.Evidence
	// Listed is what the last audit found at the key, if that has no record.
	Listed   *entry.Object
	Object   ObjectFacts
	Bytes    ByteFacts
	Links    LinkFacts
	Tries    TryFacts
	Deletion DeletionFacts
	Brake    BrakeFacts
	// Obstacles are all that may be in the way of the key.
	Obstacles []Obstacle
}

// Presence is what the source has for a key.
type Presence uint8

const (
	Present Presence = iota
	Excluded
	// Unavailable: its file system is unmounted or swapped, so nothing is known.
	Unavailable
	// Left: the path is no longer in the source.
	Left
	// Retyped: its name is now that of another kind of thing, a file, a link or a folder.
	Retyped
	// InTheWay: it has left, and its object would hide or block that of a path which the source has.
	InTheWay
	// Rekeyed: the same file now has another key.
	Rekeyed
)

type SourceFacts struct {
	Presence Presence
	// Entry has only its Path unless it is Present.
	Entry    entry.Entry
	Remote   bool
	IsObject bool       // it comes from a bucket
	Meta     store.Meta // what its object is to get
	Modified time.Time  // the file's own time, also if it comes from a bucket
	InParts  bool       // it would take several requests

	WaitingSince time.Time
	Attempts     int
	Urgency      entry.Urgency
}

type KeyFacts struct {
	Use  KeyUse
	Name entry.Key
	// Holders are the other paths' records that have the key, for KeyTaken.
	Holders []entry.Record
	// Folding is what was known of the destination when the key was claimed.
	Folding entry.Folding
	// JustListed: the path was found by the scan that followed a listing of the destination.
	JustListed bool
}

// KeyUse says whether a path has its key to itself. Keys that the destination takes for one are one.
type KeyUse uint8

const (
	KeyUnnamed KeyUse = iota
	// KeyNotNeeded: the path is a folder that needs no object.
	KeyNotNeeded
	KeyUnclaimed
	KeyClaimed
	// KeyBusy: another path is writing or deleting it right now.
	KeyBusy
	// KeyTaken: another path's record has it.
	KeyTaken
)

// Look is what came of looking at a key.
type Look uint8

const (
	NotLooked Look = iota
	Missing
	Found
	// Denied: the credentials may not look.
	Denied
)

type ObjectFacts struct {
	Look Look
	Head *store.Head // for Found
	// AsRecord describes the object, once it is known to have the source's bytes.
	AsRecord *entry.Record
	Backup   Backup
}

// Backup is what an exact restore would lose with a file.
type Backup uint8

const (
	BackupUnknown Backup = iota
	// NotAsShown: the user was not shown this very file.
	NotAsShown
	NoBackup
	// BackedUp: the bucket keeps its bytes as a version.
	BackedUp
)

// ByteFacts say which of the source, the object and the record have the same bytes.
type ByteFacts struct {
	SourceAndRecord identity.Likeness
	SourceAndObject identity.Likeness
	ObjectAndRecord identity.Likeness
	// ServerHasThem says whether the server can copy the source's bytes from some object.
	ServerHasThem entry.Answer
}

// LinkFacts concern the other names of a hard-linked file.
type LinkFacts struct {
	Search  SiblingSearch
	Sibling *Sibling      // nil unless the search has found one
	BusyFor time.Duration // for SiblingBusy
	// HasSplit says whether a name that was recorded as the same file is another file now.
	HasSplit entry.Answer
}

// SiblingSearch is how far the search for a Sibling has got.
type SiblingSearch uint8

const (
	NotSearched SiblingSearch = iota
	// SiblingBusy: another name is being stored, and takes its time.
	SiblingBusy
	Searched
)

// TryFacts are what the writes so far have shown.
type TryFacts struct {
	// MayHaveLanded: one of them failed in a way that leaves its outcome open.
	MayHaveLanded bool
	// Refused: the key did not meet a write's condition.
	Refused bool
	// RefusedCreates is how many of them were refused because the key was said to be taken.
	RefusedCreates int
	// Refuted are the ETags that the object is known not to have.
	Refuted       []string
	IfMatchDenied bool
	CopyFailed    bool
	// MoveFailed: the object cannot be set aside, and that is no failure of its own path.
	MoveFailed bool
	// BadCopy is the ETag of this job's own copy of an object that changed meanwhile.
	BadCopy string
}

type DeletionFacts struct {
	// Released: the guard against mass deletion has let this one through.
	Released bool
	// Listed is what a listing has just shown at the key, with its time by this machine's clock. It may be nil.
	Listed *entry.Object
	// For a folder that is InTheWay: how far what is in it has got, and whether any of that is still recorded.
	Contents    RequestFacts
	HasContents bool
}

// BrakeFacts concern the replacement of an old file's bytes.
type BrakeFacts struct {
	Overwrite entry.Overwrite
	// Admitted says whether the guard lets it through without waiting to weigh it with the others.
	Admitted entry.Answer
}

// Obstacle is a file that has the name of one of a key's folders, or a folder that has the key's own name.
type Obstacle struct {
	Path entry.Path
	Key  entry.Key
	// Recorded: the job has a record or a task for it, or for something in it.
	Recorded bool
	// Sample is a path that the source would have if it still had the obstacle. It may be empty for a folder.
	Sample   entry.Path
	InSource entry.Answer
	Request  RequestFacts
	// Look says whether it is still at the destination.
	Look Look
	Head *store.Head // of a file that is Found
}

// RequestFacts say what has come of asking an obstacle to make way.
type RequestFacts struct {
	Made time.Time // zero if nobody has asked
	// Unfinished: some of its tasks are still to end.
	Unfinished bool
	// Failure is why an object could not be moved.
	Failure error
}

// head is what is known of the object: by a look, or else by the listing.
func (f *Facts) head() *store.Head {
	if f.Object.Head == nil && f.Listed != nil {
		return &store.Head{Object: *f.Listed}
	}
	return f.Object.Head
}

func (f *Facts) whose(head *store.Head) identity.Ownership { return f.Job.Whose(head, f.Evidence) }
