package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sync-agent/state/entry"
)

// cursor goes through sorted changes: a segment's, or some in memory.
type cursor struct {
	rest      []entry.PackedChange // empty at the end
	segment   *segment             // nil if rest is all
	nextBlock int
}

func (c *cursor) refill(ctx context.Context) (err error) {
	if len(c.rest) == 0 && c.segment != nil && c.nextBlock < len(c.segment.blocks) {
		c.rest, err = c.segment.block(ctx, c.nextBlock)
		c.nextBlock++
	}
	return err
}

// merged is a change, with the number of the cursor that it came from.
type merged struct {
	change entry.PackedChange
	place  place
	from   int
	newest bool // of its key
}

func (m *merged) compare(other *merged) int {
	return cmp.Or(m.place.compare(other.place), cmp.Compare(m.from, other.from))
}

// errEnough ends a visit early, and is no failure.
var errEnough = errors.New("enough")

// merge visits the changes of all the cursors in order. The cursors come newest first.
func merge(ctx context.Context, cursors []*cursor, visit func(*merged) error) error {
	var fronts []*merged // sorted
	enter := func(m *merged) {
		if rest := cursors[m.from].rest; len(rest) > 0 {
			m.change = rest[0]
			m.place = placeOf(m.change.Key())
			at, _ := slices.BinarySearchFunc(fronts, m, (*merged).compare)
			fronts = slices.Insert(fronts, at, m)
		}
	}
	for i := range cursors {
		enter(&merged{from: i})
	}
	var previous place
	for first := true; len(fronts) > 0; first = false {
		m := fronts[0]
		fronts = slices.Delete(fronts, 0, 1)
		m.newest = first || m.place.compare(previous) != 0
		previous = m.place
		if err := visit(m); err != nil {
			return ignoreEnough(err)
		}
		c := cursors[m.from]
		c.rest = c.rest[1:]
		if err := c.refill(ctx); err != nil {
			return err
		}
		enter(m)
	}
	return nil
}

func ignoreEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
