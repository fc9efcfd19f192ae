package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sync-agent/state"
)

// MassChange is one that some head tells of. Those that overlap, as a fleet's shards' do, are one.
type MassChange struct {
	Began, Ended time.Time
	// LastGood is the moment before it, or zero if the catalog has none.
	LastGood  time.Time
	Confirmed bool
}

func (m *MassChange) overlaps(told state.MassChange) bool {
	return !told.Began.After(m.Ended) && !told.Ended.Before(m.Began)
}

func (h *History) markMassChanges(ctx context.Context, timeline *Overview, scale Scale, heads []*closingHead) error {
	told, momentBefore, err := h.massChangesSince(ctx, scale.start(scale.Since), heads)
	if err != nil || len(told) == 0 {
		return err
	}
	now, err := h.at(ctx, time.Time{})
	if err != nil {
		return err
	}
	slices.SortFunc(told, func(a, b state.MassChange) int { return a.Began.Compare(b.Began) })
	var mass *MassChange
	for _, one := range told {
		if mass == nil || !mass.overlaps(one) {
			mass = &MassChange{Began: one.Began, LastGood: momentBefore[one.Began.UnixNano()]}
			timeline.MassChanges = slices.Insert(timeline.MassChanges, 0, mass)
		}
		mass.Ended = latest(mass.Ended, one.Ended)
		mass.Confirmed = !slices.ContainsFunc(now.logs, func(l *Log) bool { return mass.overlaps(l.Header.MassChange) })
		// One that nobody confirms takes in later ones, so the periods in between may have been quiet.
		timeline.mark(mass, one.Began, scale, heads)
		timeline.mark(mass, one.Ended, scale, heads)
	}
	return nil
}

// mark goes to the period of the first head after a time, since that has what happened then.
func (o *Overview) mark(mass *MassChange, happened time.Time, scale Scale, heads []*closingHead) {
	if happened.Before(scale.start(scale.Since)) {
		return
	}
	var start time.Time
	for _, head := range heads {
		if head.carryover != nil && !head.moment().Before(happened) && !head.carryover.LastMassChange.Ended.Before(happened) {
			start = scale.start(head.moment())
		}
	}
	if i := slices.IndexFunc(o.Intervals, func(interval *Interval) bool { return interval.Start.Equal(start) }); i >= 0 {
		o.Intervals[i].Mass = cmp.Or(o.Intervals[i].Mass, mass) // the earliest has the moment that is surely good
	}
}

// massChangesSince also returns the moment before each, by the Unix nanosecond at which it began.
// A head tells only of the last one, so the heads of that moment are asked for an earlier one.
func (h *History) massChangesSince(ctx context.Context, since time.Time, heads []*closingHead) ([]state.MassChange, map[int64]time.Time, error) {
	var told []state.MassChange
	add := func(mass state.MassChange) {
		if !mass.Began.IsZero() && !mass.Ended.Before(since) {
			told = append(told, mass)
		}
	}
	for _, head := range heads {
		if head.carryover != nil {
			add(head.carryover.LastMassChange)
		}
	}
	momentBefore := map[int64]time.Time{}
	for i := 0; i < len(told); i++ {
		began := told[i].Began
		if _, known := momentBefore[began.UnixNano()]; known {
			continue
		}
		before, err := h.at(ctx, began)
		if err != nil {
			return nil, nil, err
		}
		momentBefore[began.UnixNano()] = before.moment()
		for _, l := range before.logs {
			add(l.Header.LastMassChange)
		}
	}
	return told, momentBefore, nil
}
