package fusefs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/store"
)

// foreignDescriber describes the objects of a directory that is under no catalog by what they state themselves.
type foreignDescriber struct {
	// nested is for the subdirectories that have catalogs of their own.
	nested     latestDescriber
	statements *statements
	dir        entry.Path
	listing    *snapshot
	names      *renaming
}

// foreignFolder is folder, where there is no catalog.
func (x *CatalogIndex) foreignFolder(none *openCatalog, dir entry.Path, listing *snapshot) (Folder, error) {
	if err := x.statements.sample(dir, listing); err != nil {
		return nil, err
	}
	d := &foreignDescriber{
		nested: latestDescriber{x, none}, statements: x.statements, dir: dir, listing: listing, names: listing.foreignNames.Load(),
	}
	// Looking for markers may itself meet the first statement.
	for d.names == nil || d.names.asksAll != x.statements.met.Load() {
		if err := d.findRenamed(); err != nil {
			return nil, err
		}
		listing.foreignNames.Store(d.names)
	}
	return &catalogFolder{describer: d, dir: dir, key: dir, listing: listing, names: d.names}, nil
}

// sampleAhead lets a walk find the samples of a directory that was listed ahead of it.
func (x *CatalogIndex) sampleAhead(dir entry.Path, listing *snapshot) {
	if top, isOpen := x.catalogs.byBase.Peek(""); isOpen && top.isEmpty() && x.baseOf(dir) == "" {
		go x.statements.sample(dir, listing) //nolint:errcheck // whoever enters the directory meets any error
	}
}

// probeForeign is for a name that no key has. It may be that of a link or of a folder whose key has a suffix.
func (x *CatalogIndex) probeForeign(ctx context.Context, key entry.Path) (*snapshot, error) {
	s := &snapshot{}
	for _, suffix := range []string{entry.LinkSuffix, store.HadoopFolderSuffix} {
		head, err := x.objects.bucket.Head(ctx, entry.Key(key)+entry.Key(suffix))
		switch {
		case err == nil:
			s.objects = append(s.objects, head.Object)
		case !isUnreadable(err):
			return nil, err
		}
	}
	s.finish(x.objects.expiry())
	return s, nil
}

func (d *foreignDescriber) describe(listed Node) (node Node, name string, err error) {
	if listed.Path.IsDir() && d.nested.index.objects.hasCatalog(listed.Path) {
		return d.nested.describe(listed)
	}
	listed.Key = cmp.Or(listed.Key, entry.Key(listed.Path))
	var stated statement
	if d.names.asksAll {
		stated, err = d.statements.of(&listed, d.listing)
	}
	if marker, found := d.names.markers[listed.Path]; found && stated.attrs.Mode == 0 {
		stated = marker
	}
	return stated.applyTo(listed), listed.Name(), err
}

func (d *foreignDescriber) prepare(page []Node) {
	d.nested.prepare(page)
	if d.names.asksAll {
		_ = d.statements.askAll(page, d.listing) // describe meets any error
	}
}

func (*foreignDescriber) isLeftover(entry.Path) (bool, error) { return false, nil }

// findRenamed finds the links whose keys have a suffix, and the markers whose keys have no slash.
func (d *foreignDescriber) findRenamed() error {
	d.names = &renaming{asksAll: d.statements.met.Load(), omitted: map[entry.Path]bool{}, markers: map[entry.Path]statement{}}
	var suspects []Node
	err := d.listing.each(func(listed *Node) error {
		isSuspect, err := d.mayBeRenamed(listed)
		if isSuspect {
			suspects = append(suspects, *listed)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := d.statements.askAll(suspects, d.listing); err != nil {
		return err
	}
	renamed := map[entry.Path]Node{}
	for i := range suspects {
		if err := d.rename(&suspects[i], renamed); err != nil {
			return err
		}
	}
	d.names.renamed = slices.SortedFunc(maps.Values(renamed), byPath)
	return nil
}

func (d *foreignDescriber) mayBeRenamed(listed *Node) (bool, error) {
	switch path := string(listed.Path); {
	case listed.Path.IsDir():
		return false, nil
	case listed.Size > 0:
		return d.names.asksAll && hasLinkSuffix(*listed), nil
	case d.names.asksAll, strings.HasSuffix(path, store.HadoopFolderSuffix):
		return true, nil
	}
	return d.has(listed.Name() + "/")
}

func (d *foreignDescriber) has(name string) (bool, error) {
	node, err := exactly(d.listing, d.dir+entry.Path(name))
	return node != nil, err
}

func (d *foreignDescriber) rename(listed *Node, renamed map[entry.Path]Node) error {
	stated, err := d.statements.of(listed, d.listing)
	switch {
	case err != nil:
		return err
	case stated.isMarker:
		d.names.omitted[listed.Path] = true
		return d.addFolder(stated, renamed)
	case stated.target == "":
		return nil
	}
	name, err := d.nameOfLink(listed.Name())
	link := stated.applyTo(*listed)
	link.Path = d.dir + entry.Path(name)
	d.names.omitted[listed.Path] = true
	renamed[link.Path] = link
	return err
}

// addFolder makes a folder show that has nothing but its marker.
func (d *foreignDescriber) addFolder(marker statement, renamed map[entry.Path]Node) error {
	if _, known := d.names.markers[marker.marks]; known || marker.marks == d.dir {
		return nil
	}
	d.names.markers[marker.marks] = marker
	listed, err := exactly(d.listing, marker.marks)
	if listed == nil {
		renamed[marker.marks] = marker.applyTo(nodeOf(&entry.Object{Key: entry.Key(marker.marks)}, d.listing.expires))
	}
	return err
}

func (d *foreignDescriber) nameOfLink(keyName string) (string, error) {
	lacksName, err := keytree.LinkLacksName(keyName, d.has)
	name := strings.TrimSuffix(keyName, entry.LinkSuffix)
	if !lacksName {
		return name, err
	}
	return keytree.Substitute(name, keytree.Link, d.has)
}
