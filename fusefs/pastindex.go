package fusefs

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// pastIndex is the tree that a restore of one time gives. It makes up the listings that the bucket
// would have had, and has them described as a CatalogIndex does. Two values for one tree are equal.
type pastIndex struct {
	history *History
	at      time.Time
	// top begins all its paths, and none of its keys.
	top entry.Path
	// pinned, if set, is the top's catalog. A prune cannot then turn the tree into an earlier one.
	pinned *catalog.Catalog
}

// pastCatalog is the logs at and above one base, as they were at the time.
type pastCatalog struct {
	*catalog.Catalog
	base entry.Key
}

// own is a key of the view as the catalog has it.
func (c pastCatalog) own(key entry.Path) entry.Key { return entry.Key(key[len(c.base):]) }

// catalogOf returns the nearest catalog that a listing has shown at or above a key.
func (x pastIndex) catalogOf(ctx context.Context, key entry.Path) (pastCatalog, error) {
	base := x.history.present.baseOf(key)
	opened, err := x.catalogAt(ctx, base)
	return pastCatalog{Catalog: opened, base: base}, err
}

func (x pastIndex) catalogAt(ctx context.Context, base entry.Key) (*catalog.Catalog, error) {
	if base == "" && x.pinned != nil {
		return x.pinned, nil
	}
	catalogs := x.history.present.catalogs
	opened, err := x.history.timeline.At(ctx, catalogs.prefix+base, x.at)
	if err != nil {
		return nil, err
	}
	for _, fault := range opened.Faults {
		if len(opened.Logs()) == 0 {
			return nil, entry.WithCure(fault, "choose another moment")
		}
		catalogs.logOnce(slog.LevelWarn, fault.Error()+"; its files may be missing from past moments")
	}
	for _, folder := range opened.Pruned {
		catalogs.logOnce(slog.LevelWarn, "the oldest moments in "+entry.Printable(string(folder))+" have been pruned; its files are missing from those")
	}
	return opened, nil
}

// entryOf returns nil for a key that no catalog of the time knows.
func (x pastIndex) entryOf(ctx context.Context, key entry.Path) (*catalog.Entry, error) {
	c, err := x.catalogOf(ctx, key)
	if err != nil {
		return nil, err
	}
	all, err := c.Find(ctx, c.own(key))
	return all.Best(""), err
}

func (x pastIndex) Standing(*Node) (Standing, string, error) { return "", "", nil }

func (x pastIndex) Invalidate(node *Node) { x.history.present.Invalidate(node) }

func (x pastIndex) Root() (*Node, error) { return x.findTop(x.history.present.lifetime) }

// findTop returns nil before the first moment.
func (x pastIndex) findTop(ctx context.Context) (*Node, error) {
	opened, err := x.catalogAt(ctx, "")
	if err != nil || len(opened.Logs()) == 0 {
		return nil, err
	}
	top, _, err := x.describe(Node{Expires: x.history.expiry()})
	top.Path = x.top
	return &top, err
}

// Find lists no directory of the past, so that looking for one file in every moment is cheap.
func (x pastIndex) Find(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	parent, name := path.Split()
	folder, err := x.folder(ctx, parent, func(key entry.Path) (*snapshot, error) {
		if !utf8.ValidString(name) {
			return x.listing(ctx, key) // there is no telling how its key spells it
		}
		return x.probe(ctx, key, name)
	})
	if err != nil {
		return nil, nil, err
	}
	return findIn(folder, path)
}

func (x pastIndex) List(ctx context.Context, dir entry.Path) (Folder, error) {
	return x.folder(ctx, dir, func(key entry.Path) (*snapshot, error) { return x.listing(ctx, key) })
}

// ListIfCheap has only the directories that have just been read.
func (x pastIndex) ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error) {
	if x.history.listings.get(x.cacheKey(dir[len(x.top):])) == nil {
		return nil, nil
	}
	return x.List(ctx, dir)
}

func (x pastIndex) cacheKey(key entry.Path) entry.Path {
	return entry.Path(fmt.Sprint(x.at.UnixNano(), x.top, "/")) + key
}

// folder describes the objects that list returns for the directory's key.
func (x pastIndex) folder(ctx context.Context, dir entry.Path, list func(key entry.Path) (*snapshot, error)) (Folder, error) {
	key, found, err := keyOf(ctx, x, dir)
	if err != nil || !found {
		return nodeList{}, err
	}
	key = entry.Path(strings.TrimPrefix(string(key), string(x.top)))
	s, err := list(key)
	if err != nil {
		return nil, err
	}
	folder := &catalogFolder{describer: x, dir: dir, key: key, listing: s}
	return folder, folder.findRenamed(s.expires)
}

func (pastIndex) prepare([]Node) {}

func (pastIndex) isLeftover(entry.Path) (bool, error) { return false, nil }

func (x pastIndex) describe(listed Node) (node Node, name string, err error) {
	listed.Key = entry.Key(listed.Path)
	listed.past = x
	found, err := x.entryOf(x.history.present.lifetime, listed.Path)
	if found == nil {
		return listed, listed.Name(), err
	}
	found.Inode = found.FileID() // names are linked just as a restore links them
	node, name = describedBy(found, listed)
	return node, name, nil
}
