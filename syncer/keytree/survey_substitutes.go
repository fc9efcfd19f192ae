package keytree

import (
	"context"
	"strings"

	"sync-agent/state/entry"
)

// substituteAll follows the search for markers, since those make folders.
func (s *survey) substituteAll(ctx context.Context, suspects []suspect) error {
	settled := map[entry.Path]bool{}
	hasRawPath := map[entry.Key]bool{}
	for i := range suspects {
		one := &suspects[i]
		_, hasRawPath[one.Key] = one.meta.RawPath()
		var err error
		settled[entry.Path(one.Key)], err = s.settle(ctx, one)
		if err != nil {
			return err
		}
	}
	for key, first := range s.unfit {
		inTree, err := s.bucket.InTree(ctx, first.Key)
		if err != nil {
			return err
		}
		spellsRawName := len(lastName(key)) > MaxNameBytes && (hasRawPath[first.Key] || inTree != entry.Unknown)
		if _, isMarker := s.names.folders[key]; settled[key] || isMarker || spellsRawName {
			continue
		}
		if err := s.substitute(ctx, key, Unfit); err != nil {
			return err
		}
	}
	for key := range s.names.substitutes {
		s.names.keys[s.names.pathOf(key)] = key
	}
	return s.nameMarkerBytes(ctx)
}

// settle names a link, or a file beside a folder. It reports whether the object was either.
func (s *survey) settle(ctx context.Context, one *suspect) (settled bool, err error) {
	key := entry.Path(one.Key)
	if _, isMarker := s.names.folders[key]; isMarker || key.IsDir() {
		return false, nil
	}
	if strings.HasSuffix(string(key), entry.LinkSuffix) && one.meta.MayBeLink() {
		// The agent stores a link before it sets aside the file that it has replaced, and then neither is to be renamed.
		if isOwn := one.meta.Attrs().Mode != 0 && !one.meta.IsForeign(); isOwn {
			return true, nil
		}
		if lacksName, err := s.linkLacksName(ctx, key); !lacksName {
			return true, err
		}
		return true, s.substitute(ctx, key, Link)
	}
	if besideFolder, err := s.has(ctx, key+"/"); !besideFolder || s.bucket.Filter.Check(key+"/") != "" {
		return false, err
	}
	return true, s.substitute(ctx, key, BesideFolder)
}

func (s *survey) substitute(ctx context.Context, key entry.Path, role Role) error {
	name := lastName(key)
	var suffix string
	switch {
	case key.IsDir():
		suffix = "/"
	case role == Link:
		name = strings.TrimSuffix(name, entry.LinkSuffix)
		suffix = entry.LinkSuffix // by which the destination still knows it for one
	}
	substitute, err := Substitute(name, role, s.hasIn(ctx, key.Parent()))
	s.names.substitutes[key] = substitute + suffix
	return err
}

// nameMarkerBytes takes the bytes in a folder's marker for a file of the empty name in it.
func (s *survey) nameMarkerBytes(ctx context.Context) error {
	for _, folder := range s.withBytes {
		besideFolder, err := s.has(ctx, folder+"/")
		if err != nil {
			return err
		}
		role := Unfit
		if besideFolder {
			role = BesideFolder
		}
		name, err := Substitute("", role, s.hasIn(ctx, folder))
		if err != nil {
			return err
		}
		s.names.markerBytes[folder] = name
		s.names.keys[s.names.pathOf(folder)+entry.Path(name)] = folder
	}
	return nil
}
