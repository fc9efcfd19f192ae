package catalog

import (
	"context"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/store"
)

// tree is one listing, with the catalogs that were there, and what follows from the choice.
type tree struct {
	source  *Source
	listed  *state.Inventory
	catalog *Catalog // nil until it is loaded
	// latest is set beside the catalog of a past moment.
	latest *Catalog
	// needed has the folders that hold objects which are restored without being live.
	needed *state.Seen
	survey survey
	// names is how the paths differ from the keys. All else here goes by keys.
	names *keytree.Names
	// revived is set if what was asked for has been deleted whole.
	revived *wave
}

func newTree(source *Source) (*tree, error) {
	listed, err := state.NewInventory()
	if err != nil {
		return nil, err
	}
	needed, err := state.NewSeen()
	if err != nil {
		listed.Close()
		return nil, err
	}
	return &tree{source: source, listed: listed, needed: needed, names: &keytree.Names{}}, nil
}

func (t *tree) close() {
	t.listed.Close()
	t.needed.Close()
	if t.catalog != nil {
		t.catalog.Close()
	}
	if t.latest != nil {
		t.latest.Close()
	}
}

// load reads all that the catalogs say of the prefix, so that any damage shows before a file is judged.
func (t *tree) load(ctx context.Context, below []entry.Key) (err error) {
	s := t.source
	t.catalog, err = Open(ctx, Options{Bucket: s.Bucket, Prefix: s.Prefix, Below: below, At: s.Choice.At})
	if err != nil {
		return err
	}
	for {
		t.survey = survey{}
		// One shard's span says nothing of whether the folder has been deleted whole.
		err = t.walkAllSpans(ctx, func(e *Entry) error { return t.survey.add(e, s.Span) })
		if !t.catalog.Discard(err) {
			break
		}
	}
	if err != nil {
		return err
	}
	if t.inPast() {
		if len(t.catalog.logs) == 0 {
			return t.noSuchMoment()
		}
		if t.survey.isEmpty() {
			return entry.Refusal("the tree had nothing of this name at "+FormatMoment(t.catalog.logs[0].Header.Written),
				"check the name; agent history PATH shows when it was there")
		}
		t.latest, err = Open(ctx, Options{Bucket: s.Bucket, Prefix: s.Prefix, Below: below})
		if err != nil {
			return err
		}
	}
	if t.survey.deletedWhole() && !s.Choice.Deleted {
		t.revived = t.survey.lastWave()
	}
	return t.askIfMassChange(ctx, below)
}

// walk visits the entries that were asked for.
func (t *tree) walk(ctx context.Context, visit func(*Entry) error) error {
	return t.walkAllSpans(ctx, func(e *Entry) error {
		if !t.source.Span.Holds(e.Key) {
			return nil
		}
		return visit(e)
	})
}

func (t *tree) walkAllSpans(ctx context.Context, visit func(*Entry) error) error {
	s := t.source
	if s.Choice.File == "" {
		return t.catalog.Walk(ctx, func(e *Entry) error {
			if e.Key.Reserved() {
				return nil
			}
			return visit(e)
		})
	}
	for _, key := range keysOfName(s.Choice.File) {
		e, err := t.find(ctx, key, "")
		if e != nil {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) find(ctx context.Context, key entry.Key, etag string) (*Entry, error) {
	all, err := t.catalog.Find(ctx, key)
	return all.Best(etag), err
}

func (t *tree) noSuchMoment() error {
	if len(t.catalog.Faults) > 0 {
		return entry.WithCure(t.catalog.Faults[0], "restore without --at")
	}
	return t.catalog.NoSuchMoment(t.source.Choice.At)
}

// NoSuchMoment refuses a time for which no log was found.
func (c *Catalog) NoSuchMoment(at time.Time) error {
	if len(c.Pruned) > 0 {
		return errMomentPruned
	}
	cause := "no catalog here is as old as " + at.Format(time.RFC3339)
	return entry.Refusal(cause, "choose a later moment; agent history shows how far back the job goes")
}

// askIfMassChange is for a first run. Later ones remove nothing unless they mirror, and a mirror has a cap of its own.
func (t *tree) askIfMassChange(ctx context.Context, below []entry.Key) error {
	s := t.source
	mass := t.survey.mass
	if s.Choice.Deleted || t.revived != nil {
		mass.departed = 0 // those come back, but not the bytes that were overwritten
	}
	if s.run == nil || s.Choice.Now || t.inPast() || mass.departed+mass.written == 0 {
		return nil
	}
	if begun, err := s.run.State.HasDir(entry.Root); begun || err != nil {
		return err
	}
	before, err := Open(ctx, Options{Bucket: s.Bucket, Prefix: s.Prefix, Below: below, At: mass.began})
	if err != nil {
		return err
	}
	defer before.Close()
	if len(before.logs) == 0 {
		return mass.question("")
	}
	// A renamed file's new name may be stored before its old one is missed, so the moment is that of the last head.
	return mass.question(FormatMoment(before.logs[0].Header.Written))
}

// tell says what a user must know of the catalogs themselves.
func (t *tree) tell(tracker *events.Tracker) {
	c := t.catalog
	for _, fault := range c.Faults {
		tracker.Report(&events.File{Path: entry.Path(fault.Folder), Status: entry.Fail, Err: entry.WithCure(fault, cureOf(fault))})
	}
	for _, folder := range c.Pruned {
		tracker.Report(&events.File{Path: entry.Path(folder), Status: entry.Fail, Err: errMomentPruned})
	}
	if len(c.logs)+len(c.Faults) == 0 && len(c.Forbidden) > 0 {
		tracker.Note(events.Info, "the credentials may not look for a catalog in %s; if there is one, deleted files come back",
			entry.Printable(string(slices.Max(c.Forbidden)+entry.CatalogFolder)))
	}
	if t.inPast() {
		tracker.Note(events.Info, "restoring the tree as it was at %s", FormatMoment(c.logs[0].Header.Written))
	}
	if t.inPast() && slices.ContainsFunc(c.logs, func(l *Log) bool { return l.Header.Partial }) {
		tracker.Note(events.Info, "the job had not stored all new files by then; a later moment has the others")
	}
	if t.source.Choice.Deleted && !t.inPast() && len(c.logs) > 0 && t.survey.departed == 0 {
		tracker.Note(events.Info, "no deleted file has an object here; what a mirror has deleted comes back with --at")
	}
	if t.revived != nil {
		tracker.Note(events.Info, "this was deleted at %s, and comes back as it was before", t.survey.lastGone.Format(time.RFC3339))
	}
	for _, l := range c.logs {
		t.tellUnstored(tracker, l)
	}
}

func cureOf(fault *Fault) string {
	const effect = "the objects are restored as without it, so deleted files come back, and hard links and the times of folders do not"
	switch {
	case fault.hasCause(errNewer):
		return effect + "; upgrade the agent"
	case fault.hasCause(errArchived, store.ErrArchived):
		return effect + "; thaw the objects in that folder, and keep lifecycle rules away from it"
	}
	return effect + "; the job's next audit writes it anew"
}

func (t *tree) tellUnstored(tracker *events.Tracker, l *Log) {
	unstored := entry.Refusal("it had changed when other files were deleted, and that change was never stored",
		"if it was renamed, --deleted brings it back under its old name")
	if l.Header.Snapshot {
		unstored = errNotInSnapshot
	}
	for _, path := range t.askedAmong(l, l.Header.Unstored) {
		tracker.Report(&events.File{Path: path.Bare(), Status: entry.Pending, Err: unstored})
	}
	for _, path := range t.askedAmong(l, l.Header.Lagging) {
		tracker.Note(events.Warning, "%s was busy, and lacks its last changes; "+
			"if files were merged into it just then, --deleted brings those back", entry.Printable(string(path)))
	}
	if more := l.Header.UnstoredCount - int64(len(l.Header.Unstored)); more > 0 {
		tracker.Note(events.Warning, "the changes to %d more paths were never stored", more)
	}
}

// askedAmong takes paths of a log, and returns those that are to be restored, as the source names them.
func (t *tree) askedAmong(l *Log, paths []entry.Path) (asked []entry.Path) {
	s := t.source
	for _, path := range paths {
		full := entry.Path(l.Base) + path
		if !full.Within(entry.Path(s.Prefix)) {
			continue
		}
		path = full[len(s.Prefix):]
		chosen := s.Choice.File == "" || s.Choice.File == path
		if chosen && s.Span.Holds(entry.Key(path)) && s.Filter.Check(path) == "" {
			asked = append(asked, path)
		}
	}
	return asked
}
