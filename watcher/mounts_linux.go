package watcher

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/watcher/localfs"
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
	for before := w.mounts(); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if changed, _ := unix.Poll([]unix.PollFd{{Fd: int32(table), Events: unix.POLLPRI}}, 0); changed <= 0 {
			continue
		}
		// A quick unmount and mount can leave the table as it was, but not the watches.
		now := w.mounts()
		if now != before || w.events != nil && len(w.events.WatchList()) < w.Status().Watches {
			w.lost(false)
		}
		before = now
	}
}

// mounts returns the lines of the mount table that concern the tree.
func (w *Watcher) mounts() string {
	table, _ := os.ReadFile(mountTable) // unreadable counts as empty
	var relevant strings.Builder
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 5 {
			continue
		}
		point, err := strconv.Unquote(`"` + strings.ReplaceAll(fields[4], `"`, `\"`) + `"`) // spaces come as \040
		path, inside := localfs.Under(w.tree.Root, point)
		_, above := localfs.Under(point, w.tree.Root)
		if err != nil || above || inside && w.tree.Filter.Check(path+"/") == "" {
			relevant.WriteString(line)
		}
	}
	return relevant.String()
}
