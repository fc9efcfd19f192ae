package scan

import (
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// indexPage is how many records a scan holds at a time.
const indexPage = 4096

func (d *diff) indexIsEmpty() bool { return d.purpose == First && d.scanner.AtStart.IndexEmpty }

// compare says which items their records cover, and which recorded paths a whole listing lacks.
func (d *diff) compare(batch entry.Batch) (*findings, error) {
	found := &findings{covered: make([]bool, len(batch.Items))}
	if d.indexIsEmpty() {
		return found, nil
	}
	// The queue is asked before the index, so that no commit falls between the two unseen.
	queued, err := d.queuedAmong(batch)
	if err != nil {
		return nil, err
	}
	if batch.Extent == entry.Whole {
		err = d.compareWhole(batch, found)
	} else {
		err = d.compareSome(batch, found)
	}
	for _, i := range queued {
		found.covered[i] = false
	}
	return found, err
}

// queuedAmong finds the items whose records may be about to change, or be wrong
// already. Such a record covers nothing: a directory that is swapped out and back
// brings back the old stat while another version is on its way.
func (d *diff) queuedAmong(batch entry.Batch) (places []int, err error) {
	s := d.scanner
	if !s.Schedule.Continuous && s.AtStart.QueueEmpty {
		return nil, nil
	}
	anyDepth := !s.Source.Traits().Hierarchical // a flat listing's batch is not of one directory
	if some, err := s.State.AnyQueued(batch.Dir, anyDepth); !some {
		return nil, err
	}
	for i := range batch.Items {
		if batch.Items[i].Verdict != entry.Eligible {
			continue
		}
		queued, err := s.State.Queued(batch.Items[i].Path)
		if err != nil {
			return nil, err
		}
		if queued {
			places = append(places, i)
		}
	}
	return places, nil
}

// placesOf finds items by their paths.
func placesOf(batch entry.Batch) map[entry.Path]int {
	places := make(map[entry.Path]int, len(batch.Items))
	for i := range batch.Items {
		item := &batch.Items[i]
		places[item.Path] = i
		if item.Verdict == entry.Unreadable {
			places[otherType(item.Path)] = i // there is no telling which it is
		}
	}
	return places
}

// compareWhole reads the directory's records only if their summary is not the listing's.
func (d *diff) compareWhole(batch entry.Batch, found *findings) error {
	var summary state.Summary
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			summary.Add(&item.Entry)
		}
	}
	unchanged, hasSubdirs, err := d.scanner.State.Matches(batch.Dir, summary)
	if err != nil {
		return err
	}
	each := d.eachChild
	if unchanged {
		for i := range found.covered {
			found.covered[i] = true
		}
		if !hasSubdirs {
			return nil
		}
		each = d.eachSubdir
	}
	places := placesOf(batch)
	return each(batch.Dir, func(path entry.Path, record *entry.Record) error {
		if i, listed := places[path]; listed {
			return d.compareItem(&batch, i, record, found)
		}
		if record.IsGone() {
			return nil
		}
		return d.addMissing(&found.missing, path)
	})
}

// compareSome looks up just the batch's own paths.
func (d *diff) compareSome(batch entry.Batch, found *findings) error {
	namesByDir := map[entry.Path][]string{}
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			dir, name := item.Path.Split()
			namesByDir[dir] = append(namesByDir[dir], name)
		}
	}
	places := placesOf(batch)
	var met int64
	for dir, names := range namesByDir {
		records, err := d.scanner.State.VersionsOf(dir, names)
		if err != nil {
			return err
		}
		for r := range records {
			record := &records[r]
			i := places[record.Path]
			if err := d.compareItem(&batch, i, record, found); err != nil {
				return err
			}
			if !record.IsGone() {
				met++
			}
		}
	}
	d.pieces.countMet(batch.Dir, met)
	return nil
}

func (d *diff) compareItem(batch *entry.Batch, place int, record *entry.Record, found *findings) error {
	listed := &batch.Items[place].Entry
	var renumbered bool
	var err error
	if batch.InodesMayChange {
		renumbered, err = d.scanner.State.IsRenumbered(record, listed)
	}
	found.covered[place] = renumbered || d.compareOne(listed, record, found)
	return err
}

// compareOne reports whether the record, which may be nil, covers the listed version. It notes a suspect.
func (d *diff) compareOne(listed *entry.Entry, record *entry.Record, found *findings) (covered bool) {
	if record == nil {
		return false
	}
	if record.Covers(listed) {
		return true
	}
	if d.scanner.Settings.Brake && record.IsOldFile(time.Now()) && !looksUnwritten(listed, &record.Entry) {
		if found.suspects == nil {
			found.suspects = map[entry.Path]bool{}
		}
		found.suspects[listed.Path] = true
	}
	return false
}

// looksUnwritten spares edits the wait for all the files of a chmod -R to be read. Such a
// file is still compared, and counts from then on if it has other bytes after all.
func looksUnwritten(listed, recorded *entry.Entry) bool {
	sameData := listed.Inode == recorded.Inode && listed.Size == recorded.Size && listed.ModTime == recorded.ModTime
	sameAccess := listed.Mode == recorded.Mode && listed.UID == recorded.UID && listed.GID == recorded.GID && listed.Owners == recorded.Owners
	return sameData && !sameAccess
}

// visitor is given what the index has in a directory. A subdirectory comes without a record.
type visitor func(entry.Path, *entry.Record) error

func (d *diff) eachChild(dir entry.Path, visit visitor) error {
	from := ""
	for {
		records, err := d.scanner.State.Versions(dir, from, indexPage)
		if err != nil {
			return err
		}
		for i := range records {
			if err := visit(records[i].Path, &records[i]); err != nil {
				return err
			}
		}
		if len(records) < indexPage {
			return d.eachSubdir(dir, visit)
		}
		_, last := records[indexPage-1].Path.Split()
		from = last + "\x00"
	}
}

func (d *diff) eachSubdir(dir entry.Path, visit visitor) error {
	after := dir
	for {
		subdirs, err := d.scanner.State.Subdirs(dir, after, indexPage)
		if err != nil {
			return err
		}
		for _, subdir := range subdirs {
			if err := visit(subdir, nil); err != nil {
				return err
			}
		}
		if len(subdirs) < indexPage {
			return nil
		}
		after = subdirs[indexPage-1]
	}
}
