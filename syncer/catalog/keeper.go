package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Settings say where a job's catalog is, and what it tells of the job.
type Settings struct {
	// Off withdraws the catalog that the job has kept so far, which would go stale.
	Off     bool
	Archive bool
	// FollowsLinks and SkipsLinks are as in Claims.
	FollowsLinks, SkipsLinks bool
	// Snapshot is as in Header.
	Snapshot bool
	Bucket   Bucket
	Prefix   entry.Key
	Span     entry.Span
	Source   string // absolute
	Filters  json.RawMessage
}

// Keeper keeps one job's catalog in step with its state.
type Keeper struct {
	Settings    Settings
	State       *state.DB
	Destination store.Destination
	Tracker     *events.Tracker
	// IsMass judges a day's departures.
	IsMass     func(state.Deletions) bool
	Continuous bool

	job  state.Job
	turn *semaphore.Weighted
	// partial is for the head that is written in this turn.
	partial bool
}

// NewKeeper completes a Keeper whose exported fields are set.
func NewKeeper(k Keeper, job state.Job) *Keeper {
	k.job = job
	k.turn = semaphore.NewWeighted(1)
	return &k
}

// position is where the Keeper has left off. The state holds it as JSON.
type position struct {
	// Chain has the segments that make up the log, oldest first. Each has a copy in the state's folder.
	Chain []link
	// Written is the time of the newest head that is known of, whoever wrote it.
	Written time.Time
	// Reviewed is for the next head.
	Reviewed time.Time
	// Claims are those of the head.
	Claims Claims
	// Carryover is that of the head.
	Carryover Carryover
	// ReviewedAs is the ID whose earlier logs the state has taken up. Only heads of that ID are complete.
	ReviewedAs entry.JobID
}

func (p *position) isOfAnotherID(id entry.JobID) bool { return p.head() != "" && p.Claims.Job != id }

func (p *position) head() string {
	if len(p.Chain) == 0 {
		return ""
	}
	return p.Chain[len(p.Chain)-1].Name
}

func (p *position) packed() []byte {
	text, _ := json.Marshal(p) // plain values always marshal
	return text
}

func (k *Keeper) progress() (state.Catalog, position, error) { return progressOf(k.State.Reader) }

func progressOf(index *state.Reader) (progress state.Catalog, at position, err error) {
	progress, err = index.Catalog()
	if err == nil && progress.Position != nil {
		err = json.Unmarshal(progress.Position, &at)
	}
	return progress, at, err
}

// Departures says which a call of Publish may announce. The zero value is none.
type Departures struct {
	// GoneBy is a time such that all scans which were called for before it had ended at Known.
	GoneBy time.Time
	Known  time.Time
}

// Publish brings the bucket up to date. If nothing has changed, it makes no request.
func (k *Keeper) Publish(ctx context.Context, departures Departures) error {
	if err := k.turn.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer k.turn.Release(1)
	err := k.announce(departures)
	if err == nil {
		err = k.countMassDeleted()
	}
	if err == nil {
		// Before the journal is read, so that no commit falls between the two unseen.
		k.partial, err = k.State.AnyNeverStored()
		k.partial = k.partial || departures.GoneBy.IsZero() // no scan has ended
	}
	if err == nil {
		err = k.publish(ctx)
	}
	if err == nil || entry.ClassOf(err) == entry.ThisEndpoint || ctx.Err() != nil {
		return err
	}
	return entry.WithCure(fmt.Errorf("write the catalog: %s", entry.Explain(err)),
		"until it is written, a restore may bring deleted files back. Let the credentials write under "+
			string(entry.CatalogFolder)+", or set catalog: false")
}

func (k *Keeper) announce(departures Departures) error {
	waitsForFleet := k.job.Scope != "" // which judges the departures of all its shards together
	if departures.GoneBy.IsZero() || k.Settings.Off || waitsForFleet {
		return nil
	}
	if some, err := k.State.HasDepartures(); !some {
		return err
	}
	rule := state.MassRule{IsMass: k.IsMass}
	if k.Continuous {
		rule.Pause = 3 * period / 2
	}
	return k.State.Announce(departures.GoneBy, departures.Known, rule)
}

func (k *Keeper) countMassDeleted() error {
	if k.job.Scope != "" {
		return k.State.CountMassDeleted(func(state.Deletions) bool { return true }) // the fleet adds them up
	}
	return k.State.CountMassDeleted(k.IsMass)
}

// period is how often the daemon publishes. A departure may take two, and must be in the bucket within 30 s.
const period = 13 * time.Second

// Follow publishes until ctx ends. A departure waits for one period if the changes that came with it are not stored yet,
// and the busy files among those are sent meanwhile.
func (k *Keeper) Follow(ctx context.Context, scannedUntil func() time.Time) error {
	failing := k.Tracker.NewObstacle("the catalog is up to date again")
	defer failing.Drop()
	var ripe Departures
	for {
		if err := pace.Sleep(ctx, period); err != nil {
			return err
		}
		latest := Departures{GoneBy: scannedUntil(), Known: time.Now()}
		behind, err := k.State.Behind(latest.Known, time.Time{})
		if err != nil {
			return err
		}
		if !behind {
			ripe = latest
		}
		switch err := k.Publish(ctx, ripe); {
		case err == nil:
			failing.Clear()
		case ctx.Err() == nil:
			failing.Raise(err)
		}
		if err := k.State.HurryForDepartures(latest.Known); err != nil {
			return err
		}
		ripe = latest
	}
}
