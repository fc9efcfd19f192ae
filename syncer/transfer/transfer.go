// Package transfer moves bytes: whole, in parts that survive a restart, or by a copy
// on the server. It is told what to write and on which condition, and decides nothing.
//
// Bytes are hashed so that the server can check them, a download is held against what
// its source claims of it (claim.go), and the source is checked again before anything
// is committed. A key therefore holds one whole version or is left as it was.
package transfer

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Settings are the user's choices.
type Settings struct {
	// Files of Threshold bytes or more go in parts of PartSize. Zero is automatic.
	Threshold, PartSize int64
	WholeMD5            bool // multipart objects get the whole file's MD5 too
}

type Options struct {
	Settings    Settings
	Destination store.Destination
	Journal     Journal
	Endpoints   pace.Endpoints
	Budget      *pace.Budget
	Denials     *events.Denials
	Tracker     *events.Tracker
}

// Mover moves bytes to one destination, for many writes at once.
type Mover struct {
	settings    Settings
	destination store.Destination
	limits      store.Limits
	largestBody atomic.Int64 // as in the limits, but kept up to date
	endpoints   pace.Endpoints
	denials     *events.Denials
	tracker     *events.Tracker
	checkpoints *checkpoints
	reader      *pieceReader
	parts       *partLimiter
	uploads     *semaphore.Weighted

	relays                  relayRecord
	wholeETags, partedETags etagRecord
}

func New(opts Options) (*Mover, error) {
	checkpoints, err := loadCheckpoints(opts.Journal)
	if err != nil {
		return nil, err
	}
	m := &Mover{
		settings:    opts.Settings,
		destination: opts.Destination,
		limits:      opts.Destination.Limits(),
		endpoints:   opts.Endpoints,
		denials:     opts.Denials,
		tracker:     opts.Tracker,
		checkpoints: checkpoints,
		reader:      &pieceReader{budget: opts.Budget},
		parts:       newPartLimiter(),
		uploads:     semaphore.NewWeighted(openParts),
	}
	m.largestBody.Store(m.limits.LargestBody)
	return m, nil
}

// Write is a content on its way to a key.
type Write struct {
	Input  *Input
	Target store.Target
	// Checkpoint is the path's multipart upload, or nil. The Mover keeps it up to date.
	Checkpoint *entry.Upload
	// Bases are earlier versions at the destination, whose unchanged parts may be copied.
	Bases []*entry.Record
	// Restart is for a write whose upload was lost. It begins anew, and copies no parts.
	Restart bool
	// KeepsMD5 gives even a multipart object the MD5 of all its bytes, since its predecessor had one.
	KeepsMD5 bool
	// Announce is called just before the request that changes the key.
	Announce func(likelyETag string) error
	// Progress is told of bytes as the server acknowledges them, and whether they were sent.
	Progress func(bytes int64, sent bool)
}

// Result is the object that a write has made.
type Result struct {
	store.Written
	Checksum entry.Checksum
	PartSize int64
	Digests  []entry.Digest
	Copied   bool // none of its bytes were sent
}

var (
	// ErrUploadLost says that a multipart upload cannot go on. It may have completed, and its reply been lost.
	ErrUploadLost = errors.New("the upload could not be completed")
	// ErrDamaged says that a remote source's bytes do not have the checksum that it states.
	ErrDamaged = errors.New("it arrived damaged")
)

// Upload sends the content. It fails with entry.ErrChanged if that would not hold still.
func (m *Mover) Upload(ctx context.Context, w *Write) (Result, error) {
	if err := w.Input.thaw(ctx); err != nil {
		return Result{}, err
	}
	for {
		largest := m.largestBody.Load()
		result, err := m.send(ctx, w)
		switch {
		case errors.Is(err, store.ErrTooLarge) && m.lowersLargestBody(largest):
		case errors.Is(err, ErrDamaged) && !w.Input.readAgain.Swap(true):
			if err := m.forgetRead(ctx, w); err != nil {
				return Result{}, err
			}
		default:
			return result, err
		}
	}
}

// forgetRead has the next try fetch all the bytes anew.
func (m *Mover) forgetRead(ctx context.Context, w *Write) error {
	if content := w.Input.Content; content.Done != nil {
		content.Done(0, content.Size)
	}
	if w.Checkpoint == nil {
		return nil
	}
	if err := m.Abandon(ctx, w.Checkpoint); err != nil {
		return err
	}
	w.Checkpoint = nil
	return nil
}

func (m *Mover) send(ctx context.Context, w *Write) (Result, error) {
	if m.PartSize(w.Input.Content) == 0 {
		return m.putWhole(ctx, w)
	}
	return m.putInParts(ctx, w)
}

// ConcernsOneRequest reports whether an error leaves other ways to the same end open.
func ConcernsOneRequest(ctx context.Context, err error) bool {
	return entry.ClassOf(err) == entry.ThisFile && ctx.Err() == nil
}
