package s3

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

// A span is listed by folders. Those that it holds whole need no order. Only in a
// large folder that it cuts are pages skipped, and only if the first is in order.

// orderSample is a number of names that are not in order by chance.
const orderSample = 16

var (
	errSkipAhead = errors.New("the span starts on a later page")
	errPastSpan  = errors.New("the span ends on this page")
)

// listCut is ListDir for a folder that the span cuts.
func (b *Bucket) listCut(ctx context.Context, dir entry.Key, visit func(Page) error) error {
	span := b.opts.Span
	after, through := nameIn(dir, span.After), nameIn(dir, span.Through)
	seen := map[entry.Key]bool{} // of the folders near the start
	near := foldersNear(dir, after)
	pass := func(page Page) error {
		page.Objects = slices.DeleteFunc(page.Objects, func(object entry.Object) bool { return !span.Holds(object.Key) })
		page.Folders = slices.DeleteFunc(page.Folders, func(folder entry.Key) bool {
			repeated := seen[folder]
			if slices.Contains(near, folder) {
				seen[folder] = true
			}
			return repeated || !span.Meets(folder)
		})
		return visit(page)
	}
	first, ordered := true, false
	onPage := func(page Page, more bool) error {
		last, sorted := lastName(page)
		if first {
			first, ordered = false, more && sorted && len(page.Objects)+len(page.Folders) >= orderSample
			if ordered && last < bareKey(after) {
				return errSkipAhead
			}
		} else if ordered && !sorted {
			return entry.Refusal("the server lists some keys in order and some not, so a range of them cannot be told", "run this job with --shards 1, or with agent")
		}
		if err := pass(page); err != nil || !ordered || through == "" || last <= through {
			return err
		}
		return errPastSpan
	}
	l := listing{prefix: b.opts.Prefix + string(dir), byDirectory: true}
	err := b.walk(ctx, l, onPage)
	if errors.Is(err, errSkipAhead) {
		if err = pass(Page{Folders: slices.Clone(near)}); err == nil {
			l.marker = b.opts.Prefix + string(bareKey(after))
			err = b.walk(ctx, l, onPage)
		}
	}
	if errors.Is(err, errPastSpan) {
		return nil
	}
	return err
}

// nameIn is the object or folder of dir that the bound lies in, or empty.
func nameIn(dir, bound entry.Key) entry.Key {
	rest, inside := strings.CutPrefix(string(bound), string(dir))
	if !inside {
		return ""
	} else if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		return bound[:len(dir)+slash+1]
	}
	return bound
}

// foldersNear are those that follow a name in byte order, and that a server on a file
// system lists before it, since it sorts them without their slash: "a/" for "a.txt".
func foldersNear(dir, name entry.Key) (folders []entry.Key) {
	if name == "" {
		return nil
	}
	name = name[:len(dir)] + bareKey(name[len(dir):]) + "/"
	for i := len(dir); i < len(name); i++ {
		if name[i] <= '/' && i > len(dir) {
			folders = append(folders, name[:i]+"/")
		}
	}
	return folders
}

func bareKey(key entry.Key) entry.Key { return entry.Key(entry.Path(key).Bare()) }

// lastName is how far a page has got in either of those orders, and whether it is in one.
func lastName(page Page) (last entry.Key, sorted bool) {
	byKey := func(a, b entry.Object) int { return strings.Compare(string(a.Key), string(b.Key)) }
	byName := func(a, b entry.Key) int { return strings.Compare(string(bareKey(a)), string(bareKey(b))) }
	if n := len(page.Objects); n > 0 {
		last = page.Objects[n-1].Key
	}
	for _, folder := range page.Folders {
		last = max(last, bareKey(folder))
	}
	return last, slices.IsSortedFunc(page.Objects, byKey) && (slices.IsSorted(page.Folders) || slices.IsSortedFunc(page.Folders, byName))
}
