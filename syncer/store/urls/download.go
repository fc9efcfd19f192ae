package urls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// openingSize is how much the first request asks for: enough that a small file
// needs no other, and little enough to spend on a file that has not changed.
const openingSize = 64 << 10

// download is one version of a URL. It is read by ranges if the server has them
// and names its versions, and otherwise from a spool of one whole reply.
type download struct {
	web *web
	url *url.URL
	store.Content
	validator validator
	opening   []byte

	mu     sync.Mutex
	ranged bool
	spool  *spool
}

// errNoRange says that a request must be made again for the whole.
var errNoRange = errors.New("the server has no ranges")

func (w *web) open(ctx context.Context, address string, key entry.Path) (*store.Content, error) {
	u, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	d := &download{web: w, url: u}
	if err = w.get(ctx, u, rangeOf(0, openingSize), 0, d.begin); errors.Is(err, errNoRange) {
		err = w.get(ctx, u, http.Header{}, 0, d.begin)
	}
	if err == nil && d.spool != nil && !d.spool.framed {
		err = d.confirmEnd(ctx)
	}
	if err == nil && isErrorPage(key, d.Meta.Headers["Content-Type"], d.opening) {
		err = entry.Refusal(shown(u)+" answers with a web page, not with such a file", "open the URL in a browser; if the page is meant, give it a key that ends in .html")
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.Bytes = d
	return &d.Content, nil
}

func rangeOf(offset int64, length int) http.Header {
	return http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(length)-1)}}
}

// begin learns the size and the version from the first reply, and reads no more of it than that takes.
func (d *download) begin(reply *http.Response) (err error) {
	d.validator, d.Size, d.ranged = validatorOf(reply.Header), reply.ContentLength, false
	switch asked := reply.Request.Header.Get("Range") != ""; {
	case asked && reply.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return errNoRange // it is empty
	case asked && reply.StatusCode == http.StatusPartialContent:
		if d.Size, d.ranged = sizeIfRange(reply, 0, openingSize); !d.ranged || d.Size > openingSize && d.validator.isNone() {
			return errNoRange
		}
	case reply.StatusCode != http.StatusOK:
		return refusal(reply)
	}
	describe(&d.Content, reply)
	if d.Size < 0 || d.Size > openingSize && d.validator.isNone() {
		if d.spool, err = newSpool(reply); err != nil {
			return err
		}
		d.Size, d.ETag = d.spool.size, contentVersion(d.spool.digest)
		d.opening = make([]byte, min(d.Size, openingSize))
		return d.spool.readAt(d.opening, 0)
	}
	d.opening = make([]byte, min(d.Size, openingSize))
	if _, err := io.ReadFull(reply.Body, d.opening); err != nil {
		return cutShort(err)
	}
	if d.ETag = d.validator.version(d.url); d.Size <= openingSize {
		d.ETag = contentVersion(digestOf(d.opening))
	}
	return nil
}

// confirmEnd is for a reply that only the connection's closing ends, which looks
// the same when it is cut. It is believed if a second one equals it.
func (d *download) confirmEnd(ctx context.Context) error {
	return d.web.get(ctx, d.url, http.Header{}, d.Size, func(reply *http.Response) error {
		if reply.StatusCode != http.StatusOK {
			return refusal(reply)
		}
		_, digest, err := drain(io.Discard, reply)
		if err == nil && digest != d.spool.digest {
			err = entry.Refusal("the server states no length, and two downloads differ, so one may have been cut short", "run again")
		}
		return err
	})
}

// sizeIfRange gives the whole's size if the reply is exactly that range, or as much of it as there is.
func sizeIfRange(reply *http.Response, offset int64, length int) (size int64, ok bool) {
	var first, last int64
	_, err := fmt.Sscanf(reply.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	return size, err == nil && reply.StatusCode == http.StatusPartialContent && first == offset && first <= last &&
		last == min(offset+int64(length), size)-1 && (reply.ContentLength < 0 || reply.ContentLength == last-first+1)
}

func (d *download) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if len(p) == 0 || offset+int64(len(p)) <= int64(len(d.opening)) {
		copy(p, d.opening[min(offset, int64(len(d.opening))):])
		return nil
	}
	d.mu.Lock()
	ranged := d.ranged
	d.mu.Unlock()
	if ranged {
		if err := d.readRange(ctx, p, offset); !errors.Is(err, errNoRange) {
			return err
		}
	}
	if err := d.fill(ctx); err != nil {
		return err
	}
	return d.spool.readAt(p, offset)
}

func (d *download) readRange(ctx context.Context, p []byte, offset int64) error {
	return d.web.get(ctx, d.url, d.validator.pin(rangeOf(offset, len(p))), int64(len(p)), func(reply *http.Response) error {
		if err := d.sameVersion(reply); err != nil {
			return err
		}
		if size, ok := sizeIfRange(reply, offset, len(p)); !ok || size != d.Size {
			return errNoRange
		}
		_, err := io.ReadFull(reply.Body, p)
		return cutShort(err)
	})
}

// fill makes the spool, once.
func (d *download) fill(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ranged = false; d.spool != nil {
		return nil
	}
	return d.web.get(ctx, d.url, d.validator.pin(http.Header{}), d.Size, func(reply *http.Response) error {
		if err := d.sameVersion(reply); err != nil {
			return err
		} else if reply.StatusCode != http.StatusOK {
			return refusal(reply)
		}
		spool, err := newSpool(reply)
		if err == nil && spool.size != d.Size {
			spool.close()
			return entry.ErrChanged
		}
		d.spool = spool
		return err
	})
}

// sameVersion looks at the reply too, since not every server honours a condition.
func (d *download) sameVersion(reply *http.Response) error {
	switch reply.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		if reply.Header.Get(d.validator.header) == d.validator.value {
			return nil
		}
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
	default:
		return refusal(reply)
	}
	return entry.ErrChanged
}

// Current needs no request, as every read was of this version.
func (d *download) Current() (entry.Entry, error) { return d.Entry, nil }

func (d *download) Close() error {
	if d.spool != nil {
		d.spool.close()
	}
	return nil
}
