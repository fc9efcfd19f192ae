package s3

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"sync-agent/state/entry"
)

// refusal classifies an error reply, and learns from those that say how to do better.
func (b *Bucket) refusal(ctx context.Context, r *request, sent *http.Request, via *route, reply *http.Response) error {
	refused := new(Error)
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 64*kib))
	_ = unmarshal(text, refused) // a HEAD, or a proxy's page, has only its status
	refused.Status = reply.StatusCode
	failure := refused.classify()
	region := cmp.Or(reply.Header.Get("X-Amz-Bucket-Region"), refused.Region, via.region)
	switch {
	case region != via.region && (refused.Status <= http.StatusBadRequest) && b.setRegion(ctx, region) == nil:
		failure.Class = entry.Transient
	case refused.Status == http.StatusForbidden && b.learnClock(sent, reply, failure):
	case refused.notImplemented() && b.dropCondition(r, sent):
		failure.Class = entry.Transient
	case r.header.Get(encryptionHeader) != "" && !r.copies() && failure.Class == entry.ThisFile && refused.concernsEncryption():
		return refused.diagnosed(wrongSetting("set up encryption on the server, or change serverSideEncryption and kmsKeyId"))
	case refused.Status == http.StatusBadRequest && sent.Method == http.MethodHead:
		// A HEAD has no room to say that the token expired; the link's probe can tell.
		failure.Class = entry.Transient
	case r.key != "" && (refused.Code == "SignatureDoesNotMatch" || refused.Status < http.StatusBadRequest):
		// One odd key must not pause the job; the link's probe can tell whether all are refused.
		failure.Class = entry.Transient
		failure.Cure += "; if other objects get through, the server or a proxy rewrites this one's key or headers"
	case failure.Class == entry.ThisEndpoint:
		b.credentials.reload(ctx)
	}
	return failure
}

// learnClock adopts the server's time if the request was signed far from it.
func (b *Bucket) learnClock(sent *http.Request, reply *http.Response, failure *entry.Failure) bool {
	theirs, err := http.ParseTime(reply.Header.Get("Date"))
	signed, signedErr := time.Parse("20060102T150405Z", sent.Header.Get("X-Amz-Date"))
	if err != nil || signedErr != nil || theirs.Sub(signed).Abs() < 4*time.Minute {
		return false
	}
	offset := time.Until(theirs).Round(time.Second)
	if (offset-time.Duration(b.clockOffset.Load())).Abs() < 4*time.Minute && signed.Before(theirs) && sent.ContentLength > mib {
		return false // only a long upload
	}
	before := time.Duration(b.clockOffset.Swap(int64(offset)))
	if observer := b.opts.Pace.Observer; observer != nil && (offset-before).Abs() > time.Minute {
		observer.Noticed(fmt.Sprintf("the server's clock is %s from this machine's, so requests are signed with its time; set the clock", offset))
	}
	failure.Class, failure.Cure = entry.Transient, "set this machine's clock"
	return true
}
