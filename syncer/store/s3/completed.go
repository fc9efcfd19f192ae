package s3

import (
	"context"
	"errors"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// finishUpload is finish for the request that completes an upload.
//
// Asked to complete an upload that it no longer has, Versity Gateway takes the request for a
// repeat if the key holds any object at all, and answers with the ETag that the parts would
// have had. Only the lack of a checksum sets that reply apart, and then a look at the key tells.
func (b *Bucket) finishUpload(ctx context.Context, r *request, key entry.Key) (object entry.Ref, err error) {
	mayBeRepeat := false
	err = b.call(ctx, r, func(reply *http.Response) error {
		result, err := outcomeOf(reply)
		object = entry.Ref{ETag: bare(result.ETag), VersionID: versionOf(reply.Header)}
		checksumDue := r.header.Get(crcHeader) != "" || reply.Header.Get("Server") == "VERSITYGW"
		mayBeRepeat = checksumDue && result.ChecksumCRC64NVME == ""
		return err
	})
	if err != nil || !mayBeRepeat {
		return object, r.unmet(err)
	}
	head, err := b.head(ctx, key)
	switch {
	case errors.Is(err, store.ErrDenied):
		return object, nil // credentials that may only write must take the server's word
	case errors.Is(err, store.ErrNotFound), err == nil && !entry.SameETag(head.ETag, object.ETag):
		return entry.Ref{}, entry.WithCure(store.ErrNoSuchUpload, "run again")
	}
	return object, err
}
