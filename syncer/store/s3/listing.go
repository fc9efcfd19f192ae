package s3

import (
	"context"
	"encoding/xml"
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

// listing is the request for one page.
type listing struct {
	prefix      string // in full
	byDirectory bool
	pageSize    int    // zero leaves it to the server
	token       string // where to go on in version 2
	marker      string // and in version 1; also where to start

	v1, encoded bool // how the last try asked
}

type listResult struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	EncodingType          string
	NextMarker            string
	NextContinuationToken string
	Contents              []listedObject
	CommonPrefixes        []struct{ Prefix string }
}

type listedObject struct {
	Key, ETag, StorageClass string
	Size                    int64
	LastModified            time.Time
}

// names are the keys and then the folders.
func (r *listResult) names() []*string {
	names := make([]*string, 0, len(r.Contents)+len(r.CommonPrefixes))
	for i := range r.Contents {
		names = append(names, &r.Contents[i].Key)
	}
	for i := range r.CommonPrefixes {
		names = append(names, &r.CommonPrefixes[i].Prefix)
	}
	return names
}

func (l *listing) query() url.Values {
	query := url.Values{"prefix": {l.prefix}}
	set := func(wanted bool, name, value string) {
		if wanted && value != "" {
			query.Set(name, value)
		}
	}
	set(l.v1, "marker", l.marker)
	set(!l.v1, "list-type", "2")
	set(!l.v1, "continuation-token", l.token)
	set(!l.v1 && l.token == "", "start-after", l.marker)
	set(l.encoded, "encoding-type", "url")
	set(l.byDirectory, "delimiter", "/")
	set(l.pageSize > 0, "max-keys", strconv.Itoa(l.pageSize))
	return query
}

// fetch gives a page as the server spells it.
func (b *Bucket) fetch(ctx context.Context, l *listing) (result *listResult, err error) {
	err = b.opts.Pace.Do(ctx, 0, func() error {
		result, err = b.tryListing(ctx, l)
		return err
	})
	return result, err
}

// tryListing asks in ever older dialects while the server refuses the request as
// such, and remembers the one that it takes.
func (b *Bucket) tryListing(ctx context.Context, l *listing) (*listResult, error) {
	// A listing stays in its version, since a token cannot be turned into a marker.
	l.v1, l.encoded = l.v1 || l.token == "" && b.listV1.Load(), !b.listPlain.Load()
	for asked, older := *l, false; ; older = true {
		var result listResult
		err := b.try(ctx, &request{method: http.MethodGet, query: asked.query()}, decodeInto(&result))
		switch {
		case err == nil:
			if *l = asked; older {
				b.listV1.Store(l.v1)
				b.listPlain.Store(!l.encoded)
			}
			return &result, nil
		case !isNotImplemented(err) && codeOf(err) != "InvalidArgument" && codeOf(err) != "InvalidRequest":
			return nil, err
		case !asked.v1:
			asked.v1 = true
		case asked.encoded:
			asked.encoded = false
		default:
			return nil, err
		}
	}
}

// decode undoes the encoding of the names, if the reply says that there is one.
func (r *listResult) decode() error {
	if r.EncodingType != "url" {
		return nil
	}
	markerIsPlain := false // some servers encode all but the marker
	for _, name := range r.names() {
		decoded, err := url.QueryUnescape(*name)
		if err != nil {
			return entry.Refusal(fmt.Sprintf("the server listed %.200q, which is not URL-encoded as it says", *name), "set provider, or run agent check")
		}
		*name, markerIsPlain = decoded, markerIsPlain || decoded == r.NextMarker
	}
	if decoded, err := url.QueryUnescape(r.NextMarker); err == nil && !markerIsPlain {
		r.NextMarker = decoded
	}
	return nil
}

// vet fails a page that no S3 server would give, since its other entries cannot be believed either.
func (r *listResult) vet(prefix string) error {
	unfit := func(name, flaw string) error {
		return entry.Refusal(fmt.Sprintf("the server listed %.200q, %s", name, flaw), "check the endpoint and its addressing with agent check")
	}
	for _, name := range r.names() {
		if !strings.HasPrefix(*name, prefix) {
			return entry.WithCure(fmt.Errorf("the server listed %.200q, %w", *name, errOutsidePrefix), "check the endpoint and its addressing with agent check")
		} else if len(*name) > store.MaxKeyBytes {
			return unfit(*name, fmt.Sprintf("which is longer than %d bytes", store.MaxKeyBytes))
		}
	}
	for _, object := range r.Contents {
		if flaw := implausible(object.Size, object.ETag); flaw != "" {
			return unfit(object.Key, "with "+flaw)
		}
	}
	return nil
}

var errOutsidePrefix = errors.New("which is not under the prefix")
