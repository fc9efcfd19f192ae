package s3

import (
	"context"
	"errors"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// noticingLoss is for a request that adds to an upload. If that is gone, Ceph and moto answer 500,
// however often they are asked. So after a second such answer, a listing of the parts tells.
func (b *Bucket) noticingLoss(op *operation, upload *entry.Upload) *operation {
	return op.then(func(ctx context.Context, err error) error {
		if op.tries < 2 || !isServerError(err) {
			return err
		}
		if isGoneUpload(b.try(ctx, b.listPartsOperation(upload, 0, new(partsPage)))) {
			return entry.WithCure(store.ErrNoSuchUpload, "run again")
		}
		return err
	})
}

// isServerError includes the page with which a server's framework reports a crash.
func isServerError(err error) bool {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status == http.StatusInternalServerError
	}
	return errors.Is(err, pace.ErrForeignReply) && entry.ClassOf(err) == entry.Transient
}
