package scan

import (
	"sync-agent/state"
	"sync-agent/state/entry"
)

// Complete finds the recorded paths that none of the pieces had.
func (d *diff) Complete(dir entry.Path, deep bool) error {
	if d.indexIsEmpty() {
		return nil
	}
	seen, err := d.pieces.open(d.scanner.State)
	if err != nil {
		return err
	}
	metAll, err := d.pieces.metAll(d.scanner.State, dir, deep)
	switch {
	case err != nil, deep && metAll:
		return err
	case deep:
		return d.noticeMissingBelow(dir, seen.Has)
	}
	each := d.eachChild
	if metAll {
		each = d.eachSubdir
	}
	var missing []entry.Path
	err = each(dir, func(path entry.Path, record *entry.Record) error {
		if record.IsGone() {
			return nil
		}
		if listed, err := seen.Has(path); listed || err != nil {
			return err
		}
		return d.addMissing(&missing, path)
	})
	if err != nil {
		return err
	}
	return d.noticeMissing(missing)
}

// addMissing hands the paths on a page at a time, so that memory stays flat.
func (d *diff) addMissing(missing *[]entry.Path, path entry.Path) error {
	*missing = append(*missing, path)
	if len(*missing) < indexPage {
		return nil
	}
	full := *missing
	*missing = nil
	return d.noticeMissing(full)
}

// noticeMissing queues the recorded paths among these, and all below those that are directories.
func (d *diff) noticeMissing(paths []entry.Path) error {
	s := d.scanner
	// First the queue and then the index: a path whose upload is committed between
	// the two is found in the second, and one that is still on its way in the first.
	if s.Schedule.Continuous {
		if err := s.State.Withdraw(paths); err != nil {
			return err
		}
	}
	var records []entry.Record
	for _, path := range paths {
		if path.IsDir() {
			if err := d.noticeMissingDir(path); err != nil {
				return err
			}
			continue
		}
		record, err := s.State.Lookup(path)
		if err != nil {
			return err
		}
		if record != nil {
			records = append(records, *record)
		}
	}
	return d.queueMissing(records)
}

func (d *diff) noticeMissingDir(dir entry.Path) error {
	if watcher := d.scanner.Watcher; watcher != nil {
		watcher.Forget(dir)
	}
	return d.scanner.State.Walk(dir, d.queueMissing)
}

func (d *diff) noticeMissingBelow(dir entry.Path, listed func(entry.Path) (bool, error)) error {
	return d.scanner.State.Walk(dir, func(records []entry.Record) error {
		var missing []entry.Record
		for i := range records {
			found, err := listed(records[i].Path)
			if err != nil {
				return err
			}
			if !found {
				missing = append(missing, records[i])
			}
		}
		return d.queueMissing(missing)
	})
}

// queueMissing leaves alone what is excluded, or on a file system that is away.
func (d *diff) queueMissing(records []entry.Record) error {
	s := d.scanner
	var paths []entry.Path
	for i := range records {
		if !records[i].IsGone() && s.Filter.Check(records[i].Path) == "" {
			paths = append(paths, records[i].Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := s.Guard.RefreshFor(paths); err != nil {
		return err
	}
	var notices []state.Notice
	for _, path := range paths {
		if s.Guard.Away(path) == nil {
			notices = append(notices, state.Notice{Path: path, Reason: state.Missing})
		}
	}
	return s.State.Enqueue(notices)
}
