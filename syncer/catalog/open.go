package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Options say which logs to read.
type Options struct {
	Bucket Bucket
	// Prefix is the folder that is asked about. The catalogs at and above it are looked for.
	Prefix entry.Key
	// Below are the prefixes under it, in full, at which a listing has shown a catalog.
	Below []entry.Key
	// At, if set, picks the newest heads that had been written by then.
	At time.Time
}

const (
	// cachedBlocks take some 20 MB.
	cachedBlocks = 128
	openers      = 16
)

// Open reads the heads and the indexes. A catalog that cannot be read is among the result's Faults.
func Open(ctx context.Context, opts Options) (*Catalog, error) {
	return newOpener(opts).open(ctx, opts.bases())
}

// bases are the prefixes at which catalogs are looked for.
func (opts Options) bases() []entry.Key {
	bases := slices.Clone(opts.Below)
	for base := entry.Path(opts.Prefix); ; base = base.Parent() {
		bases = append(bases, entry.Key(base))
		if base == entry.Root {
			break
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(bases)))
}

type opener struct {
	opts Options
	// jobs and span, if set, narrow the logs down to those that one writer must know.
	jobs  []entry.JobID
	span  entry.Span
	cache *blockCache
	// shared, if set, has the segments that other moments have opened.
	shared *generation

	mu      sync.Mutex
	catalog *Catalog
}

func newOpener(opts Options) *opener {
	cache, _ := lru.New[blockID, []entry.PackedChange](cachedBlocks) // the size is positive
	return &opener{opts: opts, cache: cache, catalog: &Catalog{prefix: opts.Prefix, spool: &spool{bucket: opts.Bucket}}}
}

func (o *opener) open(ctx context.Context, bases []entry.Key) (*Catalog, error) {
	err := inParallel(ctx, bases, o.openBase)
	if err != nil {
		o.catalog.Close()
		return nil, err
	}
	o.catalog.arrange()
	return o.catalog, nil
}

func inParallel[T any](ctx context.Context, all []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(openers)
	for _, one := range all {
		group.Go(func() error { return do(ctx, one) })
	}
	return group.Wait()
}

// listJobFolders finds the jobs that have a catalog at the prefix.
func listJobFolders(ctx context.Context, bucket Bucket, base entry.Key) (jobs []jobFolder, err error) {
	var beside []entry.Object
	err = bucket.List(ctx, base+entry.CatalogFolder, "", true, func(objects []entry.Object, folders []entry.Key) bool {
		beside = append(beside, objects...)
		for _, folder := range folders {
			if id, isJob := strings.CutPrefix(string(entry.Path(folder).Bare()), string(base+entry.CatalogFolder+jobFolderPrefix)); isJob {
				jobs = append(jobs, jobFolder{base: base, job: entry.JobID(id)})
			}
		}
		return true
	})
	for i := range jobs {
		jobs[i].noteThinnings(beside)
	}
	return jobs, err
}

func (o *opener) openBase(ctx context.Context, base entry.Key) error {
	all, err := listJobFolders(ctx, o.opts.Bucket, base)
	if errors.Is(err, store.ErrDenied) {
		o.update(func(c *Catalog) { c.Forbidden = append(c.Forbidden, base) })
		return nil
	}
	if err != nil {
		return o.noteFault(blame(ctx, base+entry.CatalogFolder, err))
	}
	var jobs []jobFolder
	var others []entry.JobID
	for _, folder := range all {
		if o.jobs == nil || slices.Contains(o.jobs, folder.job) {
			jobs = append(jobs, folder)
		} else {
			others = append(others, folder.job)
		}
	}
	o.update(func(c *Catalog) { c.otherJobs = append(c.otherJobs, others...) })
	return inParallel(ctx, jobs, o.addJob)
}

func (o *opener) addJob(ctx context.Context, folder jobFolder) error {
	logs, err := o.openKept(ctx, &folder)
	if err == nil {
		o.update(func(c *Catalog) { c.logs = append(c.logs, logs...) })
		return nil
	}
	return o.noteFault(blame(ctx, folder.key(), err))
}

// noteFault returns any other error.
func (o *opener) noteFault(err error) error {
	fault, isFault := errors.AsType[*Fault](err)
	if !isFault {
		return err
	}
	o.update(func(c *Catalog) { c.Faults = append(c.Faults, fault) })
	return nil
}

func (o *opener) update(change func(*Catalog)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(o.catalog)
}

// openKept takes a time that a prune has thinned away for the last moment that is kept before it.
func (o *opener) openKept(ctx context.Context, folder *jobFolder) ([]*Log, error) {
	at := o.opts.At
	if !at.IsZero() {
		thinnings, err := folder.readThinnings(ctx, o.opts.Bucket)
		if err != nil {
			return nil, err
		}
		at = thinnings.Resolve(at)
		if at.IsZero() {
			if thinnings.hadBegun(o.opts.At) {
				o.update(func(c *Catalog) { c.Pruned = append(c.Pruned, folder.key()) })
			}
			return nil, nil
		}
	}
	logs, err := o.openJob(ctx, folder.base, folder.job, at)
	if folder.excludedPruned {
		for _, l := range logs {
			l.prunedBy, _ = FilterOf(l.Header.Filters) // rules that cannot be read excuse no missing object
		}
	}
	return logs, err
}

// openJob goes back in time until the logs that it has met leave nothing to older ones.
func (o *opener) openJob(ctx context.Context, base entry.Key, job entry.JobID, at time.Time) (logs []*Log, err error) {
	folder := base + folderOf(job)
	var after entry.Key
	if !at.IsZero() {
		after = folder + entry.Key(countdown(at))
	}
	writers := map[string]bool{}
	var complete []entry.Span
	listErr := o.opts.Bucket.List(ctx, folder, after, false, func(objects []entry.Object, _ []entry.Key) bool {
		heads := o.headsAmong(objects, folder, at, writers)
		// Mostly the first is enough.
		for batch := 1; len(heads) > 0; batch = openers {
			// A shard that has long had no change lies behind all the logs that the others have superseded since.
			heads = slices.DeleteFunc(heads, func(head name) bool { return cover(complete, head.span) })
			opened := heads[:min(batch, len(heads))]
			heads = heads[len(opened):]
			for i, result := range o.openHeads(ctx, base, job, opened) {
				if cover(complete, opened[i].span) {
					continue
				}
				if err = result.err; err != nil {
					return false
				}
				logs = append(logs, result.log)
				if result.log.Header.Complete {
					complete = append(complete, result.log.Header.Span)
				}
				if cover(complete, o.span) {
					return false
				}
			}
		}
		return true
	})
	if err != nil || listErr != nil {
		return nil, errors.Join(err, listErr)
	}
	return logs, inParallel(ctx, logs, o.openChain)
}

// headsAmong returns the newest name of each writer that has not been met yet.
func (o *opener) headsAmong(objects []entry.Object, folder entry.Key, at time.Time, met map[string]bool) (heads []name) {
	for _, found := range namesAmong(objects, folder) {
		tooLate := !at.IsZero() && found.written.After(at)
		if !tooLate && !met[found.writer] && overlap(found.span, o.span) {
			met[found.writer] = true
			heads = append(heads, found)
		}
	}
	if len(heads) > 0 {
		o.update(func(c *Catalog) {
			c.newest = slices.MaxFunc([]time.Time{c.newest, heads[0].written}, time.Time.Compare)
		})
	}
	return heads
}

type openedHead struct {
	log *Log
	err error
}

func (o *opener) openHeads(ctx context.Context, base entry.Key, job entry.JobID, heads []name) []openedHead {
	results := make([]openedHead, len(heads))
	var opening sync.WaitGroup
	for i, head := range heads {
		opening.Go(func() { results[i].log, results[i].err = o.openHead(ctx, base, job, head) })
	}
	opening.Wait()
	return results
}

func (o *opener) openHead(ctx context.Context, base entry.Key, job entry.JobID, head name) (*Log, error) {
	s, object, err := o.openSegment(ctx, base+folderOf(job)+entry.Key(head.text))
	if err != nil {
		return nil, err
	}
	if s.Header.Job != job {
		return nil, errDamaged
	}
	copied := object.Meta.LastWriter() != job || object.Modified.After(head.written.Add(clockSkew))
	return &Log{Header: s.Header, Base: base, Copied: copied, Versioned: object.VersionID != "", head: head, segments: []*segment{s}}, nil
}

func (o *opener) openChain(ctx context.Context, l *Log) error {
	chain := l.Header.Chain
	l.segments = append(l.segments, make([]*segment, len(chain))...)
	group, ctx := errgroup.WithContext(ctx)
	for i, link := range chain {
		group.Go(func() (err error) {
			if _, ok := parseName(link.Name); !ok {
				return errDamaged
			}
			l.segments[len(chain)-i], _, err = o.openSegment(ctx, l.folder()+entry.Key(link.Name))
			return err
		})
	}
	return group.Wait()
}

var (
	errPartMissing = errors.New("one of its objects is missing")
	errArchived    = errors.New("it is archived")
)

func (o *opener) openSegment(ctx context.Context, key entry.Key) (*segment, *store.Head, error) {
	if opened, found := o.shared.find(key); found {
		return opened.segment, opened.object, nil
	}
	object, err := o.opts.Bucket.Head(ctx, key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil, errPartMissing
	case err != nil:
		return nil, nil, err
	case object.Archived:
		return nil, nil, errArchived
	}
	s, err := openSegment(ctx, object.Size, o.catalog.spool.readerOf(object.Object), o.cache)
	if err == nil {
		o.shared.keep(key, openedSegment{s, object})
	}
	return s, object, err
}
