// Package catalog writes and reads what plain objects cannot say: which paths exist, when each
// came and went, the times of folders, hard links, and attributes of any size.
//
// A job's catalog is a log of segments, which never change. The newest is its head, and names
// the others that are still needed. docs/catalog.md has the format.
//
// A Keeper turns the state's journal into segments (keeper.go, publish.go, review.go). Open merges
// the logs that bear on a prefix into a Catalog (open.go, catalog.go). A Source is a bucket's
// listing as a Catalog corrects it (source.go).
package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	format = 1
	magic  = "SYNCCTLG"
	// The trailer has the index's length and checksum, the format, and the magic.
	trailerBytes = 4 + 8 + 4 + len(magic)

	// blockBytes is the size, before compression, at which a block is ended.
	blockBytes = 128 << 10

	// A reader refuses what is past these.
	maxBlockBytes = blockBytes + entry.MaxChangeBytes + 16
	maxIndexBytes = 64 << 20
	maxChain      = 99
)

var (
	errDamaged = errors.New("it is damaged")
	errNewer   = errors.New("it is of a newer format than this agent knows")
)

// Header is what a segment says of its whole log.
type Header struct {
	Claims
	Carryover
	Written time.Time `json:"written"`
	// Reviewed is the time of the newest head that the writer has looked at. It has not taken up a later one of the job's other IDs.
	Reviewed time.Time `json:"reviewed,omitzero"`
	// Host and Source say where the tree was.
	Host   string     `json:"host"`
	Source entry.Path `json:"source"`
	// Continuous is set if a daemon wrote it.
	Continuous bool `json:"continuous,omitempty"`
	// Snapshot is set if a pass over a snapshot wrote it. Unstored then has all that the pass left undone.
	Snapshot bool `json:"snapshot,omitempty"`
	// Partial is set if the source may have had files that the job had yet to store for the first time.
	Partial bool `json:"partial,omitempty"`
	// Chain has the other segments of the log, oldest first.
	Chain []link `json:"chain,omitempty"`
	// Thinning is set only in a prune's record.
	Thinning *Thinning `json:"thinning,omitempty"`
}

// Claims are the part of a header whose change alone is worth a new segment.
type Claims struct {
	Job entry.JobID `json:"job"`
	// Succeeds are the job's other IDs.
	Succeeds []entry.JobID `json:"succeeds,omitempty"`
	Span     entry.Span    `json:"span,omitzero"`
	// Complete says that the log has taken up the job's earlier ones in its span, which then count no more.
	Complete bool `json:"complete"`
	// Retired says that the job has ended. Any other job's entry then counts before this log's.
	Retired bool `json:"retired,omitempty"`
	// Archive says that deleted files stay part of the tree.
	Archive bool            `json:"archive,omitempty"`
	Filters json.RawMessage `json:"filters,omitempty"`
	Mounts  []entry.Path    `json:"mounts,omitempty"`
	// FollowsLinks says that a path may have led through folders whose modes the log does not have.
	FollowsLinks bool `json:"follows_links,omitempty"`
	SkipsLinks   bool `json:"skips_links,omitempty"`
	// Unstored are the first of the paths that had changed when others left, and that are not stored.
	Unstored      []entry.Path `json:"unstored,omitempty"`
	UnstoredCount int64        `json:"unstored_count,omitempty"`
	// Lagging are the first of the busy files whose changes are waiting, but for those that are Unstored.
	Lagging    []entry.Path     `json:"lagging,omitempty"`
	MassChange state.MassChange `json:"mass_change,omitzero"`
}

// link names a segment in its job's folder.
type link struct {
	Name    string `json:"name"`
	Changes int64  `json:"changes"`
}

// index ends a segment.
type index struct {
	Header
	Blocks []block `json:"blocks"`
}

type block struct {
	Last entry.Key `json:"last"`
	Size int64     `json:"size"`
	Sum  uint64    `json:"sum,string"`
}

// place is where a key stands in a segment. All that lies directly in a folder is together, as is all that lies below it.
type place struct{ dir, name []byte }

func placeOf(key []byte) place {
	cut := bytes.LastIndexByte(bytes.TrimSuffix(key, []byte("/")), '/') + 1
	return place{dir: key[:cut], name: key[cut:]}
}

func (p place) compare(other place) int {
	return cmp.Or(bytes.Compare(p.dir, other.dir), bytes.Compare(p.name, other.name))
}
