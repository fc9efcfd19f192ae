// Package verify compares a source and a destination themselves, and trusts no record unchecked.
//
// It lists both sides into one table on disk (sides.go), and so relies on the order of
// neither listing. It then pairs each path with its object (pairs.go), and has package
// identity find the cheapest proof that the two are the same (judge.go), or reads
// both (deep.go). At last it lists again, to see whether all has held still (changes.go).
// People wipe servers on its word: whatever has no proof is a fault.
package verify

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

type Options struct {
	Source      store.Source
	Destination store.Destination
	Filter      *filter.Filter
	MinAge      filter.MinAge
	Budget      *pace.Budget
	// Endpoints say how many files a deep comparison needs under way. They may be nil.
	Endpoints pace.Endpoints
	// ReadFirst, if set, is the destination's Read from the start, for one that tells of the object in the same reply.
	ReadFirst func(ctx context.Context, object entry.Ref, p []byte) (*store.Head, error)
	// Index may be nil. It spares requests, and knows which disks should be mounted and how names are folded.
	Index *state.Reader
	// Deep reads every byte of both sides, and compares attributes too.
	Deep bool
	// Evidence adds to the findings what costs time or requests: the files' SHA-256 and the objects' versions.
	Evidence bool
	// Journal and Progress may be nil.
	Journal  *Journal
	Progress *Progress
	// Inspect, if set, opens the destination's catalog. It returns nil if the job keeps none.
	Inspect func(*state.Reader) (*catalog.Inspection, error)
	// Only is set if the source is that Selection. Only the objects that it has picked are extra, and its directories count as files do.
	Only *Selection
	// Span is what both sides were opened with.
	Span entry.Span
	// Found hears of every path, from many goroutines. Its error ends the run.
	Found func(Finding) error
	// Warn, if set, hears what is no fault, but must be known before a restore.
	Warn func(error)
	// Mend, if set, runs once all is compared and before the source's last listing. It may revise the counts.
	Mend func(context.Context, *Counts) error
}

type comparison struct {
	opts     Options
	traits   store.Traits // the destination's
	folding  entry.Folding
	comparer *identity.Comparer
	catalog  *catalog.Inspection // nil if there is none
	// sides has both listings, under the destination's keys as it folds them.
	sides *state.Groups
	// unpaired has the objects that no path had in sides, and what may yet explain them.
	unpaired *state.Groups
	before   *census // the source's first listing
	proven   *census // the objects that were read and found the same
	volumes  volumeCheck
	progress *Progress
	// largeFiles is held by those that are being read.
	largeFiles *semaphore.Weighted
	// asksVersions is set if the objects that are proven without a request need one for their versions.
	asksVersions bool

	mu     sync.Mutex
	counts Counts
}

// Compare holds the source against the destination, and changes neither. If either
// listing breaks off it fails, and calls nothing missing or extra.
func Compare(ctx context.Context, opts Options) (Counts, error) {
	c := &comparison{opts: opts, traits: opts.Destination.Traits(), counts: Counts{Proofs: map[identity.Proof]int64{}}}
	c.comparer = &identity.Comparer{Destination: opts.Destination, Traits: c.traits, Budget: opts.Budget}
	c.progress = cmp.Or(opts.Progress, &Progress{})
	c.largeFiles = semaphore.NewWeighted(readAtOnce)
	c.asksVersions = opts.Evidence && !opts.Deep && mayHaveVersions(ctx, opts.Destination)
	err := c.run(ctx)
	return c.counts, err
}

func (c *comparison) run(ctx context.Context) (err error) {
	if index := c.opts.Index; index != nil {
		job, err := index.Job()
		if err != nil {
			return err
		}
		c.folding = job.Folding
		c.comparer.Index = index
	}
	c.sides, err = state.NewGroups()
	if err != nil {
		return err
	}
	defer c.sides.Close()
	c.unpaired, err = state.NewGroups()
	if err != nil {
		return err
	}
	defer c.unpaired.Close()
	c.before, err = newCensus()
	if err != nil {
		return err
	}
	defer c.before.close()
	c.proven, err = newCensus()
	if err != nil {
		return err
	}
	defer c.proven.close()

	if c.opts.Inspect != nil {
		c.catalog, err = c.opts.Inspect(c.opts.Index)
		if err != nil {
			return err
		}
	}
	if c.catalog != nil {
		defer c.catalog.Close()
	}
	return c.compareAll(ctx)
}

func (c *comparison) compareAll(ctx context.Context) error {
	if err := c.list(ctx); err != nil {
		return err
	}
	if err := c.loadCatalog(ctx); err != nil {
		return err
	}
	if err := c.comparePairs(ctx); err != nil {
		return err
	}
	if err := c.findExtra(ctx); err != nil {
		return err
	}
	if c.opts.Deep {
		if err := c.findChangedObjects(ctx); err != nil {
			return err
		}
	}
	if c.opts.Mend != nil {
		if err := c.opts.Mend(ctx, &c.counts); err != nil {
			return err
		}
	}
	if c.opts.Only != nil {
		return nil // the comparison that it mends looks for changes
	}
	return c.findChanges(ctx)
}

func (c *comparison) report(finding Finding) error {
	c.mu.Lock()
	c.counts.count(&finding)
	c.mu.Unlock()
	return c.opts.Found(finding)
}
