package catalog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/filter"
)

// A head whose versions a prune has removed may have to stay, since later heads need it in their chains.
// So before it removes anything, a prune stores which of a job's moments are left.

// Thinning is a prune's record for one job. It is stored beside the job's folder, as a segment without entries.
type Thinning struct {
	// Since is the job's first moment ever.
	Since time.Time `json:"since"`
	// Kept are the moments that are left, oldest first. Of the times after the last, the record says nothing.
	Kept []time.Time `json:"kept"`
	// MassChanges are when each began. The heads that told of them may be gone.
	MassChanges []time.Time `json:"mass_changes,omitempty"`
	// Excluded is set once the objects of excluded paths may have been removed.
	Excluded bool `json:"excluded,omitempty"`
}

func (t *Thinning) Equal(other *Thinning) bool {
	return t.Since.Equal(other.Since) && t.Excluded == other.Excluded &&
		slices.EqualFunc(t.Kept, other.Kept, time.Time.Equal) && slices.EqualFunc(t.MassChanges, other.MassChanges, time.Time.Equal)
}

func (t *Thinning) isSound() bool {
	return t != nil && len(t.Kept) > 0 && slices.IsSortedFunc(t.Kept, time.Time.Compare)
}

// StoredThinning is a record and its whole key.
type StoredThinning struct {
	Thinning
	Key entry.Key
}

// Thinnings are all of one job's records. There are several after a kill, under Object Lock, or if two prunes have run at once.
type Thinnings []StoredThinning

// Resolve goes back from a time that has been thinned away to the last moment that every record has kept. That is zero if there is none.
func (all Thinnings) Resolve(at time.Time) time.Time {
	for moved := true; moved; {
		moved = false
		for _, t := range all {
			later := sort.Search(len(t.Kept), func(i int) bool { return t.Kept[i].After(at) })
			switch {
			case later == 0:
				return time.Time{}
			case later < len(t.Kept) && t.Kept[later-1].Before(at):
				at = t.Kept[later-1]
				moved = true
			}
		}
	}
	return at
}

// keptFrom is the first moment that has what a head of that time recorded.
func (all Thinnings) keptFrom(written time.Time) time.Time {
	for moved := true; moved; {
		moved = false
		for _, t := range all {
			next, isKept := slices.BinarySearchFunc(t.Kept, written, time.Time.Compare)
			if !isKept && next < len(t.Kept) {
				written = t.Kept[next].Local()
				moved = true
			}
		}
	}
	return written
}

// Keep reports whether the time of a head is still a moment.
func (all Thinnings) Keep(written time.Time) bool { return all.Resolve(written).Equal(written) }

// hadBegun reports whether the job is known to have had a moment by then.
func (all Thinnings) hadBegun(at time.Time) bool {
	return slices.ContainsFunc(all, func(t StoredThinning) bool { return !t.Since.After(at) })
}

// A record's name tells of Excluded, so that a restore of the latest tree need not read it.
var thinningSyntax = lazyregexp.New(`^pruned-(excluded-)?[A-Z2-7]+-(.+)$`)

// jobFolder is what a listing of a prefix's catalogs shows of one job.
type jobFolder struct {
	base entry.Key
	job  entry.JobID
	// thinnings are whole keys.
	thinnings      []entry.Key
	excludedPruned bool
	// records, if set, are the thinnings as they have been read.
	records Thinnings
}

func (f *jobFolder) key() entry.Key { return f.base + folderOf(f.job) }

func (f *jobFolder) noteThinnings(objects []entry.Object) {
	for _, object := range objects {
		parts := thinningSyntax.FindStringSubmatch(string(object.Key[len(f.base+entry.CatalogFolder):]))
		if parts != nil && entry.JobID(parts[2]) == f.job {
			f.thinnings = append(f.thinnings, object.Key)
			f.excludedPruned = f.excludedPruned || parts[1] != ""
		}
	}
	slices.Sort(f.thinnings)
}

func (f *jobFolder) readThinnings(ctx context.Context, bucket Bucket) (Thinnings, error) {
	if f.records != nil {
		return f.records, nil
	}
	all := make(Thinnings, len(f.thinnings))
	for i, key := range f.thinnings {
		err := withSegment(ctx, bucket, key, func(s *segment) error {
			if s.Header.Job != f.job || !s.Header.Thinning.isSound() {
				return errDamaged
			}
			all[i] = StoredThinning{Thinning: *s.Header.Thinning, Key: key}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// NewThinning returns the whole key and the bytes under which to store a job's record.
func NewThinning(base entry.Key, job entry.JobID, t *Thinning) (entry.Key, []byte, error) {
	var packed bytes.Buffer
	w := &segmentWriter{to: &packed}
	if err := w.end(Header{Claims: Claims{Job: job}, Written: time.Now(), Thinning: t}); err != nil {
		return "", nil, err
	}
	name := "pruned-"
	if t.Excluded {
		name += "excluded-"
	}
	name += rand.Text() + "-" + string(job)
	return base + entry.CatalogFolder + entry.Key(name), packed.Bytes(), nil
}

// FilterOf builds the rules that a head records. Those of a withdrawn log exclude nothing.
func FilterOf(filters json.RawMessage) (*filter.Filter, error) {
	var options filter.Options
	if len(filters) > 0 {
		if err := json.Unmarshal(filters, &options); err != nil {
			return nil, err
		}
	}
	return filter.New(options)
}

// mayBePruned reports whether the entry's object is rightly missing: its own job excludes it, and a prune was told to take such objects.
func (e *Entry) mayBePruned() bool {
	return e.Log.prunedBy != nil && e.Log.prunedBy.Check(e.InTree) != ""
}
