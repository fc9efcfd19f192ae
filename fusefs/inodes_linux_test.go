package fusefs

import (
	"fmt"
	"testing"

	"sync-agent/state/entry"
)

func TestOldInodesAreOfferedBack(t *testing.T) {
	t.Parallel()
	const limit = 100
	table := newInodes(&Node{}, limit)
	node := func(i int) *Node {
		return &Node{Record: entry.Record{Entry: entry.Entry{Path: entry.Path(fmt.Sprint(i))}}}
	}
	open := table.remember(node(-1))
	table.countOpen(open, 1)
	for i := range 20 * limit {
		table.remember(node(i))
		select {
		case <-table.crowded:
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
		t.Error("an open file was offered back")
	}
}
