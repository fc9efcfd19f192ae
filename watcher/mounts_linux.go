package watcher

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const mountTable = "/proc/self/mountinfo"

// FollowMounts hints at everything whenever a file system is mounted or unmounted
// in or above the tree. Neither gives an event, and an unmount takes watches with it.
func (w *Watcher) FollowMounts(ctx context.Context) {
	table, err := unix.Open(mountTable, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return // without /proc, the checks of volumes and the rescans remain
	}
	defer unix.Close(table)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for before := w.tree.Mounts(); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if changed, _ := unix.Poll([]unix.PollFd{{Fd: int32(table), Events: unix.POLLPRI}}, 0); changed <= 0 {
			continue
		}
		// A quick unmount and mount can leave the table as it was, but not the watches.
		now := w.tree.Mounts()
		if !slices.Equal(now, before) || w.events != nil && len(w.events.WatchList()) < w.Status().Watches {
			w.lost(false)
		}
		before = now
	}
}
