package fusefs

import (
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// A server on a file system goes on listing a deleted folder that holds old versions, and some
// list its marker too. There, a folder that no catalog knows counts only for what is in it.

var errOccupied = errors.New("the folder has something in it")

// isLeftover reports whether the key is that of such a folder, and it holds nothing but others like it.
func (d latestDescriber) isLeftover(key entry.Path) (bool, error) {
	x := d.index
	if !key.IsDir() || !d.catalog.sound.Load().IsVersioned() {
		return false, nil
	}
	traits := x.objects.bucket.Traits()
	if traits.FlatKeys {
		return false, nil
	}
	known, err := x.catalogs.ask(d.catalog, func(c *catalog.Catalog) (*catalog.Entry, error) {
		all, err := c.Find(x.lifetime, entry.Key(key[len(d.catalog.base):]))
		return all.Best(""), err
	})
	if known != nil || err != nil {
		return false, err
	}
	inside, err := x.objects.snapshot(x.lifetime, key, firstPageOnly)
	if err != nil || inside.partial || inside.marked && !traits.ListsDeletedMarkers || x.objects.hasCatalog(key) {
		return false, nil // whoever enters it meets any error
	}
	err = inside.each(func(child *Node) error {
		if isLeftover, err := d.isLeftover(child.Path); isLeftover || err != nil {
			return err
		}
		return errOccupied
	})
	if errors.Is(err, errOccupied) {
		return false, nil
	}
	return err == nil, err
}
