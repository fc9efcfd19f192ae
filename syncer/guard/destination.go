package guard

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// Destination tells an unmounted destination directory from an emptied one, which would be
// filled again onto the disk beneath. It knows the mount that holds the root, and those inside.
type Destination struct {
	tree  *localfs.Tree
	state *state.DB

	mu    sync.RWMutex
	known map[string]mount // by mount point
}

type mount struct {
	volume entry.Volume
	top    localfs.FileID // when it was last found there; quicker to compare
}

// NewDestination keeps to the file systems in the state, or with accept, to those that are there now.
func NewDestination(tree *localfs.Tree, db *state.DB, accept bool) (*Destination, error) {
	d := &Destination{tree: tree, state: db, known: map[string]mount{}}
	if accept {
		return d, db.ForgetDestinationVolumes()
	}
	volumes, err := db.DestinationVolumes()
	for point, volume := range volumes {
		d.known[point] = mount{volume: volume}
	}
	return d, err
}

// Check fails if a file system on the way to abs is not there.
func (d *Destination) Check(abs string) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for point, known := range d.known {
		if _, below := localfs.Under(point, abs); !below {
			continue
		}
		if top, err := localfs.IdentifyAt(point); err == nil && top == known.top {
			continue
		}
		if mountAt(point).volume != known.volume {
			return destinationAway(point)
		}
	}
	return nil
}

// Review checks all that have been written to, and takes note of new ones.
func (d *Destination) Review() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// The known ones first, so that nothing is learnt from what shows through where a disk is missing.
	for _, point := range slices.Sorted(maps.Keys(d.known)) {
		if err := d.recheck(point); err != nil {
			return err
		}
	}
	for _, point := range d.mountPoints() {
		if _, known := d.known[point]; !known {
			if err := d.remember(point, mountAt(point)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recheck forgets a mount that has gone and that no file depended on.
func (d *Destination) recheck(point string) error {
	known := d.known[point].volume
	found := mountAt(point)
	there, err := isThere(known, found.volume, false, func() (bool, error) { return d.state.HasFiles(d.pathOf(point)) })
	switch {
	case err != nil:
		return err
	case !there:
		return destinationAway(point)
	case found.volume != known:
		return d.remember(point, mount{})
	}
	d.known[point] = found
	return nil
}

func (d *Destination) remember(point string, found mount) error {
	if err := d.state.SaveDestinationVolume(point, found.volume); err != nil {
		return err
	}
	if found == (mount{}) {
		delete(d.known, point)
	} else {
		d.known[point] = found
	}
	return nil
}

// mountAt is zero if the point cannot be looked at.
func mountAt(point string) mount {
	volume, top, err := localfs.VolumeAt(point)
	if err != nil {
		return mount{}
	}
	return mount{volume: volume, top: top}
}

// mountPoints leaves out the machine's own top, which cannot be unmounted.
func (d *Destination) mountPoints() (points []string) {
	holder := "/"
	for _, mount := range d.tree.Mounts() {
		if d.pathOf(mount.Mountpoint) != entry.Root {
			points = append(points, mount.Mountpoint)
		} else if len(mount.Mountpoint) > len(holder) {
			holder = mount.Mountpoint
		}
	}
	if holder != "/" {
		points = append(points, holder)
	}
	return points
}

// pathOf is the part of the destination that lies on the mount.
func (d *Destination) pathOf(point string) entry.Path {
	if path, inside := localfs.Under(d.tree.Root, point); inside && path != entry.Root {
		return path + "/"
	}
	return entry.Root
}

func destinationAway(point string) error {
	if hung := localfs.RemoteAt(point).Hung(); hung != nil {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("the destination: %w", hung), Cure: "check its server"}
	}
	return &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("the destination's file system at %s is not mounted, or is not the one that was written to", point),
		Cure:  "mount it, or if the change is meant, run once with -D acceptDestination=true",
	}
}
