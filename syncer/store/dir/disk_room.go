package dir

import (
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// A write that finds no space does not show that the disk is full: a draft that can never fit may have
// filled it. The largest draft is then removed and its file fails, so that the others can go on. A file's
// size cannot tell that beforehand, since holes and compression may make it fit.

// room keeps count of the drafts of multipart uploads.
type room struct {
	mu     sync.Mutex
	drafts map[entry.Key]*growingDraft
	// releases rises whenever a removed draft may have given its space back.
	releases atomic.Int64
}

type growingDraft struct {
	key     entry.Key
	size    int64
	usage   localfs.Usage // after its last write
	writers int           // they keep its space taken, even once it is removed
	evicted error         // why it was removed
}

// enter counts a writer of the upload's draft, who must call leave.
func (r *room) enter(upload *entry.Upload) *growingDraft {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.drafts == nil {
		r.drafts = map[entry.Key]*growingDraft{}
	}
	growing := r.drafts[upload.Key]
	if growing == nil {
		growing = &growingDraft{key: upload.Key, size: upload.Entry.Size}
		r.drafts[upload.Key] = growing
	}
	growing.writers++
	return growing
}

func (r *room) leave(growing *growingDraft) {
	r.mu.Lock()
	defer r.mu.Unlock()
	growing.writers--
	if growing.evicted != nil {
		r.releases.Add(1)
	}
}

func (r *room) measure(growing *growingDraft, draft *localfs.Draft) {
	usage, err := draft.Usage()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && usage.Bytes >= growing.usage.Bytes {
		growing.usage = usage
	}
}

// evicted returns the failure of a file whose draft was removed, or nil.
func (r *room) evicted(key entry.Key) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if growing := r.drafts[key]; growing != nil {
		return growing.evicted
	}
	return nil
}

func (r *room) forget(key entry.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.drafts, key)
}

// isFull reports whether so few bytes are no use to any restore.
func isFull(free int64, space localfs.Space) bool {
	return free < min(max(space.Total/100, 512<<10), 64<<20)
}

// pickVictim marks the draft that is to go, which may be the writer's own, and enters it. Without
// one, either space is on its way back, or the disk is full whatever is removed.
func (r *room) pickVictim(own *growingDraft, releases int64, space localfs.Space) (victim *growingDraft, spaceReturns bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	victim = own
	spaceReturns = r.releases.Load() != releases
	available := space.Free + own.usage.Bytes
	wanted := own.size
	for _, other := range r.drafts {
		switch {
		case other.usage.Device != own.usage.Device:
		case other.evicted != nil:
			spaceReturns = spaceReturns || other.writers > 0
		case other != own && other.usage.Bytes < other.size:
			available += other.usage.Bytes
			wanted += other.size
			if other.size > victim.size {
				victim = other
			}
		}
	}
	// If all would fit, a quota is used up, or the inodes are.
	if spaceReturns || wanted <= available || isFull(available, space) {
		return nil, spaceReturns
	}
	victim.evicted = entry.WithCure(
		fmt.Errorf("%w: it has %s, and about %s were free", store.ErrNoRoom,
			humanize.IBytes(uint64(victim.size)), humanize.IBytes(uint64(available))),
		"free some space at the destination, or exclude the file")
	victim.writers++
	return victim, true
}

// makeRoom takes the error of a write, and returns the one to go by. Releases are the room's when the write began.
func (d *Disk) makeRoom(cause error, draft *localfs.Draft, own *growingDraft, releases int64) error {
	if !isAny(cause, syscall.ENOSPC, syscall.EDQUOT) {
		return cause
	}
	d.room.measure(own, draft)
	space, err := draft.Space()
	if err != nil {
		return cause
	}
	victim, spaceReturns := d.room.pickVictim(own, releases, space)
	if victim != nil {
		_ = d.writer.Discard(entry.Path(victim.key)) // if this fails, so does the abort of its upload
		d.room.leave(victim)
	}
	switch {
	case victim == own:
		return victim.evicted
	case spaceReturns:
		return &entry.Failure{Class: entry.Transient, Err: fmt.Errorf("write: %w", cause), Cure: entry.CureOf(classify(cause))}
	}
	return cause
}
