package follow

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// hintedNames are by directory.
type hintedNames map[entry.Path]map[string]struct{}

// followHints looks at the names on each remote mount in a goroutine of the group, so that none waits for another mount.
func (f *Follower) followHints(ctx context.Context, group *errgroup.Group) error {
	var busy sync.Map // has the mounts whose names are being looked at
	for {
		hints, err := f.opts.Watcher.Next(ctx)
		if err != nil {
			return err
		}
		if hints.Everywhere {
			f.RequestScan()
		}
		byMount := f.splitByMount(hints.Names)
		for mount, names := range byMount {
			if mount == nil {
				continue
			}
			if _, taken := busy.LoadOrStore(mount, struct{}{}); taken {
				f.hintAgain(names)
				continue
			}
			look := f.looks.begin(time.Now())
			group.Go(func() error {
				defer busy.Delete(mount)
				return f.lookAtNames(ctx, names, look)
			})
		}
		if err := f.lookAtNames(ctx, byMount[nil], f.looks.begin(time.Now())); err != nil {
			return err
		}
	}
}

func (f *Follower) splitByMount(namesByDir hintedNames) map[*localfs.RemoteMount]hintedNames {
	byMount := map[*localfs.RemoteMount]hintedNames{}
	for dir, names := range namesByDir {
		mount := f.opts.Watcher.RemoteOf(dir)
		if byMount[mount] == nil {
			byMount[mount] = hintedNames{}
		}
		byMount[mount][dir] = names
	}
	return byMount
}

func (f *Follower) hintAgain(namesByDir hintedNames) {
	for dir, names := range namesByDir {
		for name := range names {
			f.Hint(dir + entry.Path(name))
		}
	}
}
