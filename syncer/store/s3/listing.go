package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const listingCure = "set provider, or run agent check"

// listing is the request for one page.
type listing struct {
	prefix      string // in full
	byDirectory bool
	wholeKeys   bool    // the page's keys keep the bucket's prefix
	pageSize    int     // zero leaves it to the server
	token       string  // where to go on in version 2
	marker      string  // and in version 1; also where to start
	owner       *string // see operation

	v1, encoded bool // how the last try asked
}

type listResult struct {
	Prefix                string
	IsTruncated           bool
	EncodingType          string
	JDEncodingType        string `xml:"Encoding-Type"`
	NextMarker            string
	NextContinuationToken string
	Contents              []listedObject
	CommonPrefixes        []struct{ Prefix string }

	date string // the reply's header
}

type listedObject struct {
	Key, ETag, StorageClass string
	Size                    int64
	LastModified            time.Time
}

// names are the keys and then the folders.
func (r *listResult) names() []string {
	names := make([]string, 0, len(r.Contents)+len(r.CommonPrefixes))
	for i := range r.Contents {
		names = append(names, r.Contents[i].Key)
	}
	for _, folder := range r.CommonPrefixes {
		names = append(names, folder.Prefix)
	}
	return names
}

// find gives the object of a key that was the listing's prefix, or nil.
func (r *listResult) find(key string) *listedObject {
	for i := range r.Contents {
		if isListedAs(key, r.Contents[i].Key) {
			return &r.Contents[i]
		}
	}
	return nil
}

func (l *listing) query() url.Values {
	query := url.Values{"prefix": {l.prefix}}
	if !l.v1 {
		query.Set("list-type", "2")
	}
	switch {
	case !l.v1 && l.token != "":
		query.Set("continuation-token", l.token)
	case !l.v1 && l.marker != "":
		query.Set("start-after", l.marker)
	case l.marker != "":
		query.Set("marker", l.marker)
	}
	if l.encoded {
		query.Set("encoding-type", "url")
	}
	if l.byDirectory {
		query.Set("delimiter", "/")
	}
	if l.pageSize > 0 {
		query.Set("max-keys", strconv.Itoa(l.pageSize))
	}
	return query
}

// fetch gives one page, with its names decoded.
func (b *Bucket) fetch(ctx context.Context, l *listing) (result *listResult, err error) {
	err = b.opts.Pace.Do(ctx, 0, func() error {
		result, err = b.tryListing(ctx, l)
		return err
	})
	return result, err
}

// tryListingAt asks for a page that has the key if it exists. It comes first only on a server that sorts.
func (b *Bucket) tryListingAt(ctx context.Context, key string) (*listResult, error) {
	return b.tryListing(ctx, &listing{prefix: key, byDirectory: true, pageSize: 100})
}

// tryDialects asks in ever older dialects while the server refuses the request as
// such, and remembers the one that it takes.
func (b *Bucket) tryDialects(ctx context.Context, l *listing) (*listResult, error) {
	// A listing that has a token stays in its version, since a token cannot be turned into a marker.
	if l.token == "" && b.learned.listV1.Load() {
		l.v1 = true
	}
	l.encoded = !b.learned.listPlain.Load()

	asked := *l
	result, err := b.tryDialect(ctx, &asked)
	for refusesDialect(err) && asked.downgrade() {
		result, err = b.tryDialect(ctx, &asked)
	}
	if err != nil {
		return nil, err
	}
	if asked != *l {
		*l = asked
		b.learned.listV1.Store(l.v1)
		b.learned.listPlain.Store(!l.encoded)
	}
	return result, nil
}

func refusesDialect(err error) bool {
	return isNotImplemented(err) || codeOf(err) == "InvalidArgument" || codeOf(err) == "InvalidRequest"
}

// downgrade reports whether there was an older dialect to turn to.
func (l *listing) downgrade() bool {
	switch {
	case !l.v1:
		l.v1 = true
	case l.encoded:
		l.encoded = false
	default:
		return false
	}
	return true
}

func (b *Bucket) tryDialect(ctx context.Context, l *listing) (*listResult, error) {
	var result listResult
	op := &operation{roots: []string{"ListBucketResult"}, owner: l.owner}
	get := request{method: http.MethodGet, query: l.query()}
	err := b.try(ctx, b.byHand(op, get, func(r *reply) error {
		if err := unmarshal(r.text, &result); err != nil {
			return unreadableReply(err)
		}
		result.date = r.header.Get("Date")
		return result.decode()
	}))
	if err != nil {
		return nil, err
	}
	if result.isEncoded() {
		b.learned.listsLossily.Store(new(false))
	}
	return &result, nil
}

func (r *listResult) isEncoded() bool { return r.EncodingType == "url" || r.JDEncodingType == "url" }

// decode undoes the encoding of the names, if the reply says that there is one.
func (r *listResult) decode() error {
	if !r.isEncoded() {
		return nil
	}
	markerIsPlain := false // some servers encode all but the marker
	decode := func(name *string) error {
		decoded, err := url.QueryUnescape(*name)
		if err != nil {
			return entry.Refusal(fmt.Sprintf("the server listed %.200q, which is not URL-encoded as it says", *name), listingCure)
		}
		*name = decoded
		markerIsPlain = markerIsPlain || decoded == r.NextMarker
		return nil
	}
	for i := range r.Contents {
		if err := decode(&r.Contents[i].Key); err != nil {
			return err
		}
	}
	for i := range r.CommonPrefixes {
		if err := decode(&r.CommonPrefixes[i].Prefix); err != nil {
			return err
		}
	}
	if decoded, err := url.QueryUnescape(r.NextMarker); err == nil && !markerIsPlain {
		r.NextMarker = decoded
	}
	return nil
}

var errOutsidePrefix = errors.New("which is not under the prefix")

// validate fails a page that no S3 server would give, since its other entries cannot be believed either.
func (r *listResult) validate(prefix string) error {
	unfit := func(name, flaw string) error {
		return entry.Refusal(fmt.Sprintf("the server listed %.200q, %s", name, flaw), addressingCure)
	}
	for _, name := range r.names() {
		if !strings.HasPrefix(name, prefix) {
			return entry.WithCure(fmt.Errorf("the server listed %.200q, %w", name, errOutsidePrefix), addressingCure)
		}
		if len(name) > store.MaxKeyBytes {
			return unfit(name, fmt.Sprintf("which is longer than %d bytes", store.MaxKeyBytes))
		}
	}
	for _, object := range r.Contents {
		if flaw := implausible(object.Size, object.ETag); flaw != "" {
			return unfit(object.Key, "with "+flaw)
		}
	}
	return nil
}
