package catalog

import (
	"bytes"
	"context"
	"strings"

	"sync-agent/state/entry"
)

// A file may be recorded before its folder is, so a folder is also known by what lies in it.

// OccupiedFolders visits the folders directly in dir that have something of the tree below them,
// whatever their own entries say. With several logs, one may come more than once.
func (c *Catalog) OccupiedFolders(ctx context.Context, dir entry.Key, visit func(folder entry.Key) error) error {
	for _, l := range c.logs {
		for from := dir + "\x00"; ; {
			e, err := c.firstInTree(ctx, l, dir, from)
			if err != nil {
				return err
			}
			if e == nil {
				break
			}
			name, _, _ := strings.Cut(string(e.Key[len(dir):]), "/")
			if err := visit(dir + entry.Key(name) + "/"); err != nil {
				return err
			}
			from = dir + entry.Key(name) + "0" // the byte that follows the slash
		}
	}
	return nil
}

// IsOccupied reports whether something of the tree lies below the folder.
func (c *Catalog) IsOccupied(ctx context.Context, dir entry.Key) (bool, error) {
	for _, l := range c.logs {
		if e, err := c.firstInTree(ctx, l, dir, dir); e != nil || err != nil {
			return e != nil, err
		}
	}
	return false, nil
}

// firstInTree returns a log's first entry of the tree below dir whose folder does not sort before from, or nil.
func (c *Catalog) firstInTree(ctx context.Context, l *Log, dir, from entry.Key) (first *Entry, err error) {
	own, inLog := c.keyIn(l, dir)
	if !inLog {
		return nil, nil
	}
	isBelow := func(other []byte) bool { return bytes.HasPrefix(other, []byte(own)) }
	err = l.walk(ctx, place{dir: []byte(own + from[len(dir):])}, isBelow, func(packed entry.PackedChange) error {
		hasLeft := packed.Fate() != entry.Live && !l.Header.Archive
		if hasLeft || len(packed.Key()) == len(own) || entry.Key(packed.Key()).Reserved() {
			return nil
		}
		e, err := c.ifBest(ctx, l, packed)
		if e == nil {
			return err
		}
		first = e
		return errEnough
	})
	return first, ignoreEnough(err)
}
