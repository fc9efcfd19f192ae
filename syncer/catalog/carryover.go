package catalog

import (
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// Carryover is what each head carries on from its writer's earlier ones, so that a reader of the history can skip those.
type Carryover struct {
	// Totals are all that the writer has recorded. Writing the log anew, or taking another up, adds nothing.
	Totals entry.Activity `json:"totals,omitzero"`
	// WriterCreated is before the writer's first head.
	WriterCreated time.Time `json:"writer_created,omitzero"`
	// LastMassChange stays when a user has confirmed it.
	LastMassChange state.MassChange `json:"last_mass_change,omitzero"`
	// Forgotten is the latest time at which the job may have had a key of which the log has no entry.
	Forgotten time.Time `json:"forgotten,omitzero"`
}

// droppedKeysStay is for how long a log has the entry of a key that it no longer claims.
// The search for a key that has none goes back about that far with each step.
const droppedKeysStay = 7 * 24 * time.Hour

// carryOver fills in the carryover of a head that takes in the journal through that row.
func (k *Keeper) carryOver(header *Header, at *position, lastRow int64) error {
	activity, err := k.State.JournalActivity(lastRow)
	if err != nil {
		return err
	}
	header.Carryover = at.Carryover
	header.Totals = at.Carryover.Totals.Plus(activity)
	header.WriterCreated = k.job.Created
	if !header.MassChange.Began.IsZero() {
		header.LastMassChange = header.MassChange
	}
	if beginsAnew := at.head() == ""; beginsAnew {
		header.Forgotten = header.Written
	}
	return nil
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
