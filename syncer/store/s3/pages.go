package s3

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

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
	listing
	bucket *Bucket

	previous    map[string]bool // the names of the last page that had new ones
	last        string          // the name that ended it
	seed        maphash.Seed
	seen        map[uint64]bool // of pages and cursors: a few bytes for a thousand keys
	emptyPages  int
	standstills int
}

func (b *Bucket) pages(ctx context.Context, dir entry.Key, byDirectory bool, visit func(page Page, more bool) error) error {
	return b.walk(ctx, listing{prefix: b.opts.Prefix + string(dir), byDirectory: byDirectory}, visit)
}

func (b *Bucket) walk(ctx context.Context, l listing, visit func(page Page, more bool) error) error {
	p := pager{listing: l, bucket: b, seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	for {
		page, more, err := p.next(ctx)
		if err != nil {
			return fmt.Errorf("list %s/%s/%s: %w", b.Endpoint(), b.opts.Bucket, l.prefix, err)
		}
		if err := visit(page, more); err != nil || !more {
			return err
		}
	}
}

func (p *pager) next(ctx context.Context) (page Page, more bool, err error) {
	result, err := p.bucket.fetch(ctx, &p.listing)
	if err == nil {
		err = result.decode()
	}
	if err == nil {
		err = p.bucket.respell(ctx, &p.listing, result)
	}
	if err == nil {
		err = result.vet(p.prefix)
	}
	if err != nil {
		return page, false, err
	}
	var names []string
	for _, name := range result.names() {
		names = append(names, *name)
	}
	if len(names) > 0 && p.isNew("page", slices.Min(names), slices.Max(names)) {
		page = p.pageOf(result)
	}
	if !result.IsTruncated {
		return page, false, nil
	}
	moved := len(page.Objects)+len(page.Folders) > 0
	if moved {
		p.remember(names, len(result.Contents))
	} else if len(names) == 0 {
		p.emptyPages++
		moved = p.emptyPages < maxEmptyPages
	}
	return page, true, p.advance(result, moved)
}

func (p *pager) isNew(kind, first, second string) bool {
	hash := maphash.Comparable(p.seed, [3]string{kind, first, second})
	known := p.seen[hash]
	p.seen[hash] = true
	return !known
}

// remember notes where a page ended. That is not its greatest name, which would
// skip keys on a server with an order of its own; at worst the next page overlaps.
func (p *pager) remember(names []string, objects int) {
	p.last = max(names[max(objects-1, 0)], names[len(names)-1])
	p.previous = make(map[string]bool, len(names))
	for _, name := range names {
		p.previous[name] = true
	}
	p.emptyPages, p.standstills = 0, 0
}

func (p *pager) advance(result *listResult, moved bool) error {
	if !p.v1 {
		p.token, p.marker = result.NextContinuationToken, p.last
		if !moved || p.token == "" || !p.isNew("token", p.token, "") {
			p.v1, p.token = true, ""
			p.bucket.listV1.Store(true)
		}
		return nil
	}
	if marker := cmp.Or(result.NextMarker, p.last); moved && marker != p.marker && p.isNew("marker", marker, "") {
		p.marker = marker
		return nil
	}
	if p.standstills++; p.standstills == maxStandstills {
		return entry.Refusal("the listing is incomplete: the server's pages do not advance", "set provider, or run agent check")
	}
	p.marker = cmp.Or(p.last, p.marker)
	return nil
}

// pageOf leaves out what the page before has given already.
func (p *pager) pageOf(result *listResult) Page {
	relative := func(name string) entry.Key { return entry.Key(name[len(p.bucket.opts.Prefix):]) }
	page := Page{Objects: make([]entry.Object, 0, len(result.Contents))}
	for _, listed := range result.Contents {
		if !p.previous[listed.Key] {
			page.Objects = append(page.Objects, entry.Object{
				Key: relative(listed.Key), Size: listed.Size, ETag: bare(listed.ETag), Modified: listed.LastModified,
				Archived: archived(listed.StorageClass) && !p.bucket.provider.InstantArchive,
			})
		}
	}
	for _, listed := range result.CommonPrefixes {
		if listed.Prefix != p.prefix && !p.previous[listed.Prefix] {
			page.Folders = append(page.Folders, relative(listed.Prefix))
		}
	}
	return page
}
