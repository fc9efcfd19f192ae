package catalog

import (
	"context"
	"slices"
	"sort"
	"strings"
	"sync"

	"sync-agent/state/entry"
)

// namesAtOnce spares a reader that wants one head the parsing of a whole page.
const namesAtOnce = 32

// pageCache remembers the page of each job's folder that was listed last.
// A trail goes back a few heads at a time, so most of its listings begin within that page.
type pageCache struct {
	Bucket
	byFolder sync.Map
}

// listedPage has every key that follows after, up to its last.
type listedPage struct {
	after   entry.Key
	objects []entry.Object
}

func (c *pageCache) List(ctx context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error {
	if byFolder {
		return c.Bucket.List(ctx, prefix, after, byFolder, visit)
	}
	for objects := range slices.Chunk(c.following(prefix, after), namesAtOnce) {
		if !visit(objects, nil) {
			return nil
		}
		after = objects[len(objects)-1].Key
	}
	return c.Bucket.List(ctx, prefix, after, false, func(objects []entry.Object, folders []entry.Key) bool {
		if len(objects) > 0 {
			sorted := slices.SortedFunc(slices.Values(objects), func(a, b entry.Object) int { return strings.Compare(string(a.Key), string(b.Key)) })
			c.byFolder.Store(prefix, listedPage{after: after, objects: sorted})
			after = sorted[len(sorted)-1].Key
		}
		return visit(objects, folders)
	})
}

// following returns the objects that are known to come next.
func (c *pageCache) following(folder, after entry.Key) []entry.Object {
	cached, _ := c.byFolder.Load(folder)
	page, _ := cached.(listedPage)
	if after < page.after {
		return nil
	}
	return page.objects[sort.Search(len(page.objects), func(i int) bool { return page.objects[i].Key > after }):]
}
