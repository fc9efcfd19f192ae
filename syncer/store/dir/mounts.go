package dir

import "sync-agent/watcher/localfs"

func (d *Destination) Overlaps(source *localfs.Tree) bool { return d.tree.Overlaps(source) }
