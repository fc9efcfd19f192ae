package verify

import (
	"context"
	"strings"

	"sync-agent/state/entry"
)

// pair is a path of the source, as far as it was listed, and the object at its key.
type pair struct {
	version    entry.Entry
	key        entry.Key
	object     *entry.Object // nil if there is none
	sharedWith entry.Path    // another path with this key, or empty

	evidence Evidence
	progress fileProgress
}

// isFolder is false of a bucket's marker that has bytes, which must be compared as any file's.
func isFolder(path entry.Path, size int64) bool { return path.IsDir() && size <= 0 }

func (p *pair) isFolder() bool { return isFolder(p.version.Path, p.version.Size) }

// unpairedBatch is how many objects without a path are written to the table at a time.
const unpairedBatch = 1024

func (c *comparison) eachPair(visit func(*pair) error) error {
	var unpaired [][2]string
	err := c.sides.Each(func(key string, rows []string) error {
		objectRow, pathRows := splitRows(rows)
		if len(pathRows) > 0 {
			return visitPaths(key, objectRow, pathRows, visit)
		}
		unpaired = append(unpaired, [2]string{key, objectRow})
		if len(unpaired) < unpairedBatch {
			return nil
		}
		full := unpaired
		unpaired = nil
		return c.unpaired.Add(full...)
	})
	if err != nil {
		return err
	}
	return c.unpaired.Add(unpaired...)
}

// splitRows keeps only the last of an object that was listed more than once.
func splitRows(rows []string) (objectRow string, pathRows []string) {
	for len(rows) > 0 && strings.HasPrefix(rows[0], tagObject) {
		objectRow = rows[0]
		rows = rows[1:]
	}
	return objectRow, rows
}

func visitPaths(key, objectRow string, pathRows []string, visit func(*pair) error) error {
	var previous entry.Path
	for i, row := range pathRows {
		p := &pair{version: entryOf(key, row), key: entry.Key(key), sharedWith: previous}
		if i > 0 && p.version.Path == previous {
			continue // a listing may repeat a path that changes
		}
		previous = p.version.Path
		if objectRow != "" {
			p.object = objectOf(key, objectRow)
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

// pathOf is the key itself if the listing of the source did not tell that it had a path.
func (c *comparison) pathOf(key entry.Key) (entry.Path, error) {
	folded := string(c.folding.Fold(key))
	rows, err := c.sides.Get(folded)
	for _, row := range rows {
		if strings.HasPrefix(row, tagPath) {
			return entryOf(folded, row).Path, err
		}
	}
	return entry.Path(key), err
}

// findExtra reports the objects that nothing in the source accounts for.
func (c *comparison) findExtra(ctx context.Context) error {
	var unread *entry.Path // keys come in order, so a folder's follow it
	return c.unpaired.Each(func(key string, rows []string) error {
		path := entry.Path(key)
		last := rows[len(rows)-1]
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case unread != nil && path.Within(*unread):
			return nil
		case last == tagUnread && path.IsDir():
			unread = &path
			return nil
		case !strings.HasPrefix(last, tagObject):
			return nil
		}
		return c.reportIfExtra(ctx, objectOf(key, last))
	})
}

// reportIfExtra is for an object that has no path in the source.
func (c *comparison) reportIfExtra(ctx context.Context, object *entry.Object) error {
	if counts, err := c.isCompared(object.Key); !counts {
		return err
	}
	finding, err := c.extraFinding(ctx, object)
	if err != nil {
		return err
	}
	if finding.Path.IsDir() && !finding.BlamesCatalog() && c.opts.Only == nil {
		// A folder that holds anything is accounted for by that, or reported through it.
		if holdsAny, err := c.sides.HasBelow(string(object.Key)); holdsAny || err != nil {
			return err
		}
	}
	return c.report(finding)
}

func (c *comparison) isCompared(key entry.Key) (bool, error) {
	path := entry.Path(key)
	excluded := c.opts.Filter.Check(entry.Path(strings.TrimSuffix(string(path), entry.LinkSuffix))) != ""
	switch {
	case path == entry.Root, excluded, key.Reserved(), path.IsDir() && c.opts.Span.Cuts(key):
		return false, nil
	case c.opts.Only != nil:
		return c.opts.Only.hasExtra(key)
	}
	return true, nil
}
