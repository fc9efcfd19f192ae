package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// Step is what to do next, and why.
type Step struct {
	Action Action
	Reason Reason

	Until     time.Time       // for Wait, if the end can be foreseen
	Allowance time.Duration   // for Wait: how long a delay the settings explain
	Backoff   entry.Backoff   // for Wait
	Proof     identity.Proof  // for NeedCompare: the weakest that will do
	Condition store.Condition // for Upload and Copy
	Base      *entry.Record   // for those too: the object that is replaced, if its bytes are on record
	Err       error           // for Conflict, Blocked and Hold
	Obstacle  int             // for a step that concerns one: its place in Facts.Obstacles
	// Overwrite is set for a step that concerns an old file with other bytes.
	Overwrite entry.OverwriteStage
}

type Action uint8

// The steps that find out a fact.
const (
	// NeedKey: name the key, and gather what the job remembers of it.
	NeedKey Action = iota
	// NeedClaim: make sure that no other path has the key.
	NeedClaim
	// NeedHead: look at the object.
	NeedHead
	// NeedHash: compare the source with the record.
	NeedHash
	// NeedCompare: compare the source with the object.
	NeedCompare
	// NeedObjectHash: compare the object with the record.
	NeedObjectHash
	// NeedOriginal: find an object from which the server can copy the source's bytes.
	NeedOriginal
	// NeedSibling: find another name of the file that is stored already.
	NeedSibling
	// NeedFormerNames: see whether the names that were one file still are.
	NeedFormerNames
	// NeedBackup: find out what an exact restore would lose with the object.
	NeedBackup
	// NeedAdmission: ask the guard whether an old file's bytes may be replaced at once.
	NeedAdmission
	// NeedObstacleSource: find out whether the source still has an obstacle.
	NeedObstacleSource
	// NeedObstacleHead: look at a file that is an obstacle.
	NeedObstacleHead
)

// The steps that leave the destination as it is.
const (
	Wait Action = iota + NeedObstacleHead + 1
	// Ignore a path that is excluded.
	Ignore
	// Skip a path whose record is still true.
	Skip
	// Keep the destination's version in place of the source's.
	Keep
	// Adopt records an object that was there already.
	Adopt
	// Acknowledge records this job's own write, whose reply never came.
	Acknowledge
	Conflict
	// RequestWay has the tasks of an obstacle set its objects aside.
	RequestWay
	// Blocked fails a path whose obstacle stays.
	Blocked
	// Hold fails a path that the brake on mass change has stopped.
	Hold
	// Retain the object, and the record, of a path that has left.
	Retain
	// Retire is Retain for an object whose path lives on as something else. It gets a record of its own.
	Retire
	// Forget the record, and leave whatever is at its key.
	Forget
)

// The steps that change the destination.
const (
	Upload Action = iota + Forget + 1
	Copy
	// HardLink makes the key another name of the sibling's file.
	HardLink
	// SetAside moves the object to entry.KeptFolder, where it is like that of any deleted file.
	SetAside
	Delete
	// ClearFolder removes a folder that is an obstacle, if it holds nothing but folders.
	ClearFolder
)

var actionNames = [...]string{
	"NeedKey", "NeedClaim", "NeedHead", "NeedHash", "NeedCompare", "NeedObjectHash", "NeedOriginal",
	"NeedSibling", "NeedFormerNames", "NeedBackup", "NeedAdmission",
	"NeedObstacleSource", "NeedObstacleHead",
	"Wait", "Ignore", "Skip", "Keep", "Adopt", "Acknowledge", "Conflict", "RequestWay", "Blocked", "Hold", "Retain", "Retire", "Forget",
	"Upload", "Copy", "HardLink", "SetAside", "Delete", "ClearFolder",
}

func (a Action) String() string { return actionNames[a] }

func (a Action) ChangesDestination() bool { return a >= Upload }

// Reason is why a step is taken, in words for users.
type Reason string

const (
	ReasonExcluded    Reason = "it is excluded"
	ReasonVolumeAway  Reason = "its file system is not there"
	ReasonTooYoung    Reason = "it is younger than ignoreModifiedTimeLessThanSeconds"
	ReasonNotQuiet    Reason = "it was written a moment ago"
	ReasonBusy        Reason = "it keeps changing, so it is sent less often, up to maxLag"
	ReasonUnsteady    Reason = "it is rewritten each time that it is read"
	ReasonUnanswered  Reason = "its file system does not answer"
	ReasonThawing     Reason = "it is archived, and is being thawed"
	ReasonObstacle    Reason = "other objects have to make way first"
	ReasonKeyBusy     Reason = "another path is using its key"
	ReasonSiblingBusy Reason = "another name of the same file is being sent"
	ReasonUnweighed   Reason = "it is an old file with other bytes, and waits until it is known how many there are"
	ReasonHeld        Reason = "held: it is one of more old files with other bytes than maxOverwrites allows"

	ReasonNoObject        Reason = "it is a directory that needs no object of its own"
	ReasonRecorded        Reason = "this version is recorded at the destination"
	ReasonFolderTime      Reason = "only the directory's time has changed, which its object does not hold"
	ReasonSameBytes       Reason = "its bytes and attributes are those that were sent"
	ReasonAlreadyThere    Reason = "the destination has these bytes already"
	ReasonReplyLost       Reason = "it arrived, and only the reply was lost"
	ReasonUploadCompleted Reason = "its upload had completed"

	ReasonNever    Reason = "overwrite: never keeps another version in its place"
	ReasonNotNewer Reason = "overwrite: newer keeps another version in its place"
	ReasonReverse  Reason = "this run is the reverse of another job, and changes nothing that exists"

	ReasonNew         Reason = "the destination does not have it"
	ReasonChanged     Reason = "it has changed since it was sent"
	ReasonDiffers     Reason = "the destination has other bytes"
	ReasonAttributes  Reason = "the destination has its bytes, but not its attributes"
	ReasonHeaders     Reason = "the destination has its bytes, but not the headers or tags that it is to have"
	ReasonInterrupted Reason = "a write of it was cut short"
	ReasonHardLink    Reason = "it is a hard link in the source, and a separate file at the destination"
	ReasonSplit       Reason = "it has become a separate file in the source"
	ReasonBadCopy     Reason = "the object that it was copied from changed meanwhile"

	ReasonDeletesKeep    Reason = "it has left the source, and its object stays (deletes: keep)"
	ReasonDeletionWaits  Reason = "it has left the source, and its object is to be deleted (deletes: mirror)"
	ReasonMirrored       Reason = "it has left the source"
	ReasonRetyped        Reason = "its name now belongs to another file, a link or a folder"
	ReasonInTheWay       Reason = "it has left the source, and a file or folder needs its place"
	ReasonRekeyed        Reason = "it is now stored under another key"
	ReasonNotInTree      Reason = "the tree that is restored does not have it"
	ReasonNoBackup       Reason = "the bucket has no lasting copy of it"
	ReasonKeyPassedOn    Reason = "its key now belongs to another path"
	ReasonObjectMissing  Reason = "its object is gone already"
	ReasonObjectReplaced Reason = "someone has replaced its object"
	ReasonOtherJobs      Reason = "another job wrote its object, and may still need it"
)
