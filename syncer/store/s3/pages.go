package s3

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

const (
	// maxEmptyPages is generous: deleted versions can leave many in a row.
	maxEmptyPages = 10_000
	// maxStandstills is how often a marker is tried that brought nothing new.
	maxStandstills = 3
)

// pager walks one listing and trusts neither order nor cursors. A server that
// gives no token, or goes round in circles, is asked the old way, by marker; if
// that does not move either, the listing fails.
type pager struct {
	bucket  *Bucket
	listing listing

	previous map[string]bool // the names of the last page that had new ones
	last     string          // the name of that page from which to go on
	// What has come before, in a few bytes for a thousand keys.
	seenPages, seenTokens, seenMarkers hashSet

	emptyPages  int
	standstills int
}

// hashSet remembers strings by their hashes.
type hashSet map[uint64]bool

var hashSeed = maphash.MakeSeed()

// add reports whether the text is new.
func (s hashSet) add(text string) bool {
	hash := maphash.String(hashSeed, text)
	known := s[hash]
	s[hash] = true
	return !known
}

func newPager(b *Bucket, l listing) *pager {
	return &pager{bucket: b, listing: l, seenPages: hashSet{}, seenTokens: hashSet{}, seenMarkers: hashSet{}}
}

type pageVisitor func(page Page, more bool) error

func (b *Bucket) pages(ctx context.Context, dir entry.Key, byDirectory bool, visit pageVisitor) error {
	return b.walk(ctx, listing{prefix: b.fullKey(dir), byDirectory: byDirectory}, visit)
}

func (b *Bucket) walk(ctx context.Context, l listing, visit pageVisitor) error {
	if !l.byDirectory && b.learned.listByDirectory.Load() {
		return b.walkFolders(ctx, l, visit)
	}
	p := newPager(b, l)
	for {
		rest := p.listing
		page, more, err := p.next(ctx)
		if err != nil {
			return fmt.Errorf("list %s/%s/%s: %w", b.Endpoint(), b.opts.Bucket, l.prefix, err)
		}
		if p.listing.byDirectory != l.byDirectory {
			return b.walkFolders(ctx, rest, visit) // this very page has shown that flat listings are denied
		}
		if err := visit(page, more); err != nil || !more {
			return err
		}
	}
}

func (p *pager) next(ctx context.Context) (page Page, more bool, err error) {
	result, err := p.bucket.fetch(ctx, &p.listing)
	if err != nil {
		return Page{}, false, err
	}
	if err := result.validate(p.listing.prefix); err != nil {
		return Page{}, false, err
	}
	names := result.names()
	if len(names) > 0 && p.seenPages.add(slices.Min(names)+"\x00"+slices.Max(names)) {
		page = p.pageOf(result)
	}
	if !result.IsTruncated {
		return page, false, nil
	}
	moved := len(page.Objects)+len(page.Folders) > 0
	switch {
	case moved:
		if err := p.remember(ctx, names, len(result.Contents)); err != nil {
			return Page{}, false, err
		}
	case len(names) == 0:
		p.emptyPages++
		moved = p.emptyPages < maxEmptyPages
	}
	return page, true, p.advance(result, moved)
}

// remember notes where a page ended. That is not its greatest name, which would
// skip keys on a server with an order of its own; at worst the next page overlaps.
func (p *pager) remember(ctx context.Context, names []string, objects int) (err error) {
	lastObject := names[max(objects-1, 0)]
	lastFolder := names[len(names)-1]
	p.last, err = p.bucket.safeCursor(ctx, p.listing.prefix, max(lastObject, lastFolder), names)
	if err != nil {
		return err
	}
	p.previous = make(map[string]bool, len(names))
	for _, name := range names {
		p.previous[name] = true
	}
	p.emptyPages = 0
	p.standstills = 0
	return nil
}

// advance sets the cursor for the next page.
func (p *pager) advance(result *listResult, moved bool) error {
	l := &p.listing
	if !l.v1 {
		l.token = usableCursor(result.NextContinuationToken)
		l.marker = p.last
		if !moved || l.token == "" || !p.seenTokens.add(l.token) {
			l.v1 = true
			l.token = ""
			p.bucket.learned.listV1.Store(true)
		}
		return nil
	}
	marker := cmp.Or(usableCursor(result.NextMarker), p.last)
	if moved && marker != l.marker && p.seenMarkers.add(marker) {
		l.marker = marker
		return nil
	}
	p.standstills++
	if p.standstills == maxStandstills {
		return entry.Refusal("the listing is incomplete: the server's pages do not advance", listingCure)
	}
	l.marker = cmp.Or(p.last, l.marker)
	return nil
}

// usableCursor drops one that may have U+FFFD in place of a control character, and would then skip keys.
// SeaweedFS writes its cursors so even where it encodes its keys.
func usableCursor(cursor string) string {
	if strings.Contains(cursor, replacement) {
		return ""
	}
	return cursor
}

// pageOf leaves out what the page before has given already.
func (p *pager) pageOf(result *listResult) Page {
	skipped := len(p.bucket.opts.Prefix)
	if p.listing.wholeKeys {
		skipped = 0
	}
	relative := func(name string) entry.Key { return entry.Key(name[skipped:]) }
	page := Page{Objects: make([]entry.Object, 0, len(result.Contents))}
	for _, listed := range result.Contents {
		if p.previous[listed.Key] {
			continue
		}
		page.Objects = append(page.Objects, entry.Object{
			Key:      relative(listed.Key),
			Size:     listed.Size,
			ETag:     unquoted(listed.ETag),
			Modified: listed.LastModified,
			Archived: isArchiveClass(listed.StorageClass) && !p.bucket.provider.InstantArchive,
		})
	}
	for _, listed := range result.CommonPrefixes {
		if listed.Prefix != p.listing.prefix && !p.previous[listed.Prefix] {
			page.Folders = append(page.Folders, relative(listed.Prefix))
		}
	}
	return page
}
