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
	web       *web
	url       *url.URL
	content   store.Content
	validator validator
	opening   []byte // the first bytes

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
	if err := d.start(ctx, key); err != nil {
		d.Close()
		return nil, err
	}
	d.content.Bytes = d
	return &d.content, nil
}

func (d *download) start(ctx context.Context, key entry.Path) error {
	err := d.web.get(ctx, d.url, rangeOf(0, openingSize), 0, d.useFirstReply)
	if errors.Is(err, errNoRange) {
		err = d.web.get(ctx, d.url, http.Header{}, 0, d.useFirstReply)
	}
	if err != nil {
		return err
	}
	if d.spool != nil && !d.spool.framed {
		if err := d.confirmEnd(ctx); err != nil {
			return err
		}
	}
	if isErrorPage(key, d.content.Meta.Headers["Content-Type"], d.opening) {
		return entry.Refusal(redacted(d.url)+" answers with a web page, not with such a file",
			"open the URL in a browser; if the page is meant, give it a key that ends in .html")
	}
	return nil
}

func rangeOf(offset int64, length int) http.Header {
	return http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+int64(length)-1)}}
}

// useFirstReply learns the size and the version, and reads no more of the reply than that takes.
func (d *download) useFirstReply(reply *http.Response) error {
	if err := d.learnSize(reply); err != nil {
		return err
	}
	describe(&d.content, reply)
	if d.needsWholeReply() {
		return d.spoolFirstReply(reply)
	}
	d.opening = make([]byte, min(d.content.Size, openingSize))
	if _, err := io.ReadFull(reply.Body, d.opening); err != nil {
		return cutShort(err)
	}
	if d.content.Size <= openingSize {
		d.content.ETag = contentVersion(digestOf(d.opening))
	} else {
		d.content.ETag = d.validator.version(d.url)
	}
	return nil
}

func (d *download) learnSize(reply *http.Response) error {
	d.validator = validatorOf(reply.Header)
	d.content.Size = reply.ContentLength
	d.ranged = false
	askedForRange := reply.Request.Header.Get("Range") != ""
	switch {
	case askedForRange && reply.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return errNoRange // it is empty
	case askedForRange && reply.StatusCode == http.StatusPartialContent:
		d.content.Size, d.ranged = sizeIfRange(reply, 0, openingSize)
		if !d.ranged || d.needsWholeReply() {
			return errNoRange
		}
	case reply.StatusCode != http.StatusOK:
		return refusal(reply)
	}
	return nil
}

// needsWholeReply reports whether the size is unknown, or a second request could not be tied to this version.
func (d *download) needsWholeReply() bool {
	return d.content.Size < 0 || d.content.Size > openingSize && d.validator.isNone()
}

func (d *download) spoolFirstReply(reply *http.Response) (err error) {
	d.spool, err = newSpool(reply)
	if err != nil {
		return err
	}
	d.content.Size = d.spool.size
	d.content.ETag = contentVersion(d.spool.digest)
	d.opening = make([]byte, min(d.spool.size, openingSize))
	return d.spool.readAt(d.opening, 0)
}

// confirmEnd is for a reply that only the connection's closing ends, which looks
// the same when it is cut. It is believed if a second one equals it.
func (d *download) confirmEnd(ctx context.Context) error {
	return d.web.get(ctx, d.url, http.Header{}, d.content.Size, func(reply *http.Response) error {
		if reply.StatusCode != http.StatusOK {
			return refusal(reply)
		}
		_, digest, err := drain(io.Discard, reply)
		if err == nil && digest != d.spool.digest {
			return entry.Refusal("the server states no length, and two downloads differ, so one may have been cut short",
				"run again")
		}
		return err
	})
}

// sizeIfRange gives the whole's size if the reply is exactly that range, or as much of it as there is.
func sizeIfRange(reply *http.Response, offset int64, length int) (size int64, ok bool) {
	var first, last int64
	_, err := fmt.Sscanf(reply.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || reply.StatusCode != http.StatusPartialContent {
		return size, false
	}
	rightRange := first == offset && first <= last && last == min(offset+int64(length), size)-1
	rightLength := reply.ContentLength < 0 || reply.ContentLength == last-first+1
	return size, rightRange && rightLength
}

func (d *download) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	if offset+int64(len(p)) <= int64(len(d.opening)) {
		copy(p, d.opening[offset:])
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
	if err := d.spoolWhole(ctx); err != nil {
		return err
	}
	return d.spool.readAt(p, offset)
}

func (d *download) readRange(ctx context.Context, p []byte, offset int64) error {
	return d.web.get(ctx, d.url, d.validator.pin(rangeOf(offset, len(p))), int64(len(p)), func(reply *http.Response) error {
		if err := d.checkVersion(reply); err != nil {
			return err
		}
		if size, ok := sizeIfRange(reply, offset, len(p)); !ok || size != d.content.Size {
			return errNoRange
		}
		_, err := io.ReadFull(reply.Body, p)
		return cutShort(err)
	})
}

// spoolWhole gives up on ranges, and makes the spool unless there is one.
func (d *download) spoolWhole(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ranged = false
	if d.spool != nil {
		return nil
	}
	return d.web.get(ctx, d.url, d.validator.pin(http.Header{}), d.content.Size, func(reply *http.Response) error {
		if err := d.checkVersion(reply); err != nil {
			return err
		}
		if reply.StatusCode != http.StatusOK {
			return refusal(reply)
		}
		spool, err := newSpool(reply)
		if err != nil {
			return err
		}
		if spool.size != d.content.Size {
			spool.close()
			return entry.ErrChanged
		}
		d.spool = spool
		return nil
	})
}

// checkVersion looks at the reply too, since not every server honours a condition.
func (d *download) checkVersion(reply *http.Response) error {
	switch reply.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		if reply.Header.Get(d.validator.header) != d.validator.value {
			return entry.ErrChanged
		}
		return nil
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return entry.ErrChanged
	}
	return refusal(reply)
}

// Current needs no request, as every read was of this version.
func (d *download) Current() (entry.Entry, error) { return d.content.Entry, nil }

func (d *download) Close() error {
	if d.spool != nil {
		d.spool.close()
	}
	return nil
}
