package fusefs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/keytree"
)

// CatalogOptions describe a bucket that may have catalogs.
type CatalogOptions struct {
	// Bucket's keys are relative to Prefix, and Whole's are not.
	Bucket    Bucket
	Whole     catalog.Bucket
	Prefix    entry.Key
	Staleness time.Duration
	Log       *slog.Logger
}

// CatalogIndex is a bucket's listings, with what its catalogs say of the objects. Only
// the listings decide what exists, so a catalog that is behind or wrong hides no file.
type CatalogIndex struct {
	// objects knows nothing of raw names and links: its paths are keys.
	objects    *BucketIndex
	catalogs   *catalogs
	statements *statements
	flat       *flatLister
	lifetime   context.Context
}

// NewCatalogIndex makes requests until ctx ends, also for callers who have left.
func NewCatalogIndex(ctx context.Context, opts CatalogOptions) *CatalogIndex {
	flat := &flatLister{bucket: opts.Whole, prefix: opts.Prefix, staleness: opts.Staleness, lifetime: ctx, log: opts.Log}
	objects := NewBucketIndex(ctx, opts.Bucket, opts.Staleness)
	objects.flat = flat
	x := &CatalogIndex{objects: objects, catalogs: newCatalogs(ctx, opts), statements: newStatements(ctx, opts), flat: flat, lifetime: ctx}
	objects.onListed = x.sampleAhead
	return x
}

func (x *CatalogIndex) Standing(*Node) (Standing, string, error) { return "", "", nil }

func (x *CatalogIndex) Invalidate(node *Node) {
	dir := entry.Path(node.Key).Parent()
	x.flat.invalidate(dir)
	x.objects.cache.remove(dir)
}

func (x *CatalogIndex) Root() (*Node, error) {
	open, err := x.catalogs.get(x.lifetime, "")
	if err != nil {
		return nil, err
	}
	root := Node{Expires: open.expires}
	if open.isEmpty() {
		stated, err := x.statements.of(&root, nil)
		return new(stated.applyTo(root)), err
	}
	root, _, err = x.describe(open, root)
	return &root, err
}

func (x *CatalogIndex) Find(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	parent, name := path.Split()
	needed := firstPageOnly
	if !utf8.ValidString(name) {
		needed = allPages // there is no telling how its key spells it
	}
	askedAll := x.statements.met.Load()
	var listing *snapshot
	folder, err := x.folder(ctx, parent, func(key entry.Path) (_ *snapshot, err error) {
		listing, err = x.objects.snapshot(ctx, key, needed)
		if err == nil && listing.partial {
			listing, err = x.probe(ctx, key+entry.Path(name))
		}
		return listing, err
	})
	if err != nil {
		return nil, nil, err
	}
	dir, file, err = findIn(folder, path)
	// Whoever has read the directory may look up every name in it, one after another.
	if file == nil || askedAll || !isUndescribed(file) || listing.read.Load() {
		return dir, file, err
	}
	if _, err := x.statements.of(file, listing); err != nil || !x.statements.met.Load() {
		return dir, file, err
	}
	return x.Find(ctx, path)
}

func (x *CatalogIndex) List(ctx context.Context, dir entry.Path) (Folder, error) {
	return x.folder(ctx, dir, func(key entry.Path) (*snapshot, error) {
		listing, err := x.listForReader(ctx, key)
		if err == nil {
			listing.read.Store(true)
		}
		return listing, err
	})
}

func (x *CatalogIndex) listForReader(ctx context.Context, key entry.Path) (*snapshot, error) {
	open, err := x.catalogOf(ctx, key)
	if err != nil {
		return nil, err
	}
	if open.isEmpty() {
		return x.objects.listAhead(ctx, key)
	}
	defer x.flat.walk.endListing()
	listing, walking := x.flat.noteRead(key, open)
	if listing == nil {
		return x.objects.listAhead(ctx, key)
	}
	if walking && x.objects.cache.get(key) == nil {
		listing.awaitTurn(ctx)
	}
	return x.objects.snapshot(ctx, key, allPages)
}

var errTooLarge = errors.New("the directory has more than one page")

func (x *CatalogIndex) ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error) {
	folder, err := x.folder(ctx, dir, func(key entry.Path) (*snapshot, error) {
		s, err := x.objects.snapshot(ctx, key, firstPageOnly)
		if err == nil && s.partial {
			return nil, errTooLarge
		}
		return s, err
	})
	if errors.Is(err, errTooLarge) {
		return nil, nil
	}
	return folder, err
}

// folder describes the objects that list returns for the directory's key.
func (x *CatalogIndex) folder(ctx context.Context, dir entry.Path, list func(key entry.Path) (*snapshot, error)) (Folder, error) {
	key, found, err := keyOf(ctx, x, dir)
	if err != nil {
		return nil, err
	}
	if !found {
		return &snapshot{}, nil
	}
	s, err := list(key)
	if err != nil {
		return nil, err
	}
	open, err := x.catalogOf(ctx, key) // only now, since the listing may have shown one
	if err != nil {
		return nil, err
	}
	if open.isEmpty() && dir == key {
		return x.foreignFolder(open, dir, s)
	}
	folder := &catalogFolder{describer: latestDescriber{x, open}, dir: dir, key: key, listing: s}
	return statedFolder{Folder: folder, statements: x.statements, listing: s}, folder.findRenamed(open.expires)
}

// latestDescriber describes the objects of one directory by its latest catalog.
type latestDescriber struct {
	index   *CatalogIndex
	catalog *openCatalog
}

func (d latestDescriber) describe(listed Node) (Node, string, error) {
	return d.index.describe(d.catalog, listed)
}

// prepare opens side by side the catalogs of the folders that have their own.
func (d latestDescriber) prepare(page []Node) {
	for i := range page {
		if key := page[i].Path; key.IsDir() && d.index.objects.hasCatalog(key) {
			d.index.catalogs.startOpening(entry.Key(key)) // describe meets any error
		}
	}
}

// keyOf returns a directory's key, which differs from its path only where that is not UTF-8.
func keyOf(ctx context.Context, index Index, dir entry.Path) (key entry.Path, found bool, err error) {
	if utf8.ValidString(string(dir)) {
		return dir, true, nil
	}
	node, _, err := index.Find(ctx, dir.Bare())
	if node == nil {
		return "", false, err
	}
	return entry.Path(node.Key), true, nil
}

// catalogOf returns the nearest catalog that a listing has shown at or above a directory's key.
func (x *CatalogIndex) catalogOf(ctx context.Context, key entry.Path) (*openCatalog, error) {
	return x.catalogs.get(ctx, x.baseOf(key))
}

func (x *CatalogIndex) baseOf(key entry.Path) entry.Key {
	for key != entry.Root && !x.objects.hasCatalog(key) {
		key = key.Parent()
	}
	return entry.Key(key)
}

// probe returns the objects that bear on one name of a directory that is too large to list for it.
func (x *CatalogIndex) probe(ctx context.Context, key entry.Path) (*snapshot, error) {
	keys, err := x.keysBearingOn(ctx, key)
	if err != nil {
		return nil, err
	}
	s := &snapshot{}
	for _, key := range keys {
		dir, file, err := x.objects.probe(ctx, key)
		if err != nil {
			return nil, err
		}
		for _, node := range []*Node{dir, file} {
			if node != nil {
				s.objects = append(s.objects, node.object())
			}
		}
	}
	if open, err := x.catalogOf(ctx, key.Parent()); err == nil && open.isEmpty() && !s.exists() {
		return x.probeForeign(ctx, key)
	}
	s.finish(x.objects.expiry())
	return s, nil
}

// keysBearingOn adds to a key those of the links that a catalog knows by that name or by that key, and their namesakes.
func (x *CatalogIndex) keysBearingOn(ctx context.Context, key entry.Path) ([]entry.Path, error) {
	open, err := x.catalogOf(ctx, key.Parent())
	if err != nil {
		return nil, err
	}
	keys := []entry.Path{key}
	for _, name := range []entry.Path{key, entry.Path(strings.TrimSuffix(string(key), entry.LinkSuffix))} {
		linkKey := name + entry.LinkSuffix
		link, err := x.catalogs.ask(open, func(c *catalog.Catalog) (*catalog.Entry, error) {
			all, err := c.Find(ctx, entry.Key(linkKey[len(open.base):]))
			return all.Best(""), err
		})
		if err != nil {
			return nil, err
		}
		if link != nil && !name.IsDir() {
			keys = append(keys, name, linkKey)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// describe gives a listed node the attributes that a catalog has for that very object. It keeps
// the node's path. The name is the one that the source has, or else the one in the key.
func (x *CatalogIndex) describe(open *openCatalog, listed Node) (node Node, name string, err error) {
	listed.Key = cmp.Or(listed.Key, entry.Key(listed.Path))
	if listed.Path.IsDir() && x.objects.hasCatalog(listed.Path) {
		open, err = x.catalogs.get(x.lifetime, listed.Key)
		if err != nil {
			return listed, "", err
		}
	}
	if open.expires.Before(listed.Expires) {
		listed.Expires = open.expires
	}
	found, err := x.catalogs.ask(open, func(c *catalog.Catalog) (*catalog.Entry, error) {
		return c.Describing(x.lifetime, entry.Key(listed.Path[len(open.base):]), listed.Size, listed.DestETag)
	})
	if found == nil {
		return listed, listed.Name(), err
	}
	node, name = describedBy(found, listed)
	return node, name, nil
}

// describedBy is describe, once the entry has been found.
func describedBy(found *catalog.Entry, listed Node) (node Node, name string) {
	node = Node{Record: found.Record, Expires: listed.Expires, HiddenParents: found.Log.Header.FollowsLinks, past: listed.past}
	name = node.Name()
	node.Path = listed.Path
	node.Size = listed.Size
	node.SetRef(listed.Ref())
	switch {
	case node.Kind == entry.Link && !isValidLink(&node, name):
		return listed, listed.Name()
	case node.Kind == entry.Link, isRawName(name):
		return node, name
	}
	return node, listed.Name()
}

// isValidLink takes a link that still has its key for a path.
func isValidLink(link *Node, name string) bool {
	matchesKey := name+entry.LinkSuffix == link.Name() && keytree.Fits(name)
	hasTarget := link.Target != "" && !strings.Contains(link.Target, "\x00")
	return hasTarget && (matchesKey || isRawName(name))
}

// isRawName is true of a file's name that no key can hold. A catalog is not believed that a file has any other name than its key.
func isRawName(name string) bool { return !utf8.ValidString(name) && keytree.Fits(name) }
