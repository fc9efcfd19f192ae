package watcher

import (
	"context"
	"slices"
	"time"

	"sync-agent/watcher/localfs"
)

// FollowMounts hints at everything whenever a file system is mounted or unmounted
// in or above the tree. Neither gives an event, and an unmount takes watches with it.
func (w *Watcher) FollowMounts(ctx context.Context) {
	table, err := localfs.WatchMounts()
	if err != nil {
		return // without /proc, the checks of volumes and the rescans remain
	}
	defer table.Close()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	before := w.tree.Mounts()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if !table.Changed() {
			continue
		}
		// A quick unmount and mount can leave the table as it was, but not the watches.
		now := w.tree.Mounts()
		if !slices.Equal(now, before) || slices.ContainsFunc(w.allSets(), lostWatches) {
			w.hintEverywhere()
		}
		before = now
	}
}

func lostWatches(set *watchSet) bool { return askSet(set, (*watchSet).someDropped) }
