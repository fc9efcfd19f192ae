package fusefs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

func TestAWalkIsListedAheadAndOnce(t *testing.T) {
	t.Parallel()
	sizes := map[entry.Key]int64{}
	for i := range 50 {
		sizes[entry.Key(fmt.Sprintf("top/d%02d/file", i))] = 1
	}
	bucket := newFakeBucket(sizes)
	index := bucket.index(t)
	_, err := index.List(t.Context(), "top/")
	must(t, err)
	bucket.await(t, "one look has made one request", func() bool { return len(bucket.listed) == 1 })
	bucket.await(t, "a directory is listed before the walk is there", func() bool {
		go index.List(t.Context(), "top/d00/") //nolint:errcheck // the fake cannot fail
		return bucket.listed["top/d10/"] > 0
	})
	walk(t, quietNamespace(index), entry.Root)
	bucket.await(t, "the walk is over", func() bool { return len(bucket.listed) == 52 })
	for dir, times := range bucket.listed {
		if times != 1 {
			t.Errorf("%s was listed %d times", dir, times)
		}
	}
}

func TestAHugeListingLeavesMemory(t *testing.T) {
	t.Parallel()
	objects := []entry.Object{{Key: "7/"}}
	for i := range spillAt {
		objects = append(objects, entry.Object{Key: entry.Key(fmt.Sprint(i)), Size: int64(i)})
	}
	s := &snapshot{}
	must(t, s.add(entry.Root, objects))
	must(t, s.add(entry.Root, []entry.Object{{Key: "7-/"}}))
	if len(s.objects) > 0 {
		t.Errorf("%d entries are in memory", len(s.objects))
	}
	nodes, err := s.From("7", 4)
	must(t, err)
	var paths []entry.Path
	for _, node := range nodes {
		paths = append(paths, node.Path)
	}
	if !slices.Equal(paths, []entry.Path{"7", "7-/", "7/", "70"}) || nodes[0].Size != 7 {
		t.Errorf("it gives %+v", nodes)
	}
}

func TestLongKeysWeighMore(t *testing.T) {
	t.Parallel()
	s := &snapshot{}
	must(t, s.add(entry.Root, []entry.Object{{Key: entry.Key(strings.Repeat("k", 32*usualKeyBytes))}}))
	if s.weight() < 32 {
		t.Errorf("it weighs %d", s.weight())
	}
}

func TestTheAgentsOwnFoldersDoNotShow(t *testing.T) {
	t.Parallel()
	keys := []entry.Key{
		".sync-agent/", ".sync-agent/kept/a/f", ".sync-agent/catalog/1",
		"file/.sync-agent", "job/.sync-agent/kept/f", "job/f", "my.sync-agent/kept/f",
		"used/.sync-agent/kept/", "used/.sync-agent/kept/f", "used/.sync-agent/kept.txt",
	}
	shown := []entry.Path{
		"file/", "file/.sync-agent", "job/", "job/f", "my.sync-agent/", "my.sync-agent/kept/", "my.sync-agent/kept/f",
		"used/", "used/.sync-agent/", "used/.sync-agent/kept.txt",
	}
	hidden := []entry.Path{".sync-agent", "job/.sync-agent", "used/.sync-agent/kept"}

	// In a large directory, a lookup asks for the name and does not list.
	for _, padding := range []int{0, fullPage} {
		sizes := map[entry.Key]int64{}
		for _, key := range keys {
			sizes[key] = 0
		}
		for i := range padding {
			for _, dir := range []string{"", "job/", "used/.sync-agent/"} {
				sizes[entry.Key(fmt.Sprint(dir, "padding", i))] = 0
			}
		}
		ns := quietNamespace(newFakeBucket(sizes).index(t))
		for _, path := range hidden {
			dir, name := path.Split()
			if node, err := ns.Lookup(t.Context(), dir, name); !errors.Is(err, ErrNoSuchName) {
				t.Errorf("with a padding of %d, %s is found as %+v, %v", padding, path, node, err)
			}
		}
		got := slices.DeleteFunc(walk(t, ns, entry.Root), func(path entry.Path) bool {
			return strings.Contains(string(path), "padding")
		})
		if !slices.Equal(got, shown) {
			t.Errorf("with a padding of %d:\n got %q\nwant %q", padding, got, shown)
		}
	}
}
