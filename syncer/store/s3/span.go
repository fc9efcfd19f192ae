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

// cutFolder is the listing of a folder that the span cuts.
type cutFolder struct {
	span  entry.Span
	visit func(Page) error
	// The objects or folders of this one in which the span's bounds lie; empty if they lie outside.
	after, through entry.Key
	// near are the folders that skipping ahead may pass over. Those in visited have been given to visit.
	near    []entry.Key
	visited map[entry.Key]bool

	started bool
	ordered bool // the first page showed that the server sorts
}

// listCut is ListDir for a folder that the span cuts.
func (b *Bucket) listCut(ctx context.Context, dir entry.Key, visit func(Page) error) error {
	span := b.opts.Span
	c := &cutFolder{
		span:    span,
		visit:   visit,
		after:   nameIn(dir, span.After),
		through: nameIn(dir, span.Through),
		visited: map[entry.Key]bool{},
	}
	c.near = foldersNear(dir, c.after)

	l := listing{prefix: b.fullKey(dir), byDirectory: true}
	err := b.walk(ctx, l, c.visitPage)
	if errors.Is(err, errSkipAhead) {
		if err := c.visitInSpan(Page{Folders: slices.Clone(c.near)}); err != nil {
			return err
		}
		l.marker = b.fullKey(bareKey(c.after))
		err = b.walk(ctx, l, c.visitPage)
	}
	if errors.Is(err, errPastSpan) {
		return nil
	}
	return err
}

func (c *cutFolder) visitPage(page Page, more bool) error {
	last := lastName(page)
	switch {
	case !c.started:
		c.started = true
		c.ordered = more && isSorted(page) && len(page.Objects)+len(page.Folders) >= orderSample
		if c.ordered && last < bareKey(c.after) {
			return errSkipAhead
		}
	case c.ordered && !isSorted(page):
		return entry.Refusal("the server lists some keys in order and some not, so a range of them cannot be told",
			"run this job with --shards 1, or with agent")
	}
	if err := c.visitInSpan(page); err != nil {
		return err
	}
	if c.ordered && c.through != "" && last > c.through {
		return errPastSpan
	}
	return nil
}

func (c *cutFolder) visitInSpan(page Page) error {
	page.Objects = slices.DeleteFunc(page.Objects, func(object entry.Object) bool { return !c.span.Holds(object.Key) })
	page.Folders = slices.DeleteFunc(page.Folders, func(folder entry.Key) bool {
		repeated := c.visited[folder]
		if slices.Contains(c.near, folder) {
			c.visited[folder] = true
		}
		return repeated || !c.span.Meets(folder)
	})
	return c.visit(page)
}

// nameIn is the object or folder of dir that the bound lies in, or empty.
func nameIn(dir, bound entry.Key) entry.Key {
	rest, inside := strings.CutPrefix(string(bound), string(dir))
	if !inside {
		return ""
	}
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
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
	name = dir + bareKey(name[len(dir):]) + "/"
	for i := len(dir) + 1; i < len(name); i++ {
		if name[i] <= '/' {
			folders = append(folders, name[:i]+"/")
		}
	}
	return folders
}

// lastName is how far a page has got, whether folders are sorted with their slash or without.
func lastName(page Page) (last entry.Key) {
	if n := len(page.Objects); n > 0 {
		last = page.Objects[n-1].Key
	}
	for _, folder := range page.Folders {
		last = max(last, bareKey(folder))
	}
	return last
}

// isSorted takes folders sorted with their slash or without.
func isSorted(page Page) bool {
	byKey := func(a, b entry.Object) int { return strings.Compare(string(a.Key), string(b.Key)) }
	byBareKey := func(a, b entry.Key) int { return strings.Compare(string(bareKey(a)), string(bareKey(b))) }
	foldersSorted := slices.IsSorted(page.Folders) || slices.IsSortedFunc(page.Folders, byBareKey)
	return foldersSorted && slices.IsSortedFunc(page.Objects, byKey)
}
