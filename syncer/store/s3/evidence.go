package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// A gateway, a login portal or a web server can answer in the store's place, with any status.
// A reply counts only if it has what none of them would send: an S3 document, a request ID, or
// a value that the request or the listing foretold. Where it is silent, as behind a proxy that
// removes request IDs, a second request asks for a document that settles it.

// isOwn reports whether a reply is the store's own. An error is that of a second request.
func (b *Bucket) isOwn(ctx context.Context, op *operation, r *reply) (bool, error) {
	switch {
	case r.root == "Error":
		return true, nil
	case r.refuses():
		return b.vetBareRefusal(ctx, op, r)
	case op.roots != nil:
		return vetDocument(op.roots, r)
	}
	return op.vet(ctx, r)
}

// foreignFailure is an outage: no file is to blame, and nothing is known to be done.
func foreignFailure(op *operation, r *reply) error {
	class := entry.ThisEndpoint
	if isTransientStatus(r.status) {
		class = byStatus(r.status).class // gateways give these for a moment while a server is busy or restarts
	}
	subject := "the bucket"
	if op.key != "" {
		subject = op.key
	}
	status := fmt.Sprint(r.status, " ", http.StatusText(r.status))
	return &entry.Failure{
		Class: class,
		Err:   fmt.Errorf("%w: %s to %s %s", pace.ErrForeignReply, status, r.request.Method, subject),
		Cure:  "check that the endpoint is an S3 service, and look at any gateway, proxy or firewall on the way to it",
	}
}

func isTransientStatus(status int) bool {
	class := byStatus(status).class
	return class == entry.Transient || class == entry.Throttled
}

// storeHeaders are set by stores alone. Gateways have their own, such as X-Request-Id and X-Amz-Cf-Id.
var storeHeaders = []string{
	"X-Amz-Request-Id", "X-Amz-Id-2", "X-Amz-Bucket-Region", "X-Minio-Error-Code",
	"X-Cos-Request-Id", "X-Oss-Request-Id", "X-Obs-Request-Id", "X-Bce-Request-Id", "X-Guploader-Uploadid",
}

// identified reports whether a store has put its mark on the reply.
func (r *reply) identified() bool {
	return slices.ContainsFunc(storeHeaders, func(name string) bool { return len(r.header[name]) > 0 })
}

func (r *reply) hasType(subtype string) bool {
	mediaType, _, _ := strings.Cut(r.header.Get("Content-Type"), ";")
	return strings.Contains(strings.ToLower(mediaType), subtype)
}

// isPage reports whether the reply is a web page. The type alone does not tell: Google gives it to empty replies.
func (r *reply) isPage() bool {
	if r.request.Method == http.MethodHead {
		return r.length > 0 && r.hasType("html")
	}
	if len(r.text) == 0 {
		return false
	}
	return r.hasType("html") || strings.HasPrefix(http.DetectContentType(r.text), "text/html")
}

const s3Namespace = "http://s3.amazonaws.com/doc/2006-03-01/"

func vetDocument(roots []string, r *reply) (bool, error) {
	if len(r.text) == 0 && r.identified() {
		return false, unreadableReply(errors.New("it is empty"))
	}
	name := r.root
	// moto ends some names so. Other services' documents do too, but not in S3's namespace.
	if stem, found := strings.CutSuffix(name, "Response"); found && stem != "Error" && bytes.Contains(r.text, []byte(s3Namespace)) {
		name = stem + "Result"
	}
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasSuffix(name, root) }), nil
}

// vetBareRefusal is for a refusal without an error document.
func (b *Bucket) vetBareRefusal(ctx context.Context, op *operation, r *reply) (bool, error) {
	isHead := r.request.Method == http.MethodHead
	isPinnedRead := op.streams && r.request.Header.Get("If-Match") != ""
	namesObject := op.key != "" && r.request.URL.RawQuery == "" && r.request.Method != http.MethodPut
	switch {
	case r.identified() && !r.isPage():
		return true, nil
	case isHead && r.hasType("/xml") && !r.hasType("html"):
		return true, nil // the type of the document that a HEAD leaves out
	case isAboutTheRequest(op, r.status):
		return true, nil
	case r.status == http.StatusNotFound && namesObject:
		return b.confirmAbsent(ctx, op.key, r)
	case r.status == http.StatusPreconditionFailed && isPinnedRead && !r.isPage():
		return b.confirmChanged(ctx, op.key, r)
	case r.status == http.StatusNotFound && len(r.text) == 0 && r.request.URL.Query().Has("lifecycle"):
		return true, nil // Garage's way to say that there are no rules
	case isHead && !isTransientStatus(r.status):
		return b.confirmRefusal(ctx, op.key, r)
	}
	return false, nil
}

// isAboutTheRequest is true of refusals that have the same cure whoever sends them, and say nothing about an object.
func isAboutTheRequest(op *operation, status int) bool {
	switch status {
	case http.StatusProxyAuthRequired, http.StatusRequestEntityTooLarge,
		http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge:
		return true
	}
	// Web servers redirect "a//b" to "a/b".
	return status < http.StatusBadRequest && isUnclean(op.key)
}

// expectation is what the listing or the record says of an object.
type expectation struct {
	etag string // empty if it is not known
	size int64  // or entry.UnknownSize
}

var noExpectation = expectation{size: entry.UnknownSize}

// s3ETag is the form of an MD5, or of a multipart upload's ETag. Web servers use a time and a size.
var s3ETag = lazyregexp.New(`^[0-9a-fA-F]{32}(-[0-9]+)?$`)

// vetObject is for a good reply to a GET or HEAD. An object may itself be a web page.
func (b *Bucket) vetObject(ctx context.Context, key string, expected expectation, r *reply) (bool, error) {
	isHTML := r.hasType("html")
	isRange := r.status == http.StatusPartialContent
	hasExpectedETag := expected.etag != "" && entry.SameETag(r.etag(), expected.etag)
	switch {
	case r.status != http.StatusOK && !isRange:
		return false, nil
	case isHTML && expected.size >= 0 && r.objectSize() != expected.size:
		// A gateway's error page may come from another bucket, with that store's headers.
	case r.identified(), hasUserMetadata(r.header):
		return true, nil
	case hasExpectedETag && (isRange || !isHTML), !isHTML && s3ETag.MatchString(r.etag()):
		return true, nil
	}
	page, err := b.tryListingAt(ctx, key)
	if err != nil {
		return r.believedUnconfirmed(err)
	}
	if listed := page.find(key); listed != nil {
		return listed.matches(r), nil
	}
	// A server on a file system answers for a folder that has no marker.
	return strings.HasSuffix(key, "/") && !isHTML && len(page.names()) > 0, nil
}

// matches reports whether a reply to a GET or HEAD is about the listed object.
func (o *listedObject) matches(r *reply) bool {
	listedETag := unquoted(o.ETag)
	etag := unquoted(strings.TrimPrefix(r.header.Get("Etag"), "W/")) // a proxy that compresses makes it weak
	sameETag := entry.SameETag(etag, listedETag)
	sameSize := r.objectSize() == o.Size
	switch {
	case etag == "" && r.hasType("html"):
		return sameETag && sameSize
	case etag == "", listedETag == "":
		return sameSize
	case r.hasType("html") && r.objectSize() >= 0:
		return sameETag && sameSize
	}
	return sameETag
}

// acknowledges reports whether a good reply to a PUT shows by itself that the store has the body.
func (r *reply) acknowledges(body store.Body, md5 []byte) bool {
	if r.identified() {
		return true
	}
	echoed := md5Of(r.etag()).Sum
	if echoed != nil && (bytes.Equal(echoed, md5) || bytes.Equal(echoed, body.Checksum.Sum)) {
		return true
	}
	echoed = crcOf(r.header.Get(crcHeader)).Sum
	return echoed != nil && bytes.Equal(echoed, body.Checksum.Sum)
}

// vetPut is for a good reply to the PUT of an object. The MD5 may be nil.
func (b *Bucket) vetPut(ctx context.Context, key string, body store.Body, md5 []byte, r *reply) (bool, error) {
	switch {
	case r.isPage():
		return false, nil
	case r.acknowledges(body, md5):
		return true, nil
	case r.etag() == "":
		return false, nil
	}
	page, err := b.tryListingAt(ctx, key)
	if err != nil {
		return r.believedUnconfirmed(err)
	}
	listed := page.find(key)
	return listed != nil && listed.Size == body.Size && entry.SameETag(unquoted(listed.ETag), r.etag()), nil
}

// vetPart is for a good reply to the PUT of a part.
func (b *Bucket) vetPart(ctx context.Context, upload *entry.Upload, number int, body store.Body, r *reply) (bool, error) {
	switch {
	case r.isPage():
		return false, nil
	case r.acknowledges(body, nil):
		return true, nil
	case r.etag() == "":
		return false, nil
	}
	var page partsPage
	if err := b.try(ctx, b.listPartsOperation(upload, number-1, &page)); err != nil {
		return r.believedUnconfirmed(err)
	}
	return slices.ContainsFunc(page.parts, func(part entry.Part) bool {
		return part.Number == number && entry.SameETag(part.ETag, r.etag())
	}), nil
}

// vetDelete is for a good reply to the DELETE of an object.
func (b *Bucket) vetDelete(ctx context.Context, key string, r *reply) (bool, error) {
	switch {
	case r.isPage():
		return false, nil
	case r.identified():
		return true, nil
	}
	return b.confirmAbsent(ctx, key, r)
}

// vetAbort is for a good reply to the DELETE of an upload.
func (b *Bucket) vetAbort(ctx context.Context, upload *entry.Upload, r *reply) (bool, error) {
	switch {
	case r.isPage():
		return false, nil
	case r.identified():
		return true, nil
	}
	var page partsPage
	err := b.try(ctx, b.listPartsOperation(upload, 0, &page))
	switch {
	case isGoneUpload(err):
		return true, nil
	case err != nil:
		return r.believedUnconfirmed(err)
	}
	// Not every server refuses to list the parts of an upload that is gone.
	return len(page.parts) == 0, nil
}

// vetReceipt is for a good reply on which nothing relies: if it is false, the request is only made again.
func vetReceipt(_ context.Context, r *reply) (bool, error) { return !r.isPage(), nil }

// confirmAbsent holds a reply that says that the key is free against a listing.
func (b *Bucket) confirmAbsent(ctx context.Context, key string, r *reply) (bool, error) {
	page, err := b.tryListingAt(ctx, key)
	if err != nil {
		return r.believedUnconfirmed(err)
	}
	return page.find(key) == nil, nil
}

// confirmChanged holds a reply that says that the key has another ETag, as Garage gives without a document, against a listing.
func (b *Bucket) confirmChanged(ctx context.Context, key string, r *reply) (bool, error) {
	page, err := b.tryListingAt(ctx, key)
	if err != nil {
		return r.believedUnconfirmed(err)
	}
	listed := page.find(key)
	return listed == nil || !entry.SameETag(unquoted(listed.ETag), unquoted(r.request.Header.Get("If-Match"))), nil
}

// confirmRefusal repeats a HEAD as a GET, whose refusal has a document.
func (b *Bucket) confirmRefusal(ctx context.Context, key string, r *reply) (bool, error) {
	firstByte := request{method: http.MethodGet, header: http.Header{"Range": {"bytes=0-0"}}}
	err := b.try(ctx, b.readOperation(key, noExpectation, firstByte, nil))
	if entry.ClassOf(err) != entry.ThisFile {
		return false, err
	}
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Status == r.status, nil
}

// believedUnconfirmed decides after the second request has failed. Credentials that may not
// list can confirm nothing, so then it is enough that the reply looks as the store's refusal did.
func (r *reply) believedUnconfirmed(err error) (bool, error) {
	if entry.ClassOf(err) != entry.ThisFile {
		return false, err
	}
	if r.identified() {
		return true, nil
	}
	refused, ok := errors.AsType[*Error](err)
	return ok && !refused.identified && !r.hasType("html") && len(r.text) == 0, nil
}
