package verify

import (
	"cmp"
	"context"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// pair is a path of the source, as far as it was listed, and the object at its key.
type pair struct {
	entry.Entry
	key    entry.Key
	object *entry.Object // nil if there is none
	rival  entry.Path    // another path with this key, or empty
}

func (c *comparison) eachPair(visit func(*pair) error) error {
	var strays [][2]string
	err := c.sides.Each(func(key string, rows []string) (err error) {
		var object *entry.Object
		for ; len(rows) > 0 && strings.HasPrefix(rows[0], tagObject); rows = rows[1:] {
			object = objectOf(key, rows[0])
		}
		if len(rows) == 0 {
			strays = append(strays, objectRow(object))
		}
		if len(strays) == 1024 {
			err, strays = c.strays.Add(strays...), strays[:0]
		}
		var previous *pair
		for _, row := range rows {
			p := &pair{Entry: entryOf(key, row), key: entry.Key(key), object: object}
			if previous == nil || previous.Path != p.Path { // a listing may repeat a path that changes
				if previous != nil {
					p.rival = previous.Path
				}
				previous = &pair{Entry: p.Entry}
				err = cmp.Or(err, visit(p))
			}
		}
		return err
	})
	return cmp.Or(err, c.strays.Add(strays...))
}

// findExtra reports the objects that nothing in the source accounts for.
func (c *comparison) findExtra(ctx context.Context) error {
	var unread *entry.Path // keys come in order, so a folder's follow it
	return c.strays.Each(func(key string, rows []string) error {
		path := entry.Path(key)
		switch {
		case unread != nil && path.Within(*unread):
		case rows[len(rows)-1] == tagUnread && path.IsDir():
			unread = &path
		case !strings.HasPrefix(rows[len(rows)-1], tagObject), path == entry.Root:
		case c.Filter.Check(entry.Path(strings.TrimSuffix(key, store.LinkSuffix))) != "":
		default:
			if path.IsDir() {
				// A folder that holds anything is accounted for by that, or reported through it.
				if holds, err := c.sides.HasBelow(key); holds || err != nil || c.Span.Cuts(entry.Key(key)) {
					return err
				}
			}
			return c.report(Finding{Result: Extra, Path: path, Key: entry.Key(key), Size: objectOf(key, rows[0]).Size})
		}
		return context.Cause(ctx)
	})
}
