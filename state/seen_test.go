package state

import (
	"slices"
	"testing"

	"sync-agent/state/entry"
)

func TestSeenLetsEachPathThroughOnce(t *testing.T) {
	seen, err := NewSeen()
	succeed(t, err)
	defer seen.Close()
	for _, piece := range []struct{ paths, want []entry.Path }{
		{[]entry.Path{"", "a", "b"}, []entry.Path{"", "a", "b"}},
		{[]entry.Path{"c", "a", "c", "d"}, []entry.Path{"c", "d"}},
		{[]entry.Path{"d"}, nil},
	} {
		var items []entry.Item
		for _, path := range piece.paths {
			items = append(items, entry.Item{Entry: entry.Entry{Path: path}})
		}
		items, err := seen.Add(items)
		succeed(t, err)
		if !slices.EqualFunc(items, piece.want, func(item entry.Item, path entry.Path) bool { return item.Path == path }) {
			t.Errorf("of %q, %v came through, want %q", piece.paths, items, piece.want)
		}
	}
	for path, want := range map[entry.Path]bool{"": true, "d": true, "e": false} {
		if has, err := seen.Has(path); has != want || err != nil {
			t.Errorf("Has(%q) is %t, %v", path, has, err)
		}
	}
}
