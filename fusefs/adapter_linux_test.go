package fusefs

import (
	"log/slog"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/state/entry"
)

func TestAnInterruptedLookupGivesEINTRAndItsListingGoesOn(t *testing.T) {
	t.Parallel()
	bucket := newFakeBucket(map[entry.Key]int64{"file": 1})
	a, err := newAdapter(t.Context(), Options{Index: bucket.index(t), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	root := &fuse.InHeader{NodeId: rootID}
	interrupt := make(chan struct{})
	close(interrupt)
	bucket.mu.Lock() // holds the listing up
	first := a.Lookup(interrupt, root, "file", &fuse.EntryOut{})
	bucket.mu.Unlock()
	second := a.Lookup(nil, root, "file", &fuse.EntryOut{})
	if first != fuse.EINTR || !second.Ok() || bucket.listed[""] != 1 {
		t.Errorf("got %v and then %v, in %d listings", first, second, bucket.listed[""])
	}
}
