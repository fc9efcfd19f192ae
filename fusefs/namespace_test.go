package fusefs

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newState(t *testing.T) *state.DB {
	db, err := state.Open(state.Options{StateDir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// record commits a record for each key.
func record(t *testing.T, db *state.DB, keys ...entry.Key) {
	outcomes := outcomesFor(keys)
	for i, key := range keys {
		outcomes[i].Record = &entry.Record{Entry: entry.Entry{Path: entry.Path(key), Size: 1}, Key: key, DestETag: "etag"}
	}
	_, err := db.Commit(outcomes)
	must(t, err)
}

// forget takes the keys' records away.
func forget(t *testing.T, db *state.DB, keys ...entry.Key) {
	outcomes := outcomesFor(keys)
	for i := range outcomes {
		outcomes[i].Effect = entry.Forgotten
	}
	_, err := db.Commit(outcomes)
	must(t, err)
}

func outcomesFor(keys []entry.Key) []state.Outcome {
	outcomes := make([]state.Outcome, len(keys))
	for i, key := range keys {
		outcomes[i].Task = &state.Task{Notice: state.Notice{Path: entry.Path(key)}}
	}
	return outcomes
}

// indexesOf gives both kinds. The job has records of every other key, and an audit has found the rest.
func indexesOf(t *testing.T, sizes map[entry.Key]int64) map[string]Index {
	db := newState(t)
	unrecorded, err := state.NewInventory()
	must(t, err)
	defer unrecorded.Close()
	var own []entry.Key
	for i, key := range slices.Sorted(maps.Keys(sizes)) {
		if i%2 == 0 {
			own = append(own, key)
		} else {
			must(t, unrecorded.AddAll([]entry.Object{{Key: key, Size: sizes[key], ETag: "etag"}}))
		}
	}
	record(t, db, own...)
	must(t, db.FinishAudit(unrecorded, time.Now()))
	return map[string]Index{"job": JobIndex{State: db.Reader}, "bucket": newFakeBucket(sizes).index(t)}
}

// readSome returns up to limit paths after an offset, and the offset after them.
func readSome(t *testing.T, dir *Dir, offset uint64, limit int) (paths []entry.Path, next uint64) {
	t.Helper()
	must(t, dir.Read(t.Context(), offset, func(node *Node, after uint64) bool {
		if len(paths) == limit {
			return false
		}
		paths = append(paths, node.Path)
		next = after
		return true
	}))
	return paths, next
}

// walk lists a tree, and requires that a lookup finds the same under each name.
func walk(t *testing.T, ns *Namespace, dir entry.Path) (all []entry.Path) {
	var nodes []Node
	open := ns.OpenDir(dir)
	// One at a time, so that each name's offset is used.
	for offset, before := uint64(0), -1; len(nodes) > before; {
		before = len(nodes)
		must(t, open.Read(t.Context(), offset, func(node *Node, next uint64) bool {
			if len(nodes) > before {
				return false
			}
			nodes = append(nodes, *node)
			offset = next
			return true
		}))
	}
	for _, listed := range nodes {
		node, err := ns.Lookup(t.Context(), dir, listed.Name())
		if err != nil || node.Path != listed.Path {
			t.Fatalf("%q is listed as %q, and a lookup gives %+v, %v", listed.Path, listed.Name(), node, err)
		}
		all = append(all, listed.Path)
		if listed.Path.IsDir() {
			all = append(all, walk(t, ns, listed.Path)...)
		}
	}
	return all
}

// treeOf has every key and each folder above one, but for the empty objects that mark a folder of their name.
func treeOf(sizes map[entry.Key]int64) []entry.Path {
	tree := map[entry.Path]bool{}
	for key := range sizes {
		for path := entry.Path(key); path != entry.Root; path = path.Parent() {
			tree[path] = true
		}
	}
	isMarker := func(path entry.Path) bool { return !path.IsDir() && tree[path+"/"] && sizes[entry.Key(path)] == 0 }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tree)), isMarker)
}

func TestAnyKeysFormOneTree(t *testing.T) {
	t.Parallel()
	pieces := []string{"a", "a", "b", "-", ".", "/", "/", "0", "\xff", "\x00", "%", "%2E", "%file", strings.Repeat("n", 200)}
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes := map[entry.Key]int64{}
		for range 60 {
			var key entry.Key
			for range 1 + random.IntN(5) {
				key += entry.Key(pieces[random.IntN(len(pieces))])
			}
			if !entry.Path(key).IsDir() {
				sizes[key] = 1
			}
		}
		for kind, index := range indexesOf(t, sizes) {
			if got, want := walk(t, quietNamespace(index), entry.Root), treeOf(sizes); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s:\n got %q\nwant %q", seed, kind, got, want)
			}
		}
	}
}

func TestADirectoryWinsAcrossPages(t *testing.T) {
	t.Parallel()
	sizes := map[entry.Key]int64{"out": 1, "out/file": 0}
	for i := range fullPage + 1 {
		sizes[entry.Key(fmt.Sprint("out-", i))] = 0
	}
	for kind, index := range indexesOf(t, sizes) {
		ns := quietNamespace(index)
		if node, err := ns.Lookup(t.Context(), entry.Root, "out"); err != nil || node.Path != "out/" {
			t.Errorf("%s, before a listing: %+v, %v", kind, node, err)
		}
		if _, err := ns.Lookup(t.Context(), entry.Root, "out-"); !errors.Is(err, ErrNoSuchName) {
			t.Errorf("%s, a name that is not there: %v", kind, err)
		}
		if node, err := ns.Lookup(t.Context(), entry.Root, "out%file"); err != nil || node.Path != "out" {
			t.Errorf("%s, the file's substitute: %+v, %v", kind, node, err)
		}
		if got := walk(t, ns, entry.Root); len(got) != len(sizes)+1 {
			t.Errorf("%s has %d paths, from %q on", kind, len(got), got[0])
		}
	}
}

func TestOffsetsHoldWhileADirectoryChanges(t *testing.T) {
	t.Parallel()
	db := newState(t)
	var keys []entry.Key
	for i := range 2 * pageSize {
		keys = append(keys, entry.Key(fmt.Sprintf("f%03d", i)))
	}
	record(t, db, keys...)
	dir := quietNamespace(JobIndex{State: db.Reader}).OpenDir(entry.Root)
	_, saved := readSome(t, dir, 0, 10)
	readSome(t, dir, saved, -1)
	forget(t, db, keys[5:10]...)
	record(t, db, "early")
	if rest, _ := readSome(t, dir, saved, -1); len(rest) != len(keys)-10 || rest[0] != "f010" {
		t.Errorf("after the saved offset: %d names, from %s on", len(rest), rest[0])
	}
	if first, _ := readSome(t, dir, 0, 1); first[0] != "early" {
		t.Errorf("a rewind starts with %s", first[0])
	}
	if err := dir.Read(t.Context(), saved+1, nil); err == nil {
		t.Error("an offset that was never given out is taken")
	}
	for i := range 10 {
		record(t, db, entry.Key(fmt.Sprint(9-i)))
		readSome(t, dir, 0, -1)
	}
	if once := len(keys) * len("f000\x00"); len(dir.offsets.names) > 5*once {
		t.Errorf("polling has piled up %d bytes of names, where one pass has %d", len(dir.offsets.names), once)
	}
}
