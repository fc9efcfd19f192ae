package syncer

import (
	"cmp"
	"slices"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// Absence is only ever inferred from a listing that was complete, and even then it
// only queues the path: its worker looks once more before anything is concluded.

// unseen drops the items of a piece that came before: a bucket's pages can overlap,
// and a directory that changes while it is read can repeat a name.
func (d *diff) unseen(items []entry.Item) ([]entry.Item, error) {
	seen, err := d.seenPaths()
	if err != nil {
		return nil, err
	}
	return seen.Add(items)
}

func (d *diff) seenPaths() (_ *state.Seen, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seen == nil {
		d.departures = d.State.Departures()
		d.seen, err = state.NewSeen()
	}
	return d.seen, err
}

// Complete finds the recorded paths that none of the pieces had.
func (d *diff) Complete(dir entry.Path, deep bool) error {
	seen, err := d.seenPaths()
	if err != nil || d.indexEmpty {
		return err
	}
	absent := func(path entry.Path) (bool, error) {
		listed, err := seen.Has(path)
		return !listed, err
	}
	// If the pieces met as many records as there are, none is missing. But one
	// that was met and has left since would make up for one that was not met.
	present, err := d.State.CountPresent(dir, deep)
	departures := d.State.Departures()
	d.mu.Lock()
	allMet := present == d.matched[dir] && departures == d.departures
	d.mu.Unlock()
	each := d.eachChild
	switch {
	case err != nil, deep && allMet:
		return err
	case deep:
		return d.noticeMissingBelow(dir, absent)
	case allMet:
		each = d.eachSubdir
	}
	var missing []entry.Path
	err = each(dir, func(path entry.Path, record *entry.Record) error {
		if record != nil && !record.Gone.IsZero() {
			return nil
		}
		isAbsent, err := absent(path)
		if isAbsent {
			missing = append(missing, path)
		}
		if err == nil && len(missing) == indexPage {
			err, missing = d.noticeMissing(missing), nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.noticeMissing(missing)
}

// noticeMissing queues the recorded paths among these, and all below those that are directories.
func (d *diff) noticeMissing(paths []entry.Path) error {
	if len(paths) == 0 {
		return nil
	}
	// First the queue and then the index: a path whose upload is committed between
	// the two is found in the second, and one that is still on its way in the first.
	if !d.oneOff() {
		if err := d.State.Withdraw(paths); err != nil {
			return err
		}
		d.dispatcher.wake()
	}
	var records []entry.Record
	for _, path := range paths {
		if path.IsDir() {
			if !d.oneOff() && d.Tree != nil {
				d.daemon.watcher.Forget(path)
			}
			if err := d.noticeMissingBelow(path, func(entry.Path) (bool, error) { return true, nil }); err != nil {
				return err
			}
		} else if record, err := d.State.Lookup(path); err != nil {
			return err
		} else if record != nil {
			records = append(records, *record)
		}
	}
	return d.queueMissing(records)
}

func (d *diff) noticeMissingBelow(dir entry.Path, absent func(entry.Path) (bool, error)) error {
	return d.State.Walk(dir, true, func(records []entry.Record) (err error) {
		records = slices.DeleteFunc(records, func(record entry.Record) bool {
			isAbsent, lookErr := absent(record.Path)
			err = cmp.Or(err, lookErr)
			return !isAbsent
		})
		return cmp.Or(err, d.queueMissing(records))
	})
}

// queueMissing leaves alone what is excluded, or on a file system that is away.
func (d *diff) queueMissing(records []entry.Record) error {
	records = slices.DeleteFunc(records, func(record entry.Record) bool {
		return !record.Gone.IsZero() || d.Filter.Check(record.Path) != ""
	})
	if len(records) == 0 {
		return nil
	}
	if err := d.volumes.refresh(); err != nil {
		return err
	}
	var notices []state.Notice
	for i := range records {
		if d.volumes.awayAt(records[i].Path) == nil {
			notices = append(notices, state.Notice{Path: records[i].Path, Reason: state.Missing})
		}
	}
	return d.enqueue(notices)
}
