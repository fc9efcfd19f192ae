//go:build unix

package dir

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

// withFile returns a destination that holds docs/f, and the head of that file.
func withFile(t *testing.T, source store.Source) (*Destination, *store.Head) {
	t.Helper()
	d := newDestination(t.TempDir(), source)
	_, err := d.Put(t.Context(), store.Target{Key: "docs/f", Path: "docs/f"}, store.Body{
		Size:     5,
		Checksum: memory.ChecksumOf(entry.CRC64NVME, "hello"),
		Open:     func() io.Reader { return strings.NewReader("hello") },
	})
	must(t, err)
	head, err := d.Head(t.Context(), "docs/f")
	must(t, err)
	return d, head
}

func abs(d *Destination, path entry.Path) string { return filepath.Join(d.String(), string(path)) }

func wantNames(t *testing.T, dir string, count int) {
	t.Helper()
	names, err := os.ReadDir(dir)
	must(t, err)
	if len(names) != count {
		t.Errorf("%s holds %v", dir, names)
	}
}

func TestAMoveMakesPrivateFoldersWithoutAskingTheSource(t *testing.T) {
	t.Parallel()
	source := memory.New(memory.Directory())
	d, head := withFile(t, source)
	source.SetHook(func(call memory.Call) error {
		t.Errorf("the source was asked: %+v", call)
		return nil
	})
	must(t, d.Move(t.Context(), head, entry.KeptFolder+"docs/f"))
	for _, dir := range []entry.Path{".sync-agent/", ".sync-agent/kept/", ".sync-agent/kept/docs/"} {
		info, err := os.Lstat(abs(d, dir))
		must(t, err)
		if info.Mode() != fs.ModeDir|0o700 {
			t.Errorf("%s has the mode %s", dir, info.Mode())
		}
	}
}

func TestAMoveFollowsNoLink(t *testing.T) {
	t.Parallel()
	d, head := withFile(t, memory.New(memory.Directory()))
	outside := t.TempDir()
	must(t, os.Symlink(outside, abs(d, ".sync-agent")))
	if err := d.Move(t.Context(), head, entry.KeptFolder+"docs/f"); entry.CureOf(err) == "" {
		t.Errorf("a move through a link gives %v", err)
	}
	wantNames(t, outside, 0)
	wantNames(t, abs(d, "docs"), 1)

	// A link itself is moved, and not what it leads to.
	link, err := d.Head(t.Context(), ".sync-agent")
	must(t, err)
	must(t, d.Move(t.Context(), link, "moved"))
	if target, err := os.Readlink(abs(d, "moved")); err != nil || target != outside {
		t.Errorf("the link leads to %q, %v", target, err)
	}
}

func TestAMoveReplacesNoFolder(t *testing.T) {
	t.Parallel()
	d, head := withFile(t, memory.New(memory.Directory()))
	must(t, os.Mkdir(abs(d, "taken"), 0o755))
	if err := d.Move(t.Context(), head, "taken"); entry.CureOf(err) == "" {
		t.Errorf("got %v", err)
	}
	wantNames(t, abs(d, "docs"), 1)
}

func TestFindingTheFoldingMakesNoRootAndLeavesNothing(t *testing.T) {
	t.Parallel()
	above := t.TempDir()
	d := newDestination(filepath.Join(above, "not", "made"), memory.New(memory.Directory()))
	found, err := d.FindFolding(t.Context(), entry.Folding{}, "")
	must(t, err)
	if found.Case == entry.Unknown || found.Unicode == entry.Unknown {
		t.Errorf("found %+v", found)
	}
	wantNames(t, above, 0)
}
