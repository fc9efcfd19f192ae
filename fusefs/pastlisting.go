package fusefs

import (
	"context"
	"errors"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// A moment has what its catalog calls part of the tree. As in a restore, it also has
// the objects that no catalog knows, if they are older. All paths here are keys.

func objectOf(key entry.Path, e *catalog.Entry) entry.Object {
	return entry.Object{Key: entry.Key(key), Size: e.Size, ETag: e.DestETag, Modified: e.Uploaded}
}

func isShown(e *catalog.Entry) bool { return e != nil && e.InTheTree() && !e.Key.Reserved() }

// listing returns all that lay directly in a directory.
func (x pastIndex) listing(ctx context.Context, dir entry.Path) (*snapshot, error) {
	if s := x.history.listings.get(x.cacheKey(dir)); s != nil {
		return s, nil
	}
	present, err := x.history.present.listForReader(ctx, dir) // first, since it may show a catalog
	if err != nil {
		return nil, err
	}
	s := &snapshot{}
	var batch []entry.Object
	add := func(object entry.Object) error {
		batch = append(batch, object)
		if len(batch) < fullPage {
			return nil
		}
		full := batch
		batch = nil
		return s.add(dir, full)
	}
	if err := x.eachInCatalog(ctx, dir, add); err != nil {
		return nil, err
	}
	err = present.each(func(listed *Node) error {
		if had, err := x.hadUnknown(ctx, listed); !had {
			return err
		}
		return add(listed.object())
	})
	if err != nil {
		return nil, err
	}
	if err := s.add(dir, batch); err != nil {
		return nil, err
	}
	s.finish(x.history.expiry())
	x.history.listings.put(x.cacheKey(dir), s)
	return s, nil
}

// eachInCatalog may visit a folder more than once.
func (x pastIndex) eachInCatalog(ctx context.Context, dir entry.Path, visit func(entry.Object) error) error {
	c, err := x.catalogOf(ctx, dir)
	if err != nil {
		return err
	}
	for from := c.own(dir); ; {
		page, err := c.Children(ctx, c.own(dir), from, fullPage)
		if err != nil {
			return err
		}
		for _, e := range page {
			if !isShown(e) {
				continue
			}
			if err := visit(objectOf(entry.Path(c.base+e.Key), e)); err != nil {
				return err
			}
		}
		if len(page) < fullPage {
			break
		}
		from = page[len(page)-1].Key + "\x00"
	}
	return c.OccupiedFolders(ctx, c.own(dir), func(folder entry.Key) error { return visit(entry.Object{Key: c.base + folder}) })
}

// probe returns the objects that bear on one name of a directory.
func (x pastIndex) probe(ctx context.Context, dir entry.Path, name string) (*snapshot, error) {
	present := x.history.present.objects
	if _, err := present.snapshot(ctx, dir, firstPageOnly); err != nil { // it may show a catalog
		return nil, err
	}
	key := dir + entry.Path(name)
	keys := []entry.Path{key, key + "/", key + entry.LinkSuffix}
	if bare, isLinks := strings.CutSuffix(name, entry.LinkSuffix); isLinks && bare != "" {
		keys = append(keys, dir+entry.Path(bare), dir+entry.Path(bare)+"/")
	}
	s := &snapshot{}
	for _, key := range keys {
		object, err := x.objectInCatalog(ctx, key)
		if err != nil {
			return nil, err
		}
		if object != nil {
			s.objects = append(s.objects, *object)
		}
	}
	// In a directory of one page this takes no request. In a larger one, it is spared for a name that the catalog has.
	if listed := present.cache.get(dir); len(s.objects) == 0 || listed != nil && !listed.partial {
		unknown, err := x.unknownNamed(ctx, key)
		if err != nil {
			return nil, err
		}
		s.objects = append(s.objects, unknown...)
	}
	s.finish(x.history.expiry())
	return s, nil
}

// objectInCatalog returns nil unless the catalog has the key in its tree.
func (x pastIndex) objectInCatalog(ctx context.Context, key entry.Path) (*entry.Object, error) {
	if key.IsDir() {
		if had, err := x.folderInCatalog(ctx, key); !had {
			return nil, err
		}
		return &entry.Object{Key: entry.Key(key)}, nil
	}
	e, err := x.entryOf(ctx, key)
	if !isShown(e) {
		return nil, err
	}
	return new(objectOf(key, e)), nil
}

func (x pastIndex) folderInCatalog(ctx context.Context, dir entry.Path) (bool, error) {
	if e, err := x.entryOf(ctx, dir); isShown(e) || err != nil {
		return err == nil, err
	}
	c, err := x.catalogOf(ctx, dir)
	if err != nil {
		return false, err
	}
	return c.IsOccupied(ctx, c.own(dir))
}

// unknownNamed returns those of the folder and the object with that key which hadUnknown accepts.
func (x pastIndex) unknownNamed(ctx context.Context, key entry.Path) (objects []entry.Object, err error) {
	dir, file, err := x.history.present.objects.Find(ctx, key)
	if err != nil {
		return nil, err
	}
	for _, listed := range []*Node{dir, file} {
		if listed == nil {
			continue
		}
		had, err := x.hadUnknown(ctx, listed)
		if err != nil {
			return nil, err
		}
		if had {
			objects = append(objects, listed.object())
		}
	}
	return objects, nil
}

// hadUnknown reports whether the moment had something that is listed today, and that its directory's catalog did not know.
func (x pastIndex) hadUnknown(ctx context.Context, listed *Node) (bool, error) {
	key := listed.Path
	e, err := x.entryOf(ctx, key)
	switch {
	case err != nil:
		return false, err
	case e != nil:
		return isShown(e) && x.history.present.objects.hasCatalog(key), nil // the top of another job's tree
	case key.IsDir():
		return x.hadUnknownFolder(ctx, key)
	}
	return x.wasThere(ctx, listed.object())
}

func (x pastIndex) wasThere(ctx context.Context, object entry.Object) (bool, error) {
	latest, err := x.history.present.catalogOf(ctx, entry.Path(object.Key))
	if err != nil {
		return false, err
	}
	object.Key = object.Key[len(latest.base):]
	return catalog.WasThere(ctx, latest.sound.Load(), &object, x.at)
}

var errFound = errors.New("found")

// hadUnknownFolder looks through the folder until it finds something that the moment had.
// A marker alone proves nothing: with versioning on, SeaweedFS goes on listing one that has been deleted.
func (x pastIndex) hadUnknownFolder(ctx context.Context, dir entry.Path) (bool, error) {
	// An object with no time is older than any moment, so this spares only the folders that a job has added since.
	if isForeign, err := x.wasThere(ctx, entry.Object{Key: entry.Key(dir)}); !isForeign {
		return false, err
	}
	present := x.history.present.objects
	listing, err := present.snapshot(ctx, dir, allPages)
	if err != nil {
		return false, err
	}
	if present.hasCatalog(dir) {
		return x.folderInCatalog(ctx, dir)
	}
	err = listing.each(func(listed *Node) error {
		if had, err := x.hadUnknown(ctx, listed); !had {
			return err
		}
		return errFound
	})
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}
