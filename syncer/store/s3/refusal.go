package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// maxClockSkew is well within the 15 minutes for which servers take a signature.
const maxClockSkew = 4 * time.Minute

// refusal classifies the store's refusal, and learns from those that say how to do better.
func (b *Bucket) refusal(ctx context.Context, op *operation, via *route, r *reply) error {
	refused := errorOf(r)
	failure := refused.classify()
	region := cmp.Or(r.header.Get("X-Amz-Bucket-Region"), refused.Region, via.region)
	isRedirect := refused.Status < http.StatusBadRequest
	namesOtherRegion := region != via.region && (isRedirect || refused.Status == http.StatusBadRequest)
	asksForEncryption := r.request.Header.Get(encryptionHeader) != "" && b.opts.ServerSideEncryption != "" && !op.copies

	switch {
	case namesOtherRegion && b.setRegion(ctx, region) == nil:
		failure.Class = entry.Transient
	case refused.Status == http.StatusForbidden && b.learnClock(r):
		failure.Class = entry.Transient
		failure.Cure = wrongClock.cure
	case op.text.signsAnew(refused):
		failure.Class = entry.Transient
	case refused.Code == conflictCode && op.completes:
		return refused.diagnosed(uploadSpoiled)
	case r.request.Header.Get(aclHeader) != "" && refused.concernsACL():
		return refused.diagnosed(aclRefused)
	case refused.Status == http.StatusRequestEntityTooLarge && r.request.ContentLength > 0:
		return b.bodyTooLarge(refused, r.request.ContentLength)
	case refused.Code == "InvalidStorageClass" && r.request.Header.Get(classHeader) != b.opts.StorageClass:
		return refused.diagnosed(byStatus(http.StatusBadRequest)) // it is one object's class, and not the job's
	case refused.notImplemented() && refused.concernsExtra():
	case refused.notImplemented() && b.dropCondition(op, r.request):
		failure.Class = entry.Transient
	case asksForEncryption && failure.Class == entry.ThisFile && refused.concernsEncryption():
		return refused.diagnosed(wrongSetting("set up encryption on the server, or change serverSideEncryption and kmsKeyId"))
	case refused.Status == http.StatusBadRequest && r.request.Method == http.MethodHead && r.request.URL.RawQuery == "":
		// A HEAD has no room to say that the token expired; the endpoint's probe can tell.
		failure.Class = entry.Transient
	case op.key != "" && (refused.Code == "SignatureDoesNotMatch" || isRedirect):
		// One odd key must not pause the job; the endpoint's probe can tell whether all are refused.
		failure.Class = entry.Transient
		failure.Cure += "; if other objects get through, the server or a proxy rewrites this one's key or headers"
	case failure.Class == entry.ThisEndpoint:
		b.credentials.reload(ctx)
	case errors.Is(failure, store.ErrDenied):
		if err := b.checkDenial(ctx, op, r); err != nil {
			return err
		}
		failure.Cure += b.denialHints(r.request)
	}
	return failure
}

// checkDenial fails if a HEAD's 403, which has no document, is not for want of permission: the account may be past
// a cap, or its key revoked. The engine does without a look that it may never have, but must wait for one that it may.
func (b *Bucket) checkDenial(ctx context.Context, op *operation, r *reply) error {
	if r.request.Method != http.MethodHead || b.learned.readsDenied.Load() {
		return nil
	}
	confirmed, err := b.confirmRefusal(ctx, op.key, r)
	b.learned.readsDenied.Store(confirmed)
	return err
}

func errorOf(r *reply) *Error {
	refused := new(Error)
	_ = unmarshal(r.text, refused) // the reply to a HEAD has only its status
	refused.identified = r.identified()
	refused.requestID = r.header.Get("X-Amz-Request-Id")
	refused.Status = r.status
	if r.status < http.StatusMultipleChoices {
		refused.Status = http.StatusInternalServerError // it failed after it had begun to answer
	}
	return refused
}

// learnClock adopts the server's time if the request was signed far from it, and reports whether it did.
func (b *Bucket) learnClock(r *reply) bool {
	theirs, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		return false
	}
	signed, err := time.Parse("20060102T150405Z", r.request.Header.Get("X-Amz-Date"))
	if err != nil || theirs.Sub(signed).Abs() < maxClockSkew {
		return false
	}
	clocksAgree := theirs.Sub(b.serverTime(time.Now())).Abs() < maxClockSkew
	wasLongUpload := signed.Before(theirs) && r.request.ContentLength > mib
	if clocksAgree && wasLongUpload {
		return false
	}
	offset := time.Until(theirs).Round(time.Second)
	previous := time.Duration(b.learned.clockOffset.Swap(int64(offset)))
	if (offset - previous).Abs() > time.Minute {
		b.notify(fmt.Sprintf(
			"the server's clock is %s from this machine's, so requests are signed with its time; set the clock", offset))
	}
	return true
}
