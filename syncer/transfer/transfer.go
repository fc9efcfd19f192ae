// Package transfer brings one object in line with one version of a path, by the
// cheapest way that is safe: doing nothing, adopting what is there, copying on
// the server, or sending the bytes, whole or in parts that survive a restart.
//
// Bytes are hashed before they are sent, so that the server can check them, and
// the source is checked again before anything is committed. A key therefore
// holds one whole version or is left as it was.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Settings are the user's choices.
type Settings struct {
	Overwrite Overwrite
	Adopt     Proof
	// Files of Threshold bytes or more go in parts of PartSize. Zero is automatic.
	Threshold, PartSize int64
	WholeMD5            bool // multipart objects get the whole file's MD5 too
	Resend              bool // everything is sent, whatever is recorded or already there
	DryRun              bool
}

type Options struct {
	Settings
	Destination store.Destination
	Journal     Journal
	Writer      string // see store.MetaWriter
	Endpoints   pace.Endpoints
	Budget      *pace.Budget
	// Unchecked is told, maybe often, of each check that the credentials do not allow.
	Unchecked func(Check)
}

// Journal keeps the checkpoints of multipart uploads.
type Journal interface {
	SaveUpload(*entry.Upload) error
	SavePart(entry.Path, entry.Part) error
	DropUpload(entry.Path) error
}

// Check is a safeguard, worded to follow "could not".
type Check string

const (
	CheckOccupant Check = "look at objects before replacing them"
	CheckParts    Check = "compare resumed uploads with the server's list of parts"
	CheckAbort    Check = "abort unfinished uploads, whose parts stay stored until a lifecycle rule removes them"
)

// Mover moves objects to one destination, many at once.
type Mover struct {
	Options
	limits  store.Limits
	parts   *turnstile
	large   *semaphore.Weighted
	buffers buffers
}

func New(opts Options) *Mover {
	go store.LoadContentTypes()
	return &Mover{
		Options: opts, limits: opts.Destination.Limits(),
		parts: newTurnstile(), large: semaphore.NewWeighted(openParts),
	}
}

// Request is a content to move, and all that is known about its key.
type Request struct {
	*store.Content
	Key      entry.Key
	Prior    *entry.Record // our record of the object at Key
	Twin     *entry.Record // a record under another key that may have the same bytes
	Stranger *entry.Object // what a listing showed at Key, if there is no Prior
	Upload   *entry.Upload // the path's checkpoint
	// Interrupted is set if an earlier try may have written the key without recording it.
	Interrupted bool
	Marks       []string // of those tries
	// Restless is set for a file that is not expected to hold still. It is read once
	// more, beforehand, so that it can be sent though it grows.
	Restless bool
	// Moment is how long the bytes of a restless file must last, if they are new.
	Moment time.Duration
	// Intend, if set, is called before each write to the key.
	Intend func(entry.Intent) error
	// Progress is told of bytes as the server acknowledges them, and whether they were sent.
	Progress func(bytes int64, sent bool)
}

// Action is the way that a move took.
type Action uint8

const (
	Unchanged Action = iota
	Kept             // the overwrite policy left another version in place
	Adopted
	Copied
	Sent
)

type Result struct {
	Action Action
	Record *entry.Record // nil if Kept
	// Stale is set if the source has moved on from the version in Record.
	Stale      bool
	XattrsLost bool
}

// move is one request under way, and what it has learnt so far.
type move struct {
	xattrsLost bool // the destination could not keep them

	*Mover
	Request
	target store.Target

	// Of the source.
	unsure   bool // its stat cannot be trusted yet
	stale    bool // it has moved on since it was opened
	modified time.Time
	pinned   *entry.Digest          // see pin
	compared map[*entry.Record]bool // what sameBytes has found

	// Of the key.
	recorded bool        // the request came with a Prior
	occupant *store.Head // an object that we have no record of and may replace
	wrote    bool        // a write of ours may have reached it
	refused  bool        // a conditional write has failed
	blind    bool        // it cannot be looked at
	guesswork

	// Of the upload.
	uploadSpoilt bool // it cannot be carried on
	startedOver  bool
	noReuse      bool // parts are not to be copied
}

// Move fails with entry.ErrChanged if the source would not hold still. It leaves
// a checkpoint behind only if it fails in a way that a later Move can resume.
func (m *Mover) Move(ctx context.Context, request Request) (Result, error) {
	if request.Size > m.limits.MaxObjectSize {
		return Result{}, entry.Refusal(fmt.Sprintf("it has %s, and the destination holds at most %s",
			humanize.IBytes(uint64(request.Size)), humanize.IBytes(uint64(m.limits.MaxObjectSize))), "split or exclude it")
	}
	mv := &move{Mover: m, Request: request, recorded: request.Prior != nil}
	if request.Restless && request.File != nil {
		if err := mv.pin(ctx); err != nil {
			return Result{}, err
		}
	}
	mv.unsure = request.Unsure(time.Now())
	mv.target = store.Target{Key: request.Key, Path: request.Path, Meta: store.MetaOf(request.Content, m.limits.MetadataBytes)}
	mv.modified = modTimeOf(mv.target.Meta, request.ModTime)
	if !mv.remote() {
		mv.target.Meta.User[store.MetaWriter] = m.Writer
	} else if mv.target.Meta.Fits(m.limits.MetadataBytes) {
		mv.target.Meta.User[store.MetaCopier] = m.Writer
	}
	result, err := mv.run(ctx)
	if mv.Upload != nil && (err == nil || mv.uploadSpoilt && ctx.Err() == nil ||
		errors.Is(err, entry.ErrChanged) || errors.Is(err, ErrConflict) || errors.Is(err, errDamaged)) {
		if abandonErr := m.Abandon(ctx, mv.Upload); abandonErr != nil {
			return Result{}, abandonErr
		}
	}
	if err == nil && result.Record != nil && request.Kind == entry.Link {
		target := make([]byte, request.Size)
		err = request.ReadAt(ctx, target, 0)
		result.Record.Target = string(target)
	}
	return result, err
}

// run trusts the record first, and looks at the key when a write proves it wrong.
func (m *move) run(ctx context.Context) (result Result, err error) {
	look := m.mustLook()
	for try := 0; try < 4+len(m.refuted) && try < 4+maxMarks; try++ {
		result, err = m.attempt(ctx, look)
		switch {
		case errors.Is(err, store.ErrPrecondition), errors.Is(err, errStartOver):
			m.Interrupted = m.Interrupted || errors.Is(err, store.ErrRepeated)
			m.refused = m.refused || errors.Is(err, store.ErrPrecondition)
			look = true
			m.refute(err)
		case errors.Is(err, store.ErrDenied) && m.guessed && m.owned:
			m.guessed, look = false, false // as for any recorded object, below
		case errors.Is(err, store.ErrDenied) && m.guessed:
			return result, m.blindConflict()
		case errors.Is(err, store.ErrDenied) && m.target.IfETag != "" && !m.blind:
			m.blind, look = true, false // on AWS, If-Match takes the right to read
			m.Unchecked(CheckOccupant)
		default:
			return result, err
		}
	}
	if errors.Is(err, store.ErrPrecondition) && m.target.IfAbsent {
		// Each look has found nothing there.
		err = entry.WithCure(err, "a folder of this name may be in the way at the destination; remove it there")
	}
	return result, err
}

func (m *move) attempt(ctx context.Context, look bool) (Result, error) {
	if look {
		if result, done, err := m.inspect(ctx); done || err != nil {
			return result, err
		}
	}
	if m.Prior != nil {
		if result, done, err := m.overPrior(ctx); done || err != nil {
			return result, err
		}
	}
	if m.Thaw != nil && !m.DryRun {
		if err := m.Thaw(ctx); err != nil {
			return Result{}, err
		}
	}
	m.target.Condition = m.condition()
	if result, done, err := m.copyWhole(ctx); done || err != nil {
		return result, err
	}
	if m.DryRun {
		m.Progress(m.Size, true)
		return m.result(Sent, entry.Record{DestETag: dryRunETag}), nil
	}
	if m.partSize() == 0 {
		return m.putWhole(ctx)
	}
	return m.putInParts(ctx)
}

// dryRunETag stands in the dry run's throwaway state for an object never written.
const dryRunETag = "dry-run"

// result completes a record that so far describes only the object.
func (m *move) result(action Action, object entry.Record) Result {
	object.Entry, object.Key, object.Gone, object.Doubt = m.Entry, m.Key, time.Time{}, entry.NoDoubt
	if action != Unchanged {
		object.Uploaded = time.Now()
	}
	if m.unsure {
		object.Doubt = entry.DoubtSource
	}
	return Result{Action: action, Record: &object, Stale: m.stale, XattrsLost: action >= Copied && (m.xattrsLost || m.target.Meta.XattrsLost())}
}

func (m *move) remote() bool { return m.Meta != nil }

// SameETag ignores case, which some providers change between calls.
func SameETag(a, b string) bool { return strings.EqualFold(a, b) }
