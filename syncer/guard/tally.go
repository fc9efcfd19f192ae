package guard

import (
	"cmp"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// No shard of a fleet can apply this package's rules alone: one deleted file may empty it, it may be too small ever
// to pass a cap, and the new name of its file may lie in another. So each gives a Tally, the rules are applied to
// the sum, and each is then given a Ruling.

// Tally is what the rules weigh, of one shard or of several.
type Tally struct {
	Overwrites state.Overwrites
	Deletions  state.Deletions
	// Departures count those that the catalog has yet to hear of, too.
	Departures state.RecentDepartures

	// These are set if there are any: of folders, too.
	ToAnnounce, ToDelete bool

	// Unlisted is a part of the source that is away or cannot be listed.
	Unlisted *entry.Path `json:",omitempty"`
	// Unstored is a path whose change has failed, waits or is held.
	Unstored *entry.Path `json:",omitempty"`
}

// TallyOf reads a shard's state. It leaves out the departures unless the job keeps a catalog.
func TallyOf(index *state.Reader, keepsCatalog bool, now time.Time) (t Tally, err error) {
	t.Overwrites, err = index.Overwrites(now)
	if err != nil {
		return t, err
	}
	t.Deletions, err = index.Deletions(now)
	if err != nil {
		return t, err
	}
	t.ToDelete, err = index.DeletionsWaiting(now)
	if err != nil {
		return t, err
	}
	if err := t.readUnfinished(index); err != nil || !keepsCatalog {
		return t, err
	}
	return t, t.readDepartures(index)
}

func (t *Tally) readUnfinished(index *state.Reader) error {
	unstored, _, err := index.Unstored(state.NextRun, 1)
	if err != nil {
		return err
	}
	if len(unstored) > 0 {
		t.Unstored = &unstored[0]
	}
	t.Unlisted, err = index.Unlisted()
	return err
}

func (t *Tally) readDepartures(index *state.Reader) (err error) {
	t.Departures, err = index.RecentDepartures()
	if err != nil {
		return err
	}
	unannounced, err := index.UnannouncedFiles()
	if err != nil {
		return err
	}
	t.Departures.Files += unannounced
	t.Departures.Departed += unannounced
	t.Departures.Unmarked = t.Departures.Unmarked || unannounced > 0
	t.ToAnnounce, err = index.HasDepartures()
	return err
}

// Add takes in the tally of another shard.
func (t *Tally) Add(other *Tally) {
	t.Overwrites.Add(other.Overwrites)
	t.Deletions.Files += other.Deletions.Files
	t.Deletions.Waiting += other.Deletions.Waiting
	t.Deletions.Confirmed += other.Deletions.Confirmed
	t.Deletions.Inherited += other.Deletions.Inherited
	t.Deletions.LastDay += other.Deletions.LastDay
	t.Departures.Files += other.Departures.Files
	t.Departures.Departed += other.Departures.Departed
	t.ToAnnounce = t.ToAnnounce || other.ToAnnounce
	t.ToDelete = t.ToDelete || other.ToDelete
	t.Unlisted = cmp.Or(t.Unlisted, other.Unlisted)
	t.Unstored = cmp.Or(t.Unstored, other.Unstored)
}

// IsMassDeparture reports whether the day's departures are a mass change.
func (c DeleteCap) IsMassDeparture(recent state.RecentDepartures) bool {
	return c.Holds(state.Deletions{Files: recent.Files, Waiting: recent.Departed})
}

// Ruling is what a shard is to do about the findings of its last pass. The zero value is nothing.
type Ruling struct {
	Overwrites Verdict `json:",omitempty"`
	Claim      Claim   `json:",omitempty"`
	// NameUnstored comes before the departures of other shards are announced.
	NameUnstored bool `json:",omitempty"`

	// FolderTimes is for a ruling that needs only what ends every run: other shards have written in this one's folders.
	FolderTimes bool `json:",omitempty"`

	// GoneBy says which paths Announce and Deletions are for. It goes by the clock of the shard's worker.
	GoneBy        time.Time `json:",omitzero"`
	Announce      bool      `json:",omitempty"`
	MassDeparture bool      `json:",omitempty"`
	Deletions     Release   `json:",omitempty"`
}

// Claim says which unrecorded objects a shard takes for those of files that have left.
type Claim uint8

const (
	ClaimNone Claim = iota
	// ClaimMarked takes those that bear the job's ID.
	ClaimMarked
	// ClaimLost is for a shard whose records have been lost. Where objects can bear no ID, it takes
	// all of them, and their deletion waits for a confirmation.
	ClaimLost
)
