package dir

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// Ledger keeps, from one run to the next, which file systems a destination was written to.
type Ledger interface {
	DestinationVolumes() (map[string]entry.Volume, error)
	// SaveDestinationVolume forgets the mount point if given the zero volume.
	SaveDestinationVolume(point string, volume entry.Volume) error
	HasFiles(dir entry.Path) (bool, error)
}

// mounts tells an unmounted destination from an emptied one, which would be filled
// again onto the disk beneath. It knows the mount that holds the root, and those inside.
type mounts struct {
	tree   *localfs.Tree
	ledger Ledger // nil for a command that only reads

	mu    sync.RWMutex
	known map[string]mount // by mount point
}

type mount struct {
	volume entry.Volume
	top    localfs.FileID // when it was last found there; quicker to compare
}

// Guard makes the destination keep to the file systems in the ledger, or with
// accept, to those that it has now. It is called before any other use.
func (d *Destination) Guard(ledger Ledger, accept bool) error {
	volumes, err := ledger.DestinationVolumes()
	d.mounts.ledger, d.mounts.known = ledger, map[string]mount{}
	for point, volume := range volumes {
		if accept {
			err = errors.Join(err, ledger.SaveDestinationVolume(point, entry.Volume{}))
		} else {
			d.mounts.known[point] = mount{volume: volume}
		}
	}
	return err
}

func (d *Destination) Overlaps(source *localfs.Tree) bool { return d.tree.Overlaps(source) }

// check fails if a file system on the way to abs is not there.
func (m *mounts) check(abs string) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for point, known := range m.known {
		if _, below := localfs.Under(point, abs); !below {
			continue
		}
		if top, err := localfs.IdentifyAt(point); err == nil && top == known.top {
			continue
		}
		if found, _, err := localfs.VolumeAt(point); err != nil || found != known.volume {
			return away(point)
		}
	}
	return nil
}

// review checks all that have been written to, and takes note of new ones.
func (m *mounts) review() error {
	if m.ledger == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// The known ones first, so that nothing is learnt from what shows through where a disk is missing.
	for _, point := range slices.Concat(slices.Sorted(maps.Keys(m.known)), m.points()) {
		var found mount
		if volume, top, err := localfs.VolumeAt(point); err == nil {
			found = mount{volume: volume, top: top}
		}
		if known, isKnown := m.known[point]; isKnown && found.volume != known.volume {
			if atStake, err := m.ledger.HasFiles(m.pathOf(point)); err != nil {
				return err
			} else if atStake {
				return away(point)
			}
			found = mount{}
		}
		if found.volume != m.known[point].volume {
			if err := m.ledger.SaveDestinationVolume(point, found.volume); err != nil {
				return err
			}
		}
		if m.known[point] = found; found == (mount{}) {
			delete(m.known, point)
		}
	}
	return nil
}

// points leaves out the machine's own top, which cannot be unmounted.
func (m *mounts) points() (points []string) {
	holder := "/"
	for _, mount := range m.tree.Mounts() {
		if m.pathOf(mount.Mountpoint) != entry.Root {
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
func (m *mounts) pathOf(point string) entry.Path {
	if path, inside := localfs.Under(m.tree.Root, point); inside && path != entry.Root {
		return path + "/"
	}
	return entry.Root
}

func away(point string) error {
	return &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("the destination's file system at %s is not mounted, or is not the one that was written to", point),
		Cure:  "mount it, or if the change is meant, run once with -D acceptDestination=true",
	}
}
