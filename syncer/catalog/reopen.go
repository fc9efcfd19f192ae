package catalog

import (
	"context"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

// Opener is for someone who keeps catalogs open and follows their heads. All that it opens share one cache of blocks.
type Opener struct {
	bucket Bucket
	cache  *blockCache
}

func NewOpener(bucket Bucket) *Opener {
	return &Opener{bucket: bucket, cache: newOpener(Options{}).cache}
}

// Open reads the latest heads at and above the prefix. If given the prefix's previous catalog, it does not fetch
// again what that has fetched. The two then share a temporary file, so neither may be closed: it goes with the last of them.
func (p *Opener) Open(ctx context.Context, prefix entry.Key, previous *Catalog) (*Catalog, error) {
	o := newOpener(Options{Bucket: p.bucket, Prefix: prefix})
	o.cache = p.cache
	if previous != nil && previous.hasReusableSpool() {
		o.catalog.spool = previous.spool
	}
	if err := inParallel(ctx, o.opts.bases(), o.openBase); err != nil {
		return nil, err
	}
	o.catalog.arrange()
	return o.catalog, nil
}

// hasReusableSpool is false if the spool may hold damaged bytes, or is mostly segments that have been superseded.
func (c *Catalog) hasReusableSpool() bool {
	needed := c.footprint().bytes
	c.spool.mu.Lock()
	defer c.spool.mu.Unlock()
	return len(c.Faults) == 0 && c.spool.size <= 2*needed+chunkBytes
}

// Without is Discard for a catalog that is in use. It returns nil unless the error is a *Fault.
func (c *Catalog) Without(err error) *Catalog {
	rest := *c
	rest.Faults = slices.Clone(c.Faults)
	rest.logs = slices.Clone(c.logs)
	if !rest.Discard(err) {
		return nil
	}
	return &rest
}

// Describing returns the entry of that very object, or of that folder, or else nil.
func (c *Catalog) Describing(ctx context.Context, key entry.Key, size int64, etag string) (*Entry, error) {
	all, err := c.Find(ctx, key)
	if !entry.Path(key).IsDir() {
		all = slices.DeleteFunc(all, func(e *Entry) bool { return !e.Describes(size, etag) })
	}
	return all.Best(etag), err
}

// EstimateKeys says roughly how many keys lie below a folder. It reads no block.
func (c *Catalog) EstimateKeys(dir entry.Key) (keys int) {
	const usualChangeBytes = 100
	for _, l := range c.logs {
		own, inLog := c.keyIn(l, dir)
		if !inLog {
			continue
		}
		for _, s := range l.segments {
			for _, b := range s.blocks {
				if strings.HasPrefix(string(b.Last), string(own)) {
					keys += blockBytes / usualChangeBytes
				}
			}
		}
	}
	return keys
}
