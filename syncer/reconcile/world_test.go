package reconcile

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

const (
	thisJob  entry.JobID = "this-job"
	otherJob entry.JobID = "other-job"
	thePath  entry.Path  = "d/file"
)

var (
	bucket    = store.Traits{KeepsMetadata: true, ETagIsContent: true, Conditional: true}
	directory = store.Traits{Hierarchical: true, CheapToReread: true, Conditional: true}
	now       = time.Unix(1_000_000, 0)
)

// version is a file's bytes and attributes.
type version struct {
	bytes    string
	modified int64
	mode     uint32
}

func file(bytes string, modified int64) version {
	return version{bytes, modified, entry.ModeFile | 0o644}
}

func (v version) withMode(mode uint32) version {
	v.mode = mode
	return v
}

func (v version) entry() entry.Entry {
	e := entry.Entry{Path: thePath, Size: int64(len(v.bytes)), ModTime: entry.Time{Sec: v.modified}, Attrs: entry.Attrs{Mode: v.mode}}
	e.ChangeTime = entry.Time{Sec: v.modified, Nsec: int32(v.bytes[0])} // a write moves it, whatever is done to the mtime
	if v.mode&entry.ModeType == entry.ModeLink {
		e.Kind = entry.Link
	}
	return e
}

func (v version) meta() store.Meta { return store.MetaOf(&store.Content{Entry: v.entry()}, 0) }

// object is what is really at the key.
type object struct {
	version
	writer entry.JobID // empty for another tool
	// altered has the bytes that someone has put under the version's metadata, or is empty.
	altered string
	// touched counts changes to a file in a directory that leave its bytes alone.
	touched int
}

func writtenBy(writer entry.JobID, v version) *object { return &object{version: v, writer: writer} }

func (o *object) edit() *object {
	o.altered = "fix"
	return o
}

func (o *object) content() string {
	if o.altered != "" {
		return o.altered
	}
	return o.bytes
}

func md5Of(bytes string) []byte {
	sum := md5.Sum([]byte(bytes))
	return sum[:]
}

func (o *object) head(traits store.Traits) *store.Head {
	head := &store.Head{
		Object: entry.Object{Key: entry.Key(thePath), Size: int64(len(o.content())), ETag: hex.EncodeToString(md5Of(o.content()))},
		Meta:   o.meta(),
	}
	if !traits.KeepsMetadata {
		head.ETag = fmt.Sprintf("stat-%s-%d-%o-%d", o.content(), o.modified, o.mode, o.touched)
	} else if o.writer != "" {
		head.Meta.User[store.MetaWriter] = string(o.writer)
		head.Meta.SetMD5(md5Of(o.bytes))
	}
	return head
}

// world is the truth about one key, of which Decide sees only what it asks for.
type world struct {
	traits   store.Traits
	policy   Policy
	presence Presence
	source   version
	object   *object // nil if the key is empty
	recorded *object // as it was when it was recorded, or nil
	// interrupted is a write that the job has noted and not recorded, or nil.
	interrupted *version

	recheck   entry.Recheck
	listed    bool // an audit has seen the object
	mayNotSee bool
	released  bool
	disputed  bool   // an earlier run has found the object in the recorded one's place
	keyUse    KeyUse // what a claim finds; KeyClaimed if it is not set
	backup    Backup
	holders   []entry.Record
}

// history is what came of following Decide's steps.
type history struct {
	steps     []Action // but for the naming and the claim of the key
	last      Step
	destroyed *object // whose bytes a step has replaced or deleted
	setAside  bool
}

func (w *world) facts() *Facts {
	f := &Facts{
		Job:         identity.Job{ID: thisJob, FirstID: thisJob},
		Destination: w.traits,
		Source:      SourceFacts{Presence: w.presence, Entry: entry.Entry{Path: thePath}},
		Deletion:    DeletionFacts{Released: w.released},
	}
	if w.presence == Present {
		f.Source.Entry = w.source.entry()
		f.Source.Meta = w.source.meta()
		f.Source.Modified = time.Unix(w.source.modified, 0)
	} else {
		f.Key.Name = entry.Key(thePath)
	}
	if w.recorded != nil {
		record := &entry.Record{Entry: w.recorded.entry(), Recheck: w.recheck}
		record.SetRef(w.recorded.head(w.traits).Ref())
		if w.recorded.writer == otherJob && w.traits.KeepsMetadata {
			record.Owner = otherJob
		}
		if w.presence == Left {
			record.Gone = now
		}
		f.Evidence.Record = record
	} else if w.listed && w.object != nil {
		f.Listed = &w.object.head(w.traits).Object
		f.Listed.Modified = time.Unix(w.object.modified, 0)
	}
	if w.disputed {
		f.Evidence.Disputed = w.object.head(w.traits).ETag
	}
	if v := w.interrupted; v != nil {
		mark := hex.EncodeToString(md5Of(v.bytes))
		if !w.traits.KeepsMetadata {
			mark = identity.FileMark(int64(len(v.bytes)), v.meta())
		}
		f.Evidence.Intent = &entry.Intent{Key: entry.Key(thePath), Marks: []string{mark}}
	}
	return f
}

const mostSteps = 20

// follow takes Decide's steps to their end, as a Reconciler would against a store that enforces conditions.
func (w *world) follow() (history, error) {
	var h history
	f := w.facts()
	for range mostSteps {
		h.last = Decide(f, &w.policy, now)
		if h.last.Action != NeedKey && h.last.Action != NeedClaim && h.last.Action != NeedOriginal {
			h.steps = append(h.steps, h.last.Action)
		}
		if done := w.take(f, &h); done {
			return h, nil
		}
	}
	return h, fmt.Errorf("no end after %v", h.steps)
}

func (w *world) take(f *Facts, h *history) (done bool) {
	switch h.last.Action {
	case NeedKey:
		f.Key = KeyFacts{Use: KeyUnclaimed, Name: entry.Key(thePath)}
	case NeedClaim:
		f.Key.Use = max(w.keyUse, KeyClaimed)
		f.Key.Holders = w.holders
	case NeedHead:
		w.look(f)
	case NeedBackup:
		f.Object.Backup = w.backup
	case NeedHash:
		f.Bytes.SourceAndRecord = likeness(w.source.bytes, w.recorded.content())
	case NeedCompare:
		f.Bytes.SourceAndObject = likeness(w.source.bytes, w.object.content())
	case NeedObjectHash:
		f.Bytes.ObjectAndRecord = likeness(w.object.content(), w.recorded.content())
	case NeedOriginal:
		f.Bytes.ServerHasThem = entry.No
	case SetAside:
		h.setAside = true
		w.object = nil
		f.Object = ObjectFacts{Look: Missing}
		return w.presence != Present
	case Delete:
		h.destroyed = w.object
		w.object = nil
		return true
	case Upload, Copy:
		return w.write(f, h)
	default:
		return true
	}
	return false
}

func (w *world) look(f *Facts) {
	f.Bytes = ByteFacts{SourceAndRecord: f.Bytes.SourceAndRecord}
	switch {
	case w.mayNotSee:
		f.Object = ObjectFacts{Look: Denied}
	case w.object == nil:
		f.Object = ObjectFacts{Look: Missing}
	default:
		f.Object = ObjectFacts{Look: Found, Head: w.object.head(w.traits)}
	}
}

func (w *world) write(f *Facts, h *history) (done bool) {
	condition := h.last.Condition
	hasETag := w.object != nil && w.object.head(w.traits).ETag == condition.IfETag
	if condition.IfAbsent && w.object != nil || condition.IfETag != "" && !hasETag {
		f.Tries.Refused = true
		f.Tries.Refuted = append(f.Tries.Refuted, condition.IfETag)
		f.Object = ObjectFacts{}
		return false
	}
	h.destroyed = w.object
	w.object = writtenBy(thisJob, w.source)
	return true
}

func likeness(a, b string) identity.Likeness {
	if a == b {
		return identity.Identical
	}
	return identity.Different
}

func (h *history) took(action Action) bool { return slices.Contains(h.steps, action) }
