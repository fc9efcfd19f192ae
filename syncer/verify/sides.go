package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A row of the tables is a tag and fields. Objects sort before paths.
const (
	tagObject = "d" // size, ETag
	tagPath   = "s" // kind, size, a remote version's ETag and time, and the path if it is not the key
	tagKnown  = "k" // the key is accounted for
	tagUnread = "u" // nothing is known of the source at or below the key
)

const separator = "\x00"

func objectRow(object *entry.Object) [2]string {
	return [2]string{string(object.Key), tagObject + strconv.FormatInt(object.Size, 10) + separator + object.ETag}
}

func objectOf(key, row string) *entry.Object {
	size, etag, _ := strings.Cut(row[len(tagObject):], separator)
	object := &entry.Object{Key: entry.Key(key), ETag: etag}
	object.Size, _ = strconv.ParseInt(size, 10, 64) // objectRow wrote it
	return object
}

func pathRow(key entry.Key, e *entry.Entry) [2]string {
	row := tagPath + string(rune(e.Kind)) + strconv.FormatInt(e.Size, 10) + separator + e.ETag + separator
	if e.ETag != "" {
		row += strconv.FormatInt(e.ChangeTime.Sec, 10)
	}
	if string(key) != string(e.Path) {
		row += separator + string(e.Path)
	}
	return [2]string{string(key), row}
}

func entryOf(key, row string) entry.Entry {
	size, rest, _ := strings.Cut(row[len(tagPath)+1:], separator)
	etag, rest, _ := strings.Cut(rest, separator)
	changed, path, differs := strings.Cut(rest, separator)
	if !differs {
		path = key
	}
	e := entry.Entry{Path: entry.Path(path), Kind: entry.Kind(row[len(tagPath)]), ETag: etag}
	e.Size, _ = strconv.ParseInt(size, 10, 64) // pathRow wrote it
	if etag != "" {
		e.ChangeTime.Sec, _ = strconv.ParseInt(changed, 10, 64)
	}
	return e
}

func (c *comparison) list(ctx context.Context) (err error) {
	lister := &lister{comparison: c}
	if c.Index != nil {
		if lister.volumes, err = c.Index.Volumes(); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, lister) })
	group.Go(func() error {
		return c.Destination.List(ctx, func(objects []entry.Object) error {
			rows := make([][2]string, len(objects))
			for i := range objects {
				rows[i] = objectRow(&objects[i])
			}
			return c.sides.Add(rows...)
		})
	})
	return group.Wait()
}

// lister receives the source's listing.
type lister struct {
	*comparison
	volumes map[entry.Path]entry.Volume
}

// Enter keeps an unmounted disk from passing as an empty folder.
func (l *lister) Enter(dir entry.Path, found entry.Volume) error {
	if l.volumes[dir].Mounted && !found.Mounted {
		return entry.Refusal("a file system was mounted here when it was synced, and is not now", "mount it")
	}
	return nil
}

func (*lister) Complete(entry.Path, bool) error { return nil }

func (l *lister) Visit(batch entry.Batch) error {
	rows := make([][2]string, 0, len(batch.Items))
	var excuses [][2]string
	now := time.Now()
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict == entry.Subdir || item.Verdict == entry.Absent {
			continue
		}
		key, err := l.Destination.Key(&item.Entry, presumedMeta(&item.Entry))
		finding := Finding{Path: item.Path, Key: key, Size: max(item.Size, 0)}
		excuse := tagKnown
		switch {
		case item.Verdict == entry.Excluded:
			finding.Result = Excluded
		case item.Verdict == entry.Unreadable:
			finding.Result, finding.Err, excuse = Unverified, item.Err, tagUnread
		case errors.Is(err, store.ErrNoObject), err != nil && item.Kind == entry.ImpliedDir:
			continue
		case item.Size != entry.UnknownSize && l.MinAge.Reached(&item.Entry, now).After(now):
			finding.Result = TooYoung
		case err != nil:
			finding.Result, finding.Err = Missing, err
		default:
			rows = append(rows, pathRow(key, &item.Entry))
			continue
		}
		name := cmp.Or(string(key), string(item.Path))
		excuses = append(excuses, [2]string{name, excuse})
		if item.Verdict != entry.Eligible && !item.Path.IsDir() { // its type is not known
			excuses = append(excuses, [2]string{name + store.LinkSuffix, excuse}, [2]string{name + "/", excuse})
		}
		if err := l.report(finding); err != nil {
			return err
		}
	}
	return cmp.Or(l.strays.Add(excuses...), l.sides.Add(rows...))
}

// presumedMeta stands in for what only opening a remote entry would tell.
func presumedMeta(e *entry.Entry) *store.Meta {
	if e.ETag != "" || e.Size == entry.UnknownSize {
		return &store.Meta{}
	}
	return nil
}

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

func sharedKey(p *pair) error {
	return entry.WithCure(fmt.Errorf("its key is also that of %s", p.rival), "rename or exclude one of the two")
}
