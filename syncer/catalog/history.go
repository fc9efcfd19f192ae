package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// History reads many moments of the catalogs at and above a prefix. Its keys are whole. It is not safe for concurrent use.
type History struct {
	// Faults are the catalogs of which some moment could not be read, with the first cause for each.
	Faults []*Fault
	// Forbidden are the prefixes at which the credentials may not look for one.
	Forbidden []entry.Key

	bucket Bucket
	prefix entry.Key
	jobs   []jobFolder
	// shared keeps the segments that the moments have in common.
	shared *Timeline
}

// OpenHistory only finds the jobs.
func OpenHistory(ctx context.Context, bucket Bucket, prefix entry.Key) (*History, error) {
	h := &History{bucket: &pageCache{Bucket: bucket}, prefix: prefix, shared: NewTimeline(bucket, 0)}
	for _, base := range (Options{Prefix: prefix}).bases() {
		jobs, err := listJobFolders(ctx, bucket, base)
		if errors.Is(err, store.ErrDenied) {
			h.Forbidden = append(h.Forbidden, base)
		} else if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if err := h.addJob(ctx, job); err != nil {
				return nil, err
			}
		}
	}
	return h, nil
}

// addJob leaves out one of which it is not known which moments a prune has left.
func (h *History) addJob(ctx context.Context, job jobFolder) (err error) {
	job.records, err = job.readThinnings(ctx, h.bucket)
	if err == nil {
		h.jobs = append(h.jobs, job)
		return nil
	}
	err = blame(ctx, job.key(), err)
	if h.noteFault(err) {
		return nil
	}
	return err
}

func (h *History) Close() { h.shared.generation().spool.close() }

// IsEmpty reports whether no job has a catalog at or above the prefix.
func (h *History) IsEmpty() bool { return len(h.jobs)+len(h.Faults) == 0 }

// IsOfWholeJobs reports whether the prefix is the top folder of all the jobs.
func (h *History) IsOfWholeJobs() bool {
	return !slices.ContainsFunc(h.jobs, func(job jobFolder) bool { return job.base != h.prefix })
}

func (h *History) opener(at time.Time) *opener {
	g := h.shared.generation()
	return &opener{opts: Options{Bucket: h.bucket, At: at}, cache: g.blocks, shared: g, catalog: &Catalog{spool: g.spool}}
}

// at opens the last moment by a time, or the latest if that is zero. The result shares a spool with others, and is not closed.
func (h *History) at(ctx context.Context, at time.Time) (*Catalog, error) {
	o := h.opener(at)
	if err := inParallel(ctx, h.jobs, o.addJob); err != nil {
		return nil, err
	}
	o.catalog.arrange()
	h.shared.makeRoomFor(o.catalog.footprint())
	for _, fault := range o.catalog.Faults {
		h.noteFault(fault)
	}
	return o.catalog, nil
}

// before is at without a moment of that very time.
func (h *History) before(ctx context.Context, t time.Time) (*Catalog, error) {
	if t.IsZero() {
		return h.at(ctx, t)
	}
	return h.at(ctx, t.Add(-time.Nanosecond))
}

// noteFault reports whether the error is one.
func (h *History) noteFault(err error) bool {
	fault, isFault := errors.AsType[*Fault](err)
	if isFault && !slices.ContainsFunc(h.Faults, func(known *Fault) bool { return known.Folder == fault.Folder }) {
		h.Faults = append(h.Faults, fault)
	}
	return isFault
}

// isWithdrawn is true if no job kept a catalog at that moment, so that it says nothing of any key.
func (c *Catalog) isWithdrawn() bool {
	return !slices.ContainsFunc(c.logs, func(l *Log) bool { return l.Header.Filters != nil })
}

// moment is zero if the catalog has no log.
func (c *Catalog) moment() time.Time {
	if len(c.logs) == 0 {
		return time.Time{}
	}
	return c.logs[0].head.written
}
