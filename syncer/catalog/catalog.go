package catalog

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// Catalog is the logs that bear on a prefix, merged. Its keys are relative to that prefix.
// Blocks are read as they are needed, so any method but Logs and Close may fail with a *Fault.
// It is safe for concurrent use, except for Discard.
type Catalog struct {
	// Faults are the catalogs that are left out, because they cannot be read.
	Faults []*Fault
	// Forbidden are the prefixes at which the credentials may not look for one.
	Forbidden []entry.Key
	// Pruned are the folders of the jobs that had a tree at the time that was asked for, and have no moment that old any more.
	Pruned []entry.Key

	prefix    entry.Key
	logs      []*Log // newest first
	spool     *spool
	newest    time.Time // of any head, also of one that cannot be read
	otherJobs []entry.JobID
}

func (c *Catalog) Logs() []*Log { return c.logs }

func (c *Catalog) Close() { c.spool.close() }

func (c *Catalog) arrange() {
	slices.SortFunc(c.logs, func(a, b *Log) int { return strings.Compare(a.head.text, b.head.text) })
	for i, l := range c.logs {
		for _, newer := range c.logs[:i] {
			if newer.hasTakenUp(l) && overlap(newer.Header.Span, l.Header.Span) {
				l.superseded = append(l.superseded, newer.Header.Span)
			}
		}
	}
	c.logs = slices.DeleteFunc(c.logs, func(l *Log) bool { return cover(l.superseded, l.Header.Span) })
}

// Discard leaves out the job whose fault the error is. It reports whether it is one.
func (c *Catalog) Discard(err error) bool {
	fault, isFault := errors.AsType[*Fault](err)
	if isFault {
		c.Faults = append(c.Faults, fault)
		c.logs = slices.DeleteFunc(c.logs, func(l *Log) bool { return l.folder() == fault.Folder })
	}
	return isFault
}

// hasFaultOver reports whether a catalog that cannot be read may speak of the key, and so may call it live.
func (c *Catalog) hasFaultOver(key entry.Key) bool {
	return slices.ContainsFunc(c.Faults, func(fault *Fault) bool {
		base, _ := BaseOf(fault.Folder)
		return strings.HasPrefix(string(c.prefix+key), string(base))
	})
}

// Entries are what the jobs say of one key: at most one entry for each, newest log first.
type Entries []*Entry

// Best is the entry that counts for an object with that ETag, or nil. A path that any job still has is live,
// and a job that has ended counts only where no other speaks.
func (all Entries) Best(etag string) (best *Entry) {
	rank := func(e *Entry) (rank int) {
		if e.Fate == entry.Live {
			rank += 4
		}
		if e.InTheTree() {
			rank += 2
		}
		if entry.SameETag(e.DestETag, etag) && e.Owner == "" {
			rank++
		}
		if !e.Log.Header.Retired {
			rank += 8
		}
		return rank
	}
	for _, e := range all {
		if best == nil || rank(e) > rank(best) {
			best = e
		}
	}
	return best
}

func (c *Catalog) Find(ctx context.Context, key entry.Key) (found Entries, err error) {
	var spoken []*Log
	for _, l := range c.logs {
		own, inLog := c.keyIn(l, key)
		if !inLog || !l.speaksOf(own) || slices.ContainsFunc(spoken, func(newer *Log) bool { return newer.continues(l) }) {
			continue
		}
		packed, err := l.find(ctx, own)
		if err != nil {
			return nil, err
		}
		if packed == nil {
			continue
		}
		spoken = append(spoken, l)
		if packed.Fate() == entry.Dropped {
			continue
		}
		e, err := l.entryOf(ctx, packed, c.prefix)
		if err != nil {
			return nil, err
		}
		found = append(found, e)
	}
	return found, nil
}

func (c *Catalog) keyIn(l *Log, key entry.Key) (own entry.Key, inLog bool) {
	text, inLog := strings.CutPrefix(string(c.prefix+key), string(l.Base))
	return entry.Key(text), inLog
}

// Walk visits the best entry of each key, the top folder's too, in no order.
func (c *Catalog) Walk(ctx context.Context, visit func(*Entry) error) error {
	for _, l := range c.logs {
		dir, _ := c.keyIn(l, "")
		if len(l.Base) > len(c.prefix) {
			dir = ""
		}
		visitBest := func(packed entry.PackedChange) error {
			e, err := c.ifBest(ctx, l, packed)
			if e == nil {
				return err
			}
			return visit(e)
		}
		if dir != "" && l.speaksOf(dir) { // a folder's own entry stands among its neighbours
			if err := visitOwn(ctx, l, dir, visitBest); err != nil {
				return err
			}
		}
		isBelow := func(other []byte) bool { return bytes.HasPrefix(other, []byte(dir)) }
		if err := l.walk(ctx, place{dir: []byte(dir)}, isBelow, visitBest); err != nil {
			return err
		}
	}
	return nil
}

func visitOwn(ctx context.Context, l *Log, dir entry.Key, visit func(entry.PackedChange) error) error {
	packed, err := l.find(ctx, dir)
	if packed == nil || packed.Fate() == entry.Dropped {
		return err
	}
	return visit(packed)
}

// ifBest returns nil if another log has a better entry for the key.
func (c *Catalog) ifBest(ctx context.Context, l *Log, packed entry.PackedChange) (*Entry, error) {
	e, err := l.entryOf(ctx, packed, c.prefix)
	if err != nil || len(c.logs) == 1 {
		return e, err
	}
	all, err := c.Find(ctx, e.Key)
	if best := all.Best(""); best == nil || best.Log != l {
		return nil, err
	}
	return e, nil
}

// Children returns up to limit of the best entries that lie directly in dir, in key order, from the given key on.
// A job with a longer prefix than dir adds none.
func (c *Catalog) Children(ctx context.Context, dir, from entry.Key, limit int) (children []*Entry, err error) {
	for _, l := range c.logs {
		own, inLog := c.keyIn(l, dir)
		if !inLog {
			continue
		}
		first := place{dir: []byte(own), name: []byte(max(from, dir+"\x00")[len(dir):])}
		taken := 0
		err := l.walk(ctx, first, func(other []byte) bool { return string(other) == string(own) }, func(packed entry.PackedChange) error {
			e, err := c.ifBest(ctx, l, packed)
			if e == nil {
				return err
			}
			children = append(children, e)
			if taken++; taken == limit {
				return errEnough
			}
			return nil
		})
		if ignoreEnough(err) != nil {
			return nil, err
		}
	}
	slices.SortFunc(children, func(a, b *Entry) int { return strings.Compare(string(a.Key), string(b.Key)) })
	return children[:min(len(children), limit)], nil
}
