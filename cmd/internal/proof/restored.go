package proof

import (
	"context"
	"fmt"
	"strings"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/verify"
)

// restoredFiles passes proven objects on as the files that a restore makes of them. It is for a bucket that was filled
// from no tree: a restore leaves out the deleted files that it keeps, and renames the keys that no directory can hold.
type restoredFiles struct {
	restore *catalog.Source
	proven  *state.Groups // by the keys: the sum, a space, and the name that the key gives
	into    *manifest
}

func newRestoredFiles(restore *catalog.Source, into *manifest) (*restoredFiles, error) {
	proven, err := state.NewGroups()
	return &restoredFiles{restore: restore, proven: proven, into: into}, err
}

func (r *restoredFiles) close() {
	r.proven.Close()
	r.restore.Close()
}

func (r *restoredFiles) add(key entry.Key, name entry.Path, sum string) error {
	return r.proven.Add([2]string{string(key), sum + " " + string(name)})
}

// passOn comes after the last add.
func (r *restoredFiles) passOn(ctx context.Context) error {
	visit := itemVisitor(func(item *entry.Item) error { return r.passOnFile(ctx, item) })
	if err := r.restore.Scan(ctx, entry.Scope{Dir: entry.Root}, visit); err != nil {
		return fmt.Errorf("find the names of a restore, for the manifest: %w", err)
	}
	return nil
}

func (r *restoredFiles) passOnFile(ctx context.Context, item *entry.Item) error {
	if item.Verdict != entry.Eligible || item.Path.IsDir() {
		return nil
	}
	key, err := r.restore.KeyOf(ctx, item.Path)
	if err != nil {
		return err
	}
	rows, err := r.proven.Get(string(key))
	if len(rows) == 0 {
		return err // it is extra
	}
	sum, name, _ := strings.Cut(rows[0], " ")
	if key == entry.Key(item.Path) {
		return r.into.add(entry.Path(name), sum)
	}
	renamed, err := r.restore.Open(ctx, item.Path, item.Size)
	if err != nil {
		return err
	}
	defer renamed.Close()
	return r.into.add(verify.RestoredName(renamed), sum)
}

// itemVisitor wants nothing of a scan but its items.
type itemVisitor func(*entry.Item) error

func (itemVisitor) Enter(entry.Path, entry.Volume) error { return nil }
func (itemVisitor) Complete(entry.Path, bool) error      { return nil }

func (visit itemVisitor) Visit(batch entry.Batch) error {
	for i := range batch.Items {
		if err := visit(&batch.Items[i]); err != nil {
			return err
		}
	}
	return nil
}
