package keytree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Bucket is a listing, and what else can be learned of its keys.
type Bucket struct {
	Listed *state.Inventory
	Head   HeadFunc
	Filter *filter.Filter
	// InTree is what a catalog says of a key. One that it knows had a place in a tree, and so needs no substitute.
	InTree func(ctx context.Context, key entry.Key) (entry.Answer, error)
}

// survey is one call of Survey.
type survey struct {
	bucket Bucket
	names  Names

	// unfit has the files and folders whose last names do not fit, each with the first object at or in it.
	unfit map[entry.Path]entry.Object
	// suspects are by key, since an object may be one for several reasons.
	suspects map[entry.Key]entry.Object
	// withBytes are the markers that are not empty.
	withBytes []entry.Path
}

// Survey names the keys that form no tree. It makes no request unless there are some.
func Survey(ctx context.Context, bucket Bucket) (*Names, error) {
	s := &survey{bucket: bucket, unfit: map[entry.Path]entry.Object{}, suspects: map[entry.Key]entry.Object{}}
	s.names = Names{
		substitutes: map[entry.Path]string{}, keys: map[entry.Path]entry.Path{}, markerBytes: map[entry.Path]string{},
		folders: map[entry.Path]entry.Path{}, markers: map[entry.Path]entry.Path{},
	}
	if err := s.findSuspects(ctx); err != nil {
		return nil, err
	}
	suspects, err := s.examine(ctx, slices.Collect(maps.Values(s.suspects)))
	if err != nil {
		return nil, err
	}
	if err := s.examineOtherEmptyObjects(ctx); err != nil {
		return nil, err
	}
	if err := s.substituteAll(ctx, suspects); err != nil {
		return nil, err
	}
	return &s.names, nil
}

func (s *survey) findSuspects(ctx context.Context) error {
	var namesakes namesakeFinder
	err := eachObject(s.bucket.Listed, func(object *entry.Object) error {
		namesakes.see(object)
		key := entry.Path(object.Key)
		s.noteUnfit(key, object)
		switch name := lastName(key); {
		case key.IsDir() && object.Size > 0:
			s.withBytes = append(s.withBytes, key)
		case object.Size == 0 && strings.HasSuffix(string(key), store.HadoopFolderSuffix):
			s.suspects[object.Key] = *object
		case !key.IsDir() && strings.HasSuffix(name, entry.LinkSuffix):
			lacksName, err := s.linkLacksName(ctx, key)
			if lacksName || !Fits(name) {
				s.suspects[object.Key] = *object
			}
			return err
		}
		return nil
	})
	for _, file := range namesakes.found {
		s.suspects[file.Key] = file
	}
	return err
}

// noteUnfit takes the object's key, or that of the folder that it marks.
func (s *survey) noteUnfit(key entry.Path, object *entry.Object) {
	end := 0
	for part := range strings.SplitAfterSeq(string(key), "/") {
		end += len(part)
		name := strings.TrimSuffix(part, "/")
		if _, noted := s.unfit[key[:end]]; part == "" || Fits(name) || noted {
			continue
		}
		s.unfit[key[:end]] = *object
		if len(name) > MaxNameBytes {
			s.suspects[object.Key] = *object // it may spell a shorter name that is not UTF-8
		}
	}
}

func (s *survey) linkLacksName(ctx context.Context, key entry.Path) (bool, error) {
	return LinkLacksName(lastName(key), s.hasIn(ctx, key.Parent()))
}

func (s *survey) hasIn(ctx context.Context, folder entry.Path) func(name string) (bool, error) {
	return func(name string) (bool, error) { return s.has(ctx, folder+entry.Path(name)) }
}

// has reports whether the tree has a file or a folder of that key.
func (s *survey) has(ctx context.Context, key entry.Path) (bool, error) {
	var listed bool
	var err error
	if key.IsDir() {
		listed, err = listsUnder(s.bucket.Listed, key)
		listed = listed || s.names.markers[key] != ""
	} else {
		var object *entry.Object
		object, err = s.bucket.Listed.Get(entry.Key(key))
		listed = object != nil
	}
	if !listed || err != nil {
		return false, err
	}
	inTree, err := s.bucket.InTree(ctx, entry.Key(key))
	return inTree != entry.No, err
}

// examine looks at the objects that no catalog knows, and notes those that are markers. It returns them in order.
func (s *survey) examine(ctx context.Context, objects []entry.Object) (suspects []suspect, err error) {
	for _, object := range objects {
		inTree, err := s.bucket.InTree(ctx, object.Key)
		if err != nil {
			return nil, err
		}
		if inTree == entry.Unknown {
			suspects = append(suspects, suspect{Object: object})
		}
	}
	if err := lookAt(ctx, s.bucket.Head, suspects); err != nil {
		return nil, err
	}
	suspects = slices.DeleteFunc(suspects, func(one suspect) bool { return one.meta == nil })
	slices.SortFunc(suspects, func(a, b suspect) int { return strings.Compare(string(a.Key), string(b.Key)) })
	for i := range suspects {
		if err := s.noteIfMarker(ctx, &suspects[i]); err != nil {
			return nil, err
		}
	}
	return suspects, nil
}

func (s *survey) noteIfMarker(ctx context.Context, one *suspect) error {
	key := entry.Path(one.Key)
	if key.IsDir() {
		return nil
	}
	besideFolder, err := s.has(ctx, key+"/")
	folder, isMarker := MarkedFolder(&one.Object, one.meta, besideFolder)
	if !isMarker || err != nil {
		return err
	}
	s.names.folders[key] = folder
	s.noteUnfit(folder, &one.Object)
	inTree, err := s.bucket.InTree(ctx, entry.Key(folder))
	if err != nil {
		return err
	}
	withSlash, err := s.bucket.Listed.Get(entry.Key(folder))
	if withSlash == nil && inTree == entry.Unknown && s.names.markers[folder] == "" {
		s.names.markers[folder] = key
	}
	return err
}

// examineOtherEmptyObjects finds the empty folders of a tool that is known by now to leave the slash out.
func (s *survey) examineOtherEmptyObjects(ctx context.Context) error {
	leavesSlashOut := false
	for marker, folder := range s.names.folders {
		leavesSlashOut = leavesSlashOut || marker+"/" == folder
	}
	if !leavesSlashOut {
		return nil
	}
	return s.bucket.Listed.Each(func(objects []entry.Object) error {
		_, err := s.examine(ctx, slices.DeleteFunc(objects, func(object entry.Object) bool {
			_, examined := s.suspects[object.Key]
			return examined || object.Size > 0 || entry.Path(object.Key).IsDir()
		}))
		return err
	})
}
