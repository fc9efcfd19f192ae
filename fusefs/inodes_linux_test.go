package fusefs

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/state/entry"
)

func TestOldInodesAreEvicted(t *testing.T) {
	t.Parallel()
	const limit = 100
	table := newInodes(&Node{}, limit)
	node := func(i int) *Node {
		return &Node{Record: entry.Record{Entry: entry.Entry{Path: entry.Path(fmt.Sprint(i))}}}
	}
	open := table.remember(node(-1))
	table.open(open)
	for i := range 20 * limit {
		table.remember(node(i))
		select {
		case <-table.overLimit:
			files, _ := table.oldest()
			for _, file := range files {
				table.forget(table.byPath[file.Path].id, 1)
			}
		default:
		}
		if held := max(len(table.byID), len(table.byPath)); held > limit*5/4 {
			t.Fatalf("%d are held after %d lookups", held, i)
		}
	}
	if table.remember(node(-1)) != open {
		t.Error("an open file was evicted")
	}
}

func TestReadingAHugeDirectoryMakesOnlySoManyInodes(t *testing.T) {
	t.Parallel()
	const nameBytes = 255
	const bound = lookedUpNameBytes / (nameBytes + 1)
	name := func(i int) string { return fmt.Sprintf("%0*d", nameBytes, i) }
	sizes := map[entry.Key]int64{}
	for i := range 2 * bound {
		sizes[entry.Key(name(i))] = 1
	}
	a, err := newAdapter(t.Context(), Options{Index: newFakeBucket(sizes).index(t), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	root := fuse.InHeader{NodeId: rootID}
	var opened fuse.OpenOut
	a.OpenDir(nil, &fuse.OpenIn{InHeader: root}, &opened)
	in := fuse.ReadIn{InHeader: root, Fh: opened.Fh}
	listed := 0
	for {
		out := fuse.NewDirEntryList(make([]byte, 32<<10), in.Offset)
		if status := a.ReadDirPlus(nil, &in, out); !status.Ok() {
			t.Fatal(status)
		}
		names, _, err := fuse.ParseDirLookupEntries(out.Bytes())
		must(t, err)
		if len(names) == 0 {
			break
		}
		listed += len(names)
		in.Offset = out.Offset
	}
	if made := len(a.inodes.byID) - 1; listed != 2+len(sizes) || made != bound {
		t.Errorf("%d names were listed, and %d inodes made", listed, made)
	}
	var last fuse.EntryOut
	if status := a.Lookup(nil, &root, name(len(sizes)-1), &last); !status.Ok() || last.Size != 1 {
		t.Errorf("the last name: %v, %+v", status, last)
	}
}
