package localfs

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

type boundedLister struct{ keyLister }

func (l *boundedLister) Visit(batch entry.Batch) error {
	if len(batch.Items) > batchSize {
		return fmt.Errorf("a batch of %d", len(batch.Items))
	}
	return l.keyLister.Visit(batch)
}

func TestALongDirectoryIsNeverHeldWhole(t *testing.T) {
	t.Parallel()
	everything, err := filter.New(filter.Options{})
	tree, lister := New(Options{Root: t.TempDir(), Filter: everything}), &boundedLister{}
	err = errors.Join(err, os.WriteFile(tree.Abs("f"), nil, 0o644))
	for i := range 2 * batchSize {
		err = errors.Join(err, os.Link(tree.Abs("f"), tree.Abs(entry.Path(fmt.Sprint(i)))))
	}
	if err = errors.Join(err, tree.Scan(t.Context(), entry.Scope{}, lister)); err != nil || len(lister.keys) != 2*batchSize+2 {
		t.Fatalf("%d items, %v", len(lister.keys), err)
	}
}

func TestAFileSwappedInForANewLinkIsNotGivenItsOwner(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	dir, err := openPlain(RealPath(root), forLookup)
	if err = errors.Join(err, os.WriteFile(root+"/temp", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	if err := setLinkAttrs(dir, "temp", &entry.Entry{Attrs: entry.Attrs{UID: 1234}}); !errors.Is(err, errSwapped) {
		t.Fatalf("got %v", err)
	}
}
