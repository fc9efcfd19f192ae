//go:build !linux

package localfs

import "sync-agent/state/entry"

func (*directory) describeSubvolume(*entry.Volume) {}
