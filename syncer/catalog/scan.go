package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
)

var (
	errObjectGone = entry.Refusal("the catalog has it, but its object is gone",
		"get it from a version in the bucket or from another backup; if the job still runs, its next audit sends it again")
	errInTheWay = entry.Refusal("no catalog knows this object, and a live path has its name",
		"fetch it by its key with an S3 client, or exclude it")
)

// scan is one pass over a tree.
type scan struct {
	tree    *tree
	visitor entry.Visitor
	// hold is set while a job that has copied this source before meets its first catalog.
	hold bool

	mu               sync.Mutex
	items            []entry.Item
	left             []entry.Path
	leftOut, doubted int64
	liveFiles        int64 // of the catalog's, those that were listed
}

// scan calls no object missing unless the listing is whole.
func (t *tree) scan(ctx context.Context, visitor entry.Visitor, whole bool) (err error) {
	s := &scan{tree: t, visitor: visitor}
	run := t.source.run
	if run != nil && len(t.catalog.logs) > 0 {
		met, err := run.State.MetCatalog()
		if err != nil {
			return err
		}
		s.hold = !met
	}
	if err := t.listed.Each(func(objects []entry.Object) error { return s.judgePage(ctx, objects) }); err != nil {
		return err
	}
	someMissing := whole && s.liveFiles < t.survey.liveFiles
	if err := t.walk(ctx, func(e *Entry) error { return s.addUnlisted(ctx, e, someMissing) }); err != nil {
		return err
	}
	if err := s.deliver(); err != nil || run == nil {
		return err
	}
	s.tell(run.Tracker)
	if s.hold && whole {
		return run.State.SaveMetCatalog()
	}
	return nil
}

func (s *scan) tell(tracker *events.Tracker) {
	tracker.LeaveOut(s.leftOut)
	if told := s.tree.source.told.Swap(tracker); told == tracker {
		return // a daemon says these things once
	}
	s.tree.tell(tracker)
	s.tree.tellSubstitutes(tracker)
	if s.doubted > 0 {
		tracker.Note(events.Warning, "%d files that had been deleted are restored, since their objects may have been uploaded again", s.doubted)
	}
}

func (s *scan) deliver() error {
	if s.hold {
		if err := s.tree.source.run.State.HoldDeparturesOf(s.left); err != nil {
			return err
		}
	}
	batch := entry.Batch{Extent: entry.Piece, Items: s.items}
	s.items = nil
	s.left = nil
	return s.visitor.Visit(batch)
}

func (s *scan) add(listed entry.Entry, failure error) {
	item := entry.Item{Entry: listed}
	listed.Path = s.tree.names.Meant(listed.Path)
	switch {
	case s.tree.source.Filter.Judge(&listed) != "":
		item.Verdict = entry.Excluded
	case failure != nil:
		item.Verdict = entry.Unreadable
		item.Err = failure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = s.tree.names.AppendInTree(s.items, item)
}

func (s *scan) leaveOut(key entry.Key) {
	path := entry.Path(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left = append(s.left, path)
	if !path.IsDir() && s.tree.source.Filter.Check(path) == "" {
		s.leftOut++
	}
}

// suspect is a listed object that may be the one that left, which takes a request to tell.
type suspect struct {
	object *entry.Object
	entry  *Entry
}

func (s *scan) judgePage(ctx context.Context, objects []entry.Object) error {
	var suspects []suspect
	var later []*entry.Object
	for i := range objects {
		object := &objects[i]
		e, err := s.tree.find(ctx, object.Key, object.ETag)
		if err != nil {
			return err
		}
		if s.tree.mayBeOfUnfinishedPass(object, e) {
			later = append(later, object)
		}
		decided, err := s.judge(ctx, object, e)
		if err != nil {
			return err
		}
		if !decided {
			suspects = append(suspects, suspect{object, e})
		}
	}
	if err := inParallel(ctx, later, s.tree.reportIfOfUnfinishedPass); err != nil {
		return err
	}
	if err := inParallel(ctx, suspects, s.examine); err != nil {
		return err
	}
	return s.deliver()
}

func (s *scan) judge(ctx context.Context, object *entry.Object, e *Entry) (decided bool, err error) {
	t := s.tree
	if e == nil {
		return true, s.addUnknown(ctx, object)
	}
	wanted, err := t.wants(ctx, e)
	switch {
	case err != nil:
		return false, err
	case wanted && e.Path.IsDir():
		s.addMarkerBytes(object) // the folder comes with the catalog's others
	case wanted && t.inPast():
		// Any file of the past comes with the catalog too.
	case wanted && e.Fate == entry.Live:
		s.liveFiles++
		s.add(versionOf(object.AsEntry(), e), nil)
	case wanted:
		return true, s.addNotLive(versionOf(object.AsEntry(), e))
	case e.Path.IsDir(), plainlyLeft(e, object.Size, object.ETag, object.Modified), t.inPast():
		s.leaveOut(object.Key)
	case t.source.Filter.Check(entry.Path(object.Key)) != "":
	default:
		return false, nil
	}
	return true, nil
}

func (s *scan) addUnknown(ctx context.Context, object *entry.Object) error {
	t := s.tree
	if len(t.catalog.logs) == 0 {
		s.add(object.AsEntry(), nil)
		return nil
	}
	if entry.Path(object.Key).IsDir() && t.mayListDeletedMarkers() {
		return nil // if anything is in the folder, that brings it back
	}
	if t.inPast() {
		if wasThere, err := t.wasThere(ctx, object); !wasThere {
			return err
		}
	}
	meant := t.names.Meant(entry.Path(object.Key))
	blocked, err := t.isBlocked(ctx, entry.Key(t.names.Unchanged(meant)), time.Time{}) // no path has a substitute's name
	switch {
	case err != nil:
		return err
	case blocked && meant.IsDir():
	case blocked:
		return s.addInTheWay(object)
	default:
		return s.addNotLive(object.AsEntry())
	}
	return nil
}

// addNotLive notes first that the folders above the object are needed, though they may have left the tree.
func (s *scan) addNotLive(listed entry.Entry) error {
	dir := listed.Path.Parent()
	known, err := s.tree.needed.Has(dir)
	if err != nil {
		return err
	}
	if !known {
		var dirs []entry.Item
		for ; dir != entry.Root; dir = dir.Parent() {
			dirs = append(dirs, entry.Item{Entry: entry.Entry{Path: dir}})
		}
		if _, err := s.tree.needed.Add(append(dirs, entry.Item{})); err != nil {
			return err
		}
	}
	s.add(listed, nil)
	return nil
}

func (s *scan) examine(ctx context.Context, one suspect) error {
	like := inDoubt
	content, err := s.tree.source.Objects.Open(ctx, entry.Path(one.object.Key), entry.UnknownSize)
	if err == nil {
		defer content.Close()
		like, err = likeDeparted(ctx, one.entry, content)
	}
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return nil
	case ctx.Err() != nil, entry.ClassOf(err) == entry.ThisEndpoint:
		return err
	case err == nil && like == theSame:
		s.leaveOut(one.object.Key)
		return nil
	case err != nil, like == inDoubt:
		s.mu.Lock()
		s.doubted++
		s.mu.Unlock()
	}
	return s.addNotLive(one.object.AsEntry())
}

// addUnlisted is for what the catalog has and a listing need not: folders, and files whose objects are gone.
func (s *scan) addUnlisted(ctx context.Context, e *Entry, someMissing bool) error {
	var err error
	switch {
	case e.Path.IsDir():
		err = s.addFolder(ctx, e)
	case s.tree.inPast():
		err = s.addPastFile(ctx, e)
	case someMissing && e.Fate == entry.Live:
		err = s.addIfMissing(ctx, e)
	}
	const batchSize = 1024
	if err != nil || len(s.items)+len(s.left) < batchSize {
		return err
	}
	return s.deliver()
}

func (s *scan) addPastFile(ctx context.Context, e *Entry) error {
	if wanted, err := s.tree.wants(ctx, e); !wanted {
		return err
	}
	if e.mayBePruned() {
		if object, err := s.tree.listed.Get(e.Key); object == nil {
			return err
		}
	}
	if e.Fate != entry.Live {
		return s.addNotLive(pastVersion(e))
	}
	s.add(pastVersion(e), nil)
	return nil
}

func (s *scan) addFolder(ctx context.Context, e *Entry) error {
	t := s.tree
	wanted, err := t.wantsFolder(ctx, e)
	switch {
	case err != nil:
		return err
	case !wanted:
		s.leaveOut(e.Key)
		return nil
	case t.source.Filter.Selective() && e.Kind == entry.ImpliedDir:
		return nil // it is made if any of its files is chosen
	case t.source.Filter.Check(entry.Path(e.Key)) != "" && e.Kind == entry.ImpliedDir:
		return nil
	}
	folder, _, err := t.folderEntry(e)
	s.add(folder, nil)
	return err
}

func (s *scan) addIfMissing(ctx context.Context, e *Entry) error {
	source := s.tree.source
	if object, err := s.tree.listed.Get(e.Key); object != nil || err != nil {
		return err
	}
	missing := entry.Entry{Path: entry.Path(e.Key), Size: e.Size}
	if source.Filter.Judge(&missing) != "" || e.mayBePruned() {
		return nil
	}
	// It may have been written after the listing passed it, or be listed under another spelling.
	head, err := source.Bucket.Head(ctx, source.Prefix+e.Key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		s.add(missing, errObjectGone)
	case entry.ClassOf(err) == entry.ThisEndpoint, ctx.Err() != nil:
		return err
	case err != nil:
		s.add(missing, err)
	default:
		head.Key = e.Key
		s.add(versionOf(head.AsEntry(), e), nil)
	}
	return nil
}
