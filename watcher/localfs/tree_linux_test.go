package localfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sync-agent/state/entry"
)

func TestOnlyADirectoryThatCanHaveASummaryIsHeldWhole(t *testing.T) {
	t.Parallel()
	for names, largestBatch := range map[int]int{entry.WholeNames - 1: entry.WholeNames, entry.WholeNames: batchSize} {
		tree := unfilteredTree(t)
		must(t, os.WriteFile(tree.Abs("f"), nil, 0o644))
		for i := range names - 1 {
			must(t, os.Link(tree.Abs("f"), tree.Abs(entry.Path(fmt.Sprint(i)))))
		}
		var found recorder
		must(t, tree.Scan(t.Context(), entry.Scope{}, &found))
		const root = 1
		if len(found.keys) != names+root || found.largestBatch != largestBatch {
			t.Errorf("%d names gave %d items, up to %d in a batch", names, len(found.keys), found.largestBatch)
		}
	}
}

func TestAFileSwappedInForANewLinkIsNotGivenItsOwner(t *testing.T) {
	t.Parallel()
	root := RealPath(t.TempDir())
	must(t, os.WriteFile(filepath.Join(root, "temp"), nil, 0o600))
	dir, err := openPlain(root, forLookup)
	must(t, err)
	defer dir.Close()
	if err := setLinkAttrs(dir, "temp", &entry.Entry{Attrs: entry.Attrs{UID: 1234}}); !errors.Is(err, errSwapped) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryLeftHalfRespelledGetsItsNameBack(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(*Writer) error{
		"by a write into it": func(w *Writer) error { return w.Mkdir("DOCS/", entry.Attrs{Mode: 0o755}) },
		"by another try": func(w *Writer) error {
			_, err := w.Respell("DOCS/")
			return err
		},
	} {
		root := RealPath(t.TempDir())
		writer := NewWriter(root, "salt", func(string) error { return nil })
		p, err := writer.open("Docs/")
		must(t, err)
		p.close()
		interim := filepath.Join(root, p.interimName())
		must(t, os.Mkdir(interim, 0o755))
		must(t, os.WriteFile(filepath.Join(interim, "f"), nil, 0o644))

		must(t, next(writer))
		if _, err := os.Stat(filepath.Join(root, "DOCS", "f")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFoldingProbeRemovesThoseThatAKillHasLeft(t *testing.T) {
	t.Parallel()
	root := RealPath(t.TempDir())
	users := entry.TempPrefix + "notes-a"
	for _, name := range []string{entry.TempPrefix + "S4NQ52DOOGIGL56QMOVZQW2D3N-a", users} {
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	NewWriter(root, "salt", func(string) error { return nil }).TakesForOne(root, "a", "A")
	left, err := os.ReadDir(root)
	must(t, err)
	if len(left) != 1 || left[0].Name() != users {
		t.Errorf("the folder has %v, want only %s", left, users)
	}
}
