package syncer

import (
	"sync-agent/state"
	"sync-agent/state/entry"
)

// compare says which items their records cover, and which recorded paths a whole listing lacks.
func (d *diff) compare(batch entry.Batch) (*findings, error) {
	found := &findings{covered: make([]bool, len(batch.Items))}
	if d.indexEmpty {
		return found, nil
	}
	queued, err := d.queuedAmong(batch)
	switch {
	case err != nil:
	case batch.Extent == entry.Whole:
		err = d.compareWhole(batch, found)
	default:
		err = d.compareSome(batch, found.covered)
	}
	for _, i := range queued {
		found.covered[i] = false
	}
	return found, err
}

// queuedAmong finds the items whose records may be about to change, or be wrong
// already. Such a record covers nothing: a directory that is swapped out and back
// brings back the old stat while another version is on its way. It is asked before
// the index, so that no commit falls between the two unseen.
func (d *diff) queuedAmong(batch entry.Batch) (places []int, err error) {
	if d.oneOff() && !d.leftovers {
		return nil, nil
	}
	if some, err := d.State.AnyQueued(batch.Dir, d.Tree == nil); !some {
		return nil, err
	}
	for i := range batch.Items {
		if batch.Items[i].Verdict != entry.Eligible {
			continue
		}
		if queued, err := d.State.Queued(batch.Items[i].Path); err != nil {
			return nil, err
		} else if queued {
			places = append(places, i)
		}
	}
	return places, nil
}

// placesOf finds items by their paths.
func placesOf(batch entry.Batch) map[entry.Path]int {
	listed := make(map[entry.Path]int, len(batch.Items))
	for i := range batch.Items {
		item := &batch.Items[i]
		if listed[item.Path] = i; item.Verdict == entry.Unreadable {
			listed[otherType(item.Path)] = i // there is no telling which it is
		}
	}
	return listed
}

// compareWhole reads the directory's records only if their summary is not the listing's.
func (d *diff) compareWhole(batch entry.Batch, found *findings) error {
	var summary state.Summary
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			summary.Add(&item.Entry)
		}
	}
	unchanged, subdirs, err := d.State.Matches(batch.Dir, summary)
	each := d.eachChild
	if unchanged {
		each = d.eachSubdir
		for i := range found.covered {
			found.covered[i] = true
		}
	}
	if err != nil || unchanged && !subdirs {
		return err
	}
	listed := placesOf(batch)
	return each(batch.Dir, func(path entry.Path, record *entry.Record) error {
		if i, ok := listed[path]; ok {
			found.covered[i] = record != nil && record.Covers(&batch.Items[i].Entry)
		} else if record == nil || record.Gone.IsZero() {
			found.missing = append(found.missing, path)
		}
		if len(found.missing) < indexPage {
			return nil
		}
		defer func() { found.missing = nil }()
		return d.noticeMissing(found.missing)
	})
}

// compareSome looks up just the batch's own paths.
func (d *diff) compareSome(batch entry.Batch, covered []bool) error {
	listed := placesOf(batch)
	names := map[entry.Path][]string{}
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			dir, name := item.Path.Split()
			names[dir] = append(names[dir], name)
		}
	}
	var matched int64
	for dir, inDir := range names {
		records, err := d.State.VersionsOf(dir, inDir)
		if err != nil {
			return err
		}
		for r := range records {
			i := listed[records[r].Path]
			if covered[i] = records[r].Covers(&batch.Items[i].Entry); records[r].Gone.IsZero() {
				matched++
			}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.matched == nil {
		d.matched = map[entry.Path]int64{}
	}
	d.matched[batch.Dir] += matched
	return nil
}

// eachChild visits what the index has directly in dir; subdirectories come without a record.
func (d *diff) eachChild(dir entry.Path, visit func(entry.Path, *entry.Record) error) error {
	for from, more := "", true; more; {
		records, err := d.State.Versions(dir, from, indexPage)
		for i := 0; i < len(records) && err == nil; i++ {
			err = visit(records[i].Path, &records[i])
		}
		if err != nil {
			return err
		}
		if more = len(records) == indexPage; more {
			_, from = (records[indexPage-1].Path + "\x00").Split()
		}
	}
	return d.eachSubdir(dir, visit)
}

func (d *diff) eachSubdir(dir entry.Path, visit func(entry.Path, *entry.Record) error) error {
	for after, more := dir, true; more; {
		subdirs, err := d.State.Subdirs(dir, after, indexPage)
		for i := 0; i < len(subdirs) && err == nil; i++ {
			err = visit(subdirs[i], nil)
		}
		if err != nil {
			return err
		}
		if more = len(subdirs) == indexPage; more {
			after = subdirs[indexPage-1]
		}
	}
	return nil
}
