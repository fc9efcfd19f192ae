package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// sighting is how one name stood for a stretch of time.
type sighting struct {
	// entry is nil if the catalog had none, or no longer claimed the key.
	entry *Entry
	// since is when that was recorded.
	since time.Time
	// moment is the last at which it was so.
	moment time.Time
}

func (s *sighting) isLive() bool { return s != nil && liveRecord(s.entry) != nil }

// repeats is true of an entry that has only been written again, as when a job is taken up.
func (s *sighting) repeats(older *sighting) bool {
	if !s.isLive() || !older.isLive() {
		return s.isLive() == older.isLive()
	}
	is, was := &s.entry.Record, &older.entry.Record
	return is.ShowsBytesOf(was) && is.HasAttributesOf(was)
}

// trail goes back through the entries of one name. Each says when it was recorded, and so which moment has the one before.
type trail struct {
	history *History
	// name is a folder's key, or a file's or a link's without the suffix.
	name entry.Path
	// ofFormerName is set if a rename has led to it.
	ofFormerName bool
	// before is the time at which to look next. Zero is the latest moment.
	before time.Time
	ended  bool
	ahead  *sighting // read, and not yet returned
}

// next returns a sighting with the one before it. The first is nil at the trail's end, and the second at the name's beginning.
func (t *trail) next(ctx context.Context) (current, previous *sighting, err error) {
	current = t.ahead
	for {
		previous, err = t.read(ctx)
		switch {
		case err != nil:
			return nil, nil, err
		case previous == nil || current != nil && !current.repeats(previous):
			t.ahead = previous
			return current, previous, nil
		case current == nil:
			current = previous
		case current.entry == nil || previous.entry != nil:
			current.entry = cmp.Or(current.entry, previous.entry)
			current.since = previous.since
		}
	}
}

// wasUsedBefore reports whether the trail has any entry still to come.
func (t *trail) wasUsedBefore(ctx context.Context) (_ bool, err error) {
	scout := *t
	seen := t.ahead
	for seen != nil && seen.entry == nil {
		seen, err = scout.read(ctx)
	}
	return seen != nil, err
}

// read looks at one moment. It returns nil if there is no earlier one.
func (t *trail) read(ctx context.Context) (*sighting, error) {
	// All the heads that need a damaged segment are unreadable, so each try skips twice as far.
	for skip := time.Millisecond; !t.ended; skip *= 2 {
		c, err := t.history.before(ctx, t.before)
		if err != nil {
			return nil, err
		}
		seen, err := c.sight(ctx, t.name)
		for c.Discard(err) {
			t.history.noteFault(err)
			seen, err = c.sight(ctx, t.name)
		}
		if err != nil {
			return nil, err
		}
		if seen.entry == nil && len(c.Faults) > 0 {
			t.goBackTo(c.newest.Add(-skip))
			continue
		}
		t.goBackTo(seen.since)
		if !c.isWithdrawn() {
			return seen, nil
		}
	}
	return nil, nil
}

// goBackTo ends the trail unless the time is an earlier one, whatever a catalog has claimed.
func (t *trail) goBackTo(before time.Time) {
	t.ended = before.Unix() <= 0 || !t.before.IsZero() && !before.Before(t.before)
	t.before = before
}

// sight dates a name that has no entry by the last time at which it may have had one.
func (c *Catalog) sight(ctx context.Context, name entry.Path) (*sighting, error) {
	keys := keysOfName(name)
	if name.IsDir() {
		keys = keys[:1]
	}
	seen := &sighting{moment: c.moment()}
	var found Entries
	for _, key := range keys {
		all, err := c.Find(ctx, key)
		if err != nil {
			return nil, err
		}
		found = append(found, all...)
	}
	for _, l := range c.logs {
		changed, err := c.lastChange(ctx, l, keys)
		if err != nil {
			return nil, err
		}
		seen.since = latest(seen.since, earliest(changed, l.head.written))
	}
	slices.SortStableFunc(found, func(a, b *Entry) int { return b.At.Compare(a.At) })
	seen.entry = found.Best("")
	return seen, nil
}

// lastChange is zero if none of the keys is the log's to tell of.
func (c *Catalog) lastChange(ctx context.Context, l *Log, keys []entry.Key) (changed time.Time, err error) {
	var forgotten time.Time
	for _, key := range keys {
		own, inLog := c.keyIn(l, key)
		if !inLog || !l.speaksOf(own) {
			continue
		}
		packed, err := l.find(ctx, own)
		if err != nil {
			return time.Time{}, err
		}
		if packed == nil {
			forgotten = l.Header.Forgotten
		} else {
			changed = latest(changed, packed.At())
		}
	}
	return cmp.Or(changed, forgotten), nil
}
