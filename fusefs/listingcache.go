package fusefs

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"sync-agent/state/entry"
)

// cachedEntries bounds the listings that are kept, to about 40 MB.
const cachedEntries = 200_000

// listingCache keeps the directories that were listed last.
type listingCache struct {
	mu     sync.Mutex
	byDir  *simplelru.LRU[entry.Path, *snapshot]
	weight int
}

func newListingCache() *listingCache {
	c := &listingCache{}
	evicted := func(_ entry.Path, s *snapshot) { c.weight -= s.weight() }
	c.byDir, _ = simplelru.NewLRU(cachedEntries, evicted) // the size is positive
	return c
}

// get returns nil unless there is a listing that has not expired.
func (c *listingCache) get(dir entry.Path) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, found := c.byDir.Get(dir); found && time.Now().Before(s.expires) {
		return s
	}
	return nil
}

func (c *listingCache) put(dir entry.Path, s *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byDir.Remove(dir) // Add alone would not take off the old listing's weight
	c.byDir.Add(dir, s)
	c.weight += s.weight()
	for c.weight > cachedEntries {
		c.byDir.RemoveOldest()
	}
}

func (c *listingCache) remove(dir entry.Path) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byDir.Remove(dir)
}
