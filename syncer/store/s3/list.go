package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// listers is how many prefixes are listed at once.
const listers = 32

// Page is one reply of a listing. Folders, which end in a slash, only come when
// the listing is by directory.
type Page struct {
	Objects []entry.Object
	Folders []entry.Key
}

type listResult struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	EncodingType          string
	NextMarker            string
	NextContinuationToken string
	Contents              []struct {
		Key, ETag, StorageClass string
		Size                    int64
		LastModified            time.Time
	}
	CommonPrefixes []struct{ Prefix string }
}

// Check lists one key. Credentials that may not list can still be good to write with.
func (b *Bucket) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(pace.Impatient(ctx), 10*time.Second,
		entry.WithCure(fmt.Errorf("%w: no answer in 10 s", pace.ErrUnreachable), "check the endpoint and the network"))
	defer cancel()
	err := b.opts.Link.Do(ctx, 0, func() error { return b.probe(ctx) })
	if err == nil || errors.Is(err, store.ErrDenied) {
		return nil
	}
	return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%s: %w", b, err), Cure: entry.CureOf(err)}
}

func (b *Bucket) probe(ctx context.Context) error {
	r := &request{method: http.MethodGet, query: b.listQuery("", false, b.listV1.Load())}
	r.query.Set("max-keys", "1")
	return b.try(ctx, r, decodeInto(&listResult{}))
}

// List reads a small prefix in one request, and splits a large one by its
// folders for as long as that gives idle listers something to do.
func (b *Bucket) List(ctx context.Context, visit func([]entry.Object) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listers)
	var (
		unfinished atomic.Int64
		list       func(dir entry.Key) error
	)
	errSplit := errors.New("worth splitting")
	list = func(dir entry.Key) error {
		defer unfinished.Add(-1)
		first := true
		err := b.pages(ctx, dir, false, func(page Page, more bool) error {
			if first && more && unfinished.Load() < listers/2 {
				return errSplit
			}
			first = false
			return visit(page.Objects)
		})
		if !errors.Is(err, errSplit) {
			return err
		}
		return b.ListDir(ctx, dir, func(page Page) error {
			unfinished.Add(int64(len(page.Folders)))
			for _, folder := range page.Folders {
				if !group.TryGo(func() error { return list(folder) }) {
					if err := list(folder); err != nil {
						return err
					}
				}
			}
			return visit(page.Objects)
		})
	}
	unfinished.Add(1)
	group.Go(func() error { return list("") })
	return group.Wait()
}

// ListDir gives the objects and folders directly in dir, a page at a time.
func (b *Bucket) ListDir(ctx context.Context, dir entry.Key, visit func(Page) error) error {
	return b.pages(ctx, dir, true, func(page Page, _ bool) error { return visit(page) })
}

func (b *Bucket) listQuery(dir entry.Key, byDirectory, v1 bool) url.Values {
	query := url.Values{"prefix": {b.opts.Prefix + string(dir)}}
	if !v1 {
		query.Set("list-type", "2")
	}
	if !b.provider.PlainListings {
		query.Set("encoding-type", "url") // one control character would spoil a whole page
	}
	if byDirectory {
		query.Set("delimiter", "/")
	}
	return query
}

// pages trusts no cursor: a server that gives none, or repeats one, is asked the
// old way, by marker, and if that does not move either the listing fails.
func (b *Bucket) pages(ctx context.Context, dir entry.Key, byDirectory bool, visit func(page Page, more bool) error) error {
	var cursor, highest string
	var previous Page
	recent := map[string]bool{}
	for v1 := b.listV1.Load(); ; {
		r := &request{method: http.MethodGet, query: b.listQuery(dir, byDirectory, v1)}
		if cursor != "" && v1 {
			r.query.Set("marker", cursor)
		} else if cursor != "" {
			r.query.Set("continuation-token", cursor)
		}
		var result listResult
		if err := b.call(ctx, r, decodeInto(&result)); err != nil {
			return fmt.Errorf("list %s%s: %w", b, dir, err)
		}
		page, last, err := b.pageOf(&result, dir)
		if err != nil {
			return fmt.Errorf("list %s%s: %w", b, dir, err)
		}
		repeated := last != "" && last == highest && len(page.Objects) == len(previous.Objects)
		if !repeated {
			if err := visit(page, result.IsTruncated); err != nil {
				return err
			}
		}
		previous, highest = page, max(highest, last)
		if !result.IsTruncated {
			return nil
		}
		cursor = result.NextContinuationToken
		if v1 {
			cursor = max(result.NextMarker, highest)
		}
		if cursor == "" || repeated || recent[cursor] {
			if v1 {
				return entry.Refusal(fmt.Sprintf("the listing of %s%s is incomplete: the server's pages do not advance", b, dir),
					"set provider, or run agent check")
			}
			b.listV1.Store(true)
			v1, cursor = true, highest
			clear(recent)
		}
		if len(recent) == 1000 {
			clear(recent)
		}
		recent[cursor] = true
	}
}

// pageOf decodes a reply, whose NextMarker it rewrites, and gives its greatest full key.
func (b *Bucket) pageOf(result *listResult, dir entry.Key) (page Page, last string, err error) {
	decode := func(text string) string {
		if result.EncodingType != "url" {
			return text
		}
		decoded, decodeErr := url.QueryUnescape(text)
		err = errors.Join(err, decodeErr)
		return decoded
	}
	relative := func(listed string) entry.Key {
		full := decode(listed)
		last = max(last, full)
		if !strings.HasPrefix(full, b.opts.Prefix+string(dir)) {
			err = entry.Refusal(fmt.Sprintf("the server listed %q, which is not under the prefix", full), "check the endpoint and its addressing with agent check")
		}
		return entry.Key(strings.TrimPrefix(full, b.opts.Prefix))
	}
	result.NextMarker = decode(result.NextMarker)
	page.Objects = make([]entry.Object, len(result.Contents))
	for i, listed := range result.Contents {
		page.Objects[i] = entry.Object{
			Key: relative(listed.Key), Size: listed.Size, ETag: bare(listed.ETag),
			Modified: listed.LastModified, Archived: archived(listed.StorageClass),
		}
	}
	for _, listed := range result.CommonPrefixes {
		if folder := relative(listed.Prefix); folder != dir {
			page.Folders = append(page.Folders, folder)
		}
	}
	return page, last, err
}
