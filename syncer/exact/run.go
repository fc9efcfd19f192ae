package exact

import (
	"context"
	"slices"
	"strings"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// Run is one of the two runs. It is the engine's source: the tree, less what this run must leave alone.
type Run struct {
	*catalog.Source

	plan      *Plan
	surveying bool
	directory *localfs.Tree
	mounts    []entry.Path // the tops of the file systems in the directory, the deepest first
	remit     *catalog.Remit
	// predating counts the files that stay though the tree lacks them.
	predating int64
}

// NewRun makes the first run if it is a dry one, and else the second.
func (p *Plan) NewRun(source *catalog.Source, directory *localfs.Tree, dry bool) *Run {
	r := &Run{Source: source, plan: p, surveying: dry, directory: directory}
	for _, top := range directory.Tops() {
		if path, _ := localfs.Under(directory.Root, top); path != entry.Root {
			r.mounts = append(r.mounts, path+"/")
		}
	}
	slices.SortFunc(r.mounts, func(a, b entry.Path) int { return len(b) - len(a) })
	return r
}

// Begin comes before the scan.
func (r *Run) Begin(ctx context.Context, destination store.Reader) (err error) {
	r.remit, err = r.Remit(ctx)
	if err != nil || !r.surveying {
		return err
	}
	return destination.List(ctx, r.plan.shown.AddAll)
}

func (r *Run) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	return r.Source.Scan(ctx, scope, sifter{Visitor: visitor, run: r})
}

type sifter struct {
	entry.Visitor
	run *Run
}

func (s sifter) Visit(batch entry.Batch) (err error) {
	for i := range batch.Items {
		item := &batch.Items[i]
		// The tree still has the last stored version of a file that was excluded later.
		if s.run.remit.Excludes(entry.Path(strings.TrimSuffix(string(item.Path), entry.LinkSuffix))) {
			item.Verdict = entry.Excluded
		}
	}
	if s.run.surveying {
		err = addWithFolders(s.run.plan.inTree, batch.Items)
	} else {
		batch.Items, err = s.run.withoutRight(batch.Items)
	}
	if err != nil {
		return err
	}
	return s.Visitor.Visit(batch)
}

func addWithFolders(table *state.Seen, items []entry.Item) error {
	paths := slices.Clone(items)
	folders := map[entry.Path]bool{entry.Root: true}
	for i := range items {
		for dir := items[i].Path.Parent(); !folders[dir]; dir = dir.Parent() {
			folders[dir] = true
			paths = append(paths, entry.Item{Entry: entry.Entry{Path: dir}})
		}
	}
	_, err := table.Add(paths)
	return err
}

func (r *Run) withoutRight(items []entry.Item) (rest []entry.Item, err error) {
	for i := range items {
		right, err := r.plan.right.Has(items[i].Path)
		if err != nil {
			return nil, err
		}
		if !right {
			rest = append(rest, items[i])
		}
	}
	return rest, nil
}

// Concluded hears of each path's work that has ended well.
func (r *Run) Concluded(result *reconcile.Result) error {
	step := result.Step
	change := Change{Path: entry.Path(result.Key), SetAside: result.SetAside}
	switch {
	case result.Source.Presence != reconcile.Present:
		return nil
	case !step.Action.ChangesDestination():
		return r.noteRight(result)
	case result.SetAside, step.Reason == reconcile.ReasonDiffers:
		change.Action = Replace
	case step.Reason == reconcile.ReasonNew:
		change.Action = Add
	default:
		change.Action = Adjust
	}
	r.plan.note(change)
	return nil
}

// noteRight spares the second run reading the file again. That run still needs
// each folder, to set its time, and each name of a file that has several.
func (r *Run) noteRight(result *reconcile.Result) error {
	source := &result.Source.Entry
	if !r.surveying || source.Path.IsDir() || source.Links > 0 {
		return nil
	}
	// Where names are folded, it may have been found under another spelling, which is removed as an extra.
	if listed, err := r.plan.shown.Get(result.Key); listed == nil {
		return err
	}
	_, err := r.plan.right.Add([]entry.Item{{Entry: *source}})
	return err
}

func (r *Run) WasShown(file *entry.Object) (bool, error) {
	shown, err := r.plan.shown.Get(file.Key)
	return shown != nil && shown.ETag == file.ETag, err
}

func (r *Run) Backup(ctx context.Context, file *store.Head) (*entry.Record, error) {
	isLink := file.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink
	for _, key := range r.remit.Keys(entry.Path(file.Key)) {
		if strings.HasSuffix(string(key), entry.LinkSuffix) == isLink {
			return r.LastVersion(ctx, key)
		}
	}
	return nil, nil
}

// KeptKey stays on the file's own file system, where a rename can reach it.
func (r *Run) KeptKey(key entry.Key) entry.Key {
	mount := entry.Key(r.mountOf(entry.Path(key)))
	return mount + r.plan.KeptFolder + key[len(mount):]
}

func (r *Run) mountOf(path entry.Path) entry.Path {
	if i := slices.IndexFunc(r.mounts, path.Within); i >= 0 {
		return r.mounts[i]
	}
	return entry.Root
}
