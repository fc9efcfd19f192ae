package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/memory"
	"sync-agent/syncer/store/storetest"
	"sync-agent/test/rig"
)

func openDirectory(root string, source store.Source, gates ...pace.Gate) *dir.Destination {
	endpoint := pace.NewEndpoint(pace.Options{Gates: gates})
	return dir.NewDestination(dir.NewDisk(dir.DiskOptions{Root: root, Pace: endpoint}), dir.Options{
		Pace: endpoint,
		Folder: func(ctx context.Context, path entry.Path) (*store.Meta, error) {
			return store.FolderMeta(ctx, source, path)
		},
	})
}

func emptySource() store.Source { return memory.New(memory.Directory()) }

func bodyOf(text string) store.Body {
	return store.Body{
		Size:     int64(len(text)),
		Checksum: memory.ChecksumOf(entry.CRC64NVME, text),
		Open:     func() io.Reader { return strings.NewReader(text) },
	}
}

func targetOf(key entry.Key) store.Target { return store.Target{Key: key, Path: entry.Path(key)} }

func put(t *testing.T, destination store.Destination, key entry.Key, text string) store.Written {
	t.Helper()
	written, err := destination.Put(t.Context(), targetOf(key), bodyOf(text))
	rig.Must(t, err)
	return written
}

func head(t *testing.T, destination store.Destination, key entry.Key) *store.Head {
	t.Helper()
	found, err := destination.Head(t.Context(), key)
	rig.Must(t, err)
	return found
}

func TestMountedExFATAsADestination(t *testing.T) {
	t.Parallel()
	disk := rig.ExFAT(t, rig.Dir(t))
	storetest.Destination(t, func(t *testing.T, source store.Source) store.Destination {
		root, err := os.MkdirTemp(disk, "")
		rig.Must(t, err)
		return openDirectory(root, source)
	}, storetest.Modes, storetest.Links)
}

// The kernel takes each spelling on a FUSE mount for a file of its own, and caches it apart.
func TestMountedExFATIsRespelledWhileBothSpellingsAreInUse(t *testing.T) {
	t.Parallel()
	tree := rig.TreeAt(t, rig.ExFAT(t, rig.Dir(t)))
	destination := openDirectory(tree.Root, emptySource())
	put(t, destination, "docs/readme.txt", "hello")
	for _, name := range []string{"docs/readme.txt", "DOCS/README.txt", "docs/README.txt"} {
		file, err := os.Open(tree.Path(name))
		rig.Must(t, err)
		rig.Must(t, file.Close())
	}

	for _, key := range []entry.Key{"DOCS/", "DOCS/README.txt"} {
		_, err := destination.Respell(t.Context(), key)
		rig.Must(t, err)
	}
	put(t, destination, "DOCS/new.txt", "new")
	rig.Must(t, destination.Flush(t.Context()))
	if diff := (rig.Files{"DOCS/README.txt": "hello", "DOCS/new.txt": "new"}).Diff(tree.Files()); diff != "" {
		t.Error(diff)
	}
}

func TestMountedExFATLosesNoWriteToAFolderThatIsBeingRespelled(t *testing.T) {
	t.Parallel()
	tree := rig.TreeAt(t, rig.ExFAT(t, rig.Dir(t)))
	destination := openDirectory(tree.Root, emptySource())
	put(t, destination, "docs/first", "hello")
	want := rig.Files{"DOCS/first": "hello"}
	var writers sync.WaitGroup
	for i := range 40 {
		name := fmt.Sprintf("DOCS/%d/f", i)
		want[name] = name
		writers.Go(func() {
			if _, err := destination.Put(t.Context(), targetOf(entry.Key(name)), bodyOf(name)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	for range 20 {
		for _, key := range []entry.Key{"docs/", "DOCS/"} {
			if _, err := destination.Respell(t.Context(), key); err != nil {
				t.Errorf("respell %s: %v", key, err)
			}
		}
	}
	writers.Wait()
	if diff := want.Diff(tree.Files()); diff != "" {
		t.Error(diff)
	}
}

func TestMountedExFATTellsTheSameOfAFileUnderEachSpelling(t *testing.T) {
	t.Parallel()
	destination := openDirectory(rig.ExFAT(t, rig.Dir(t)), emptySource())
	put(t, destination, "readme.txt", "first")
	head(t, destination, "README.txt")

	written := put(t, destination, "readme.txt", "the second")
	if other := head(t, destination, "README.txt"); other.ETag != written.ETag {
		t.Errorf("%+v was written, and the other spelling shows %+v", written, other.Object)
	}
	rig.Must(t, destination.Delete(t.Context(), "readme.txt"))
	if _, err := destination.Head(t.Context(), "README.txt"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("after a deletion, the other spelling gives %v", err)
	}
	target := targetOf("README.txt")
	target.IfAbsent = true
	_, err := destination.Put(t.Context(), target, bodyOf("third"))
	rig.Must(t, err)
}

func TestMountedExFATRefusesANameAndSaysSo(t *testing.T) {
	t.Parallel()
	root := rig.ExFAT(t, rig.Dir(t))
	destination := openDirectory(root, emptySource())
	for _, key := range []entry.Key{"what?", "a:b/f"} {
		_, err := destination.Put(t.Context(), targetOf(key), bodyOf("hello"))
		if err == nil || !strings.Contains(entry.Explain(err), "does not allow this name; rename or exclude it") {
			t.Errorf("%s gives %v", key, err)
		}
	}
	if left, err := os.ReadDir(root); err != nil || len(left) > 0 {
		t.Errorf("the mount holds %v, %v", left, err)
	}
}

func TestMountedExFATInsideADestinationMakesItFoldCase(t *testing.T) {
	t.Parallel()
	tree := rig.NewTree(t, rig.Files{"stick/": "", "f": "hello"})
	rig.ExFAT(t, tree.Path("stick"))
	for _, root := range []string{tree.Root, tree.Path("stick/not/made/yet")} {
		folding, err := openDirectory(root, emptySource()).FindFolding(t.Context(), entry.Folding{}, "")
		if err != nil || folding != (entry.Folding{Case: entry.Yes, Unicode: entry.No}) {
			t.Errorf("%s folds %+v, %v", root, folding, err)
		}
	}
	if left, err := os.ReadDir(tree.Path("stick")); err != nil || len(left) > 0 {
		t.Errorf("the mount holds %v, %v", left, err)
	}
}

func TestFoldingIsUnknownWhereNothingCanBeWritten(t *testing.T) {
	t.Parallel()
	root := rig.Dir(t)
	rig.ReadOnlyTmpfs(t, root+"/inside")
	for _, root := range []string{root, root + "/inside"} {
		folding, err := openDirectory(root, emptySource()).FindFolding(t.Context(), entry.Folding{}, "")
		if err != nil || folding != (entry.Folding{}) {
			t.Errorf("%s folds %+v, %v", root, folding, err)
		}
	}
}

func TestAFileIsNotMovedOffItsMount(t *testing.T) {
	t.Parallel()
	root := rig.Dir(t)
	rig.Tmpfs(t, root+"/inside", 1<<20)
	destination := openDirectory(root, emptySource())
	put(t, destination, "inside/f", "hello")
	err := destination.Move(t.Context(), head(t, destination, "inside/f"), entry.KeptFolder+"inside/f")
	if err == nil || !strings.Contains(entry.Explain(err), "on another file system; move it away") {
		t.Errorf("got %v", err)
	}
	head(t, destination, "inside/f")
}
