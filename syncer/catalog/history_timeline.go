package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// Scale says which periods a timeline has.
type Scale struct {
	// Since is in the oldest of them.
	Since time.Time
	// HoursSince is the start of a day, or zero. They are hours from then on, and days before.
	HoursSince time.Time
}

func (s Scale) periodAt(t time.Time) Period {
	if t.Before(s.HoursSince) {
		return Day
	}
	return Hour
}

func (s Scale) start(t time.Time) time.Time { return s.periodAt(t).Start(t) }

// Interval is an hour or a day in which the tree changed.
type Interval struct {
	Period Period
	Start  time.Time
	// Moment is its last.
	Moment time.Time
	entry.Activity
	// Mass is nil unless a mass change began or went on in it.
	Mass *MassChange
}

// Overview is a timeline, with the newest of everything first.
type Overview struct {
	Intervals   []*Interval
	MassChanges []*MassChange
}

// closingHead is a writer's last head of a period.
type closingHead struct {
	job       jobFolder
	name      name
	carryover *Carryover // nil if it cannot be read
}

// writerID holds across the folders of a job that has changed its ID.
type writerID struct {
	base   entry.Key
	writer string
}

// moment is the head's own time, unless a prune has thinned that away.
func (c *closingHead) moment() time.Time { return c.job.records.keptFrom(c.name.written) }

func (c *closingHead) writer() writerID { return writerID{c.job.base, c.name.writer} }

// Timeline tells what has changed under the prefix. It reads one head for each writer and period.
func (h *History) Timeline(ctx context.Context, scale Scale) (*Overview, error) {
	heads, err := h.closingHeads(ctx, scale)
	if err != nil {
		return nil, err
	}
	if err := h.readCarryovers(ctx, heads); err != nil {
		return nil, err
	}
	timeline := &Overview{}
	if h.IsOfWholeJobs() {
		timeline.Intervals, err = h.intervalsOfJobs(ctx, scale, heads)
	} else {
		timeline.Intervals, err = h.intervalsOfFolder(ctx, scale, heads)
	}
	if err != nil {
		return nil, err
	}
	return timeline, h.markMassChanges(ctx, timeline, scale, heads)
}

// closingHeads come newest first. Only a listing of all names shows every writer, so the days are listed at once.
func (h *History) closingHeads(ctx context.Context, scale Scale) ([]*closingHead, error) {
	type day struct {
		job   jobFolder
		last  time.Time
		heads []*closingHead
	}
	var days []*day
	for _, job := range h.jobs {
		moments, err := lastMomentsIn(ctx, h.bucket, &job, Day, scale.Since)
		if err != nil {
			return nil, err
		}
		for _, last := range moments {
			days = append(days, &day{job: job, last: last})
		}
	}
	err := inParallel(ctx, days, func(ctx context.Context, d *day) error {
		first := latest(Day.Start(d.last), scale.start(scale.Since))
		reached := map[string]time.Time{} // for each writer, the start of its oldest period so far
		return h.eachHead(ctx, d.job, d.last.Add(time.Nanosecond), func(found name) bool {
			head := &closingHead{job: d.job, name: found}
			moment := head.moment()
			if moment.Before(first) {
				return false
			}
			if start, met := reached[found.writer]; !met || moment.Before(start) {
				reached[found.writer] = scale.start(moment)
				d.heads = append(d.heads, head)
			}
			return true
		})
	})
	var heads []*closingHead
	for _, d := range days {
		heads = append(heads, d.heads...)
	}
	slices.SortFunc(heads, func(a, b *closingHead) int {
		return cmp.Or(b.moment().Compare(a.moment()), b.name.written.Compare(a.name.written))
	})
	return heads, err
}

func (h *History) readCarryovers(ctx context.Context, heads []*closingHead) error {
	o := h.opener(time.Time{})
	err := inParallel(ctx, heads, func(ctx context.Context, head *closingHead) error {
		l, err := o.openHead(ctx, head.job.base, head.job.job, head.name)
		if err != nil {
			return o.noteFault(blame(ctx, head.job.key(), err))
		}
		carryover := l.Header.Carryover // a copy, so that the index is not kept
		head.carryover = &carryover
		return nil
	})
	for _, fault := range o.catalog.Faults {
		h.noteFault(fault)
	}
	return err
}

// intervalsOf has one for each period with a head that can be read, oldest first. It calls visit for each such head, in that order too.
func intervalsOf(scale Scale, heads []*closingHead, visit func(*Interval, *closingHead)) (intervals []*Interval) {
	var current *Interval
	for _, head := range slices.Backward(heads) {
		if head.carryover == nil {
			continue
		}
		moment := head.moment()
		if start := scale.start(moment); current == nil || !start.Equal(current.Start) {
			current = &Interval{Period: scale.periodAt(moment), Start: start}
			intervals = append(intervals, current)
		}
		current.Moment = moment
		visit(current, head)
	}
	return intervals
}

// intervalsOfJobs goes by the running totals. What was in a head that is gone counts with its writer's next.
func (h *History) intervalsOfJobs(ctx context.Context, scale Scale, heads []*closingHead) ([]*Interval, error) {
	totals, err := h.totalsBefore(ctx, scale.start(scale.Since), heads)
	if err != nil {
		return nil, err
	}
	intervals := intervalsOf(scale, heads, func(interval *Interval, head *closingHead) {
		interval.Activity = interval.Plus(head.carryover.Totals.Since(totals[head.writer()]))
		totals[head.writer()] = head.carryover.Totals
	})
	slices.Reverse(intervals)
	return intervals, nil
}

// totalsBefore are those that the heads' writers had reached by a time.
func (h *History) totalsBefore(ctx context.Context, start time.Time, heads []*closingHead) (map[writerID]entry.Activity, error) {
	created := map[writerID]time.Time{}
	for _, head := range heads {
		if head.carryover != nil && head.carryover.WriterCreated.Before(start) {
			created[head.writer()] = head.carryover.WriterCreated
		}
	}
	var earlier []*closingHead
	for _, job := range h.jobs {
		sought := maps.Clone(created)
		maps.DeleteFunc(sought, func(id writerID, _ time.Time) bool { return id.base != job.base })
		if len(sought) == 0 {
			continue
		}
		err := h.eachHead(ctx, job, start, func(found name) bool {
			head := &closingHead{job: job, name: found}
			if !head.moment().Before(start) {
				return true
			}
			if _, isSought := sought[head.writer()]; isSought {
				earlier = append(earlier, head)
			}
			maps.DeleteFunc(sought, func(id writerID, created time.Time) bool { return id == head.writer() || created.After(found.written) })
			return len(sought) > 0
		})
		if err != nil {
			return nil, err
		}
	}
	if err := h.readCarryovers(ctx, earlier); err != nil {
		return nil, err
	}
	slices.SortFunc(earlier, func(a, b *closingHead) int { return a.name.written.Compare(b.name.written) })
	totals := map[writerID]entry.Activity{}
	for _, head := range earlier {
		if head.carryover != nil {
			totals[head.writer()] = head.carryover.Totals
		}
	}
	return totals, nil
}

// intervalsOfFolder compares each period's last tree with the one before, so a file counts once in a period.
func (h *History) intervalsOfFolder(ctx context.Context, scale Scale, heads []*closingHead) (changed []*Interval, err error) {
	older, err := h.before(ctx, scale.start(scale.Since))
	if err != nil {
		return nil, err
	}
	for _, interval := range intervalsOf(scale, heads, func(*Interval, *closingHead) {}) {
		newer, err := h.at(ctx, interval.Moment)
		if err != nil {
			return nil, err
		}
		if len(newer.Faults) > 0 || newer.isWithdrawn() {
			continue // its files would all seem deleted
		}
		err = compare(ctx, older, newer, h.prefix, func(was, is *Entry) { interval.Count(liveRecord(was), liveRecord(is)) })
		if err != nil && !h.noteFault(err) {
			return nil, err
		}
		if err == nil && interval.Activity != (entry.Activity{}) {
			changed = append(changed, interval)
		}
		older = newer
	}
	slices.Reverse(changed)
	return changed, nil
}
