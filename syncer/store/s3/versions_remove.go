package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (w Whole) Versioning(ctx context.Context) (store.Versioning, error) {
	status, err := w.bucket.versioningStatus(ctx)
	switch {
	case errors.Is(err, store.ErrDenied):
		return store.Unversioned, entry.WithCure(err, "grant these credentials s3:GetBucketVersioning")
	case status == types.BucketVersioningStatusEnabled:
		return store.Versioned, err
	case status == "":
		return store.Unversioned, err
	}
	return store.Suspended, err
}

// ListVersions calls visit with each page, until that returns false. A key's versions may be spread over pages.
func (w Whole) ListVersions(ctx context.Context, prefix entry.Key, visit func([]entry.ObjectVersion) bool) error {
	var settleErr error
	err := w.bucket.listVersions(ctx, string(prefix), func(page []entry.ObjectVersion) bool {
		settleErr = w.settleNullVersions(ctx, page)
		return settleErr == nil && visit(page)
	})
	if errors.Is(err, store.ErrDenied) {
		return entry.WithCure(err, "grant these credentials s3:ListBucketVersions")
	}
	return cmp.Or(err, settleErr)
}

// settleNullVersions is for SeaweedFS, which lists an object from before versioning as current beside the one that is.
func (w Whole) settleNullVersions(ctx context.Context, page []entry.ObjectVersion) error {
	others := map[entry.Key]entry.ObjectVersion{}
	for _, v := range page {
		if v.Current && v.VersionID != entry.NullVersion {
			others[v.Key] = v
		}
	}
	for i, v := range page {
		other, isContested := others[v.Key]
		if !isContested || !v.Current || v.VersionID != entry.NullVersion {
			continue
		}
		switch head, err := w.Head(ctx, v.Key); {
		case errors.Is(err, store.ErrNotFound):
			page[i].Current = !other.DeleteMarker
		case err == nil:
			page[i].Current = head.VersionID != other.VersionID
		case !isFinal(ctx, err):
			return err
		}
	}
	return nil
}

const (
	// removalBatch is the most that DeleteObjects takes.
	removalBatch = 1000
	removers     = 16
)

// Remove deletes those very versions for good, in no order, and never asks to bypass a lock.
// It returns, for each, nil or why it stays. An error of its own means that the fate of any may be unknown.
func (w Whole) Remove(ctx context.Context, versions []entry.Ref) (refusals []error, err error) {
	answers := batchAnswers{}
	batchable := slices.DeleteFunc(slices.Clone(versions), func(v entry.Ref) bool { return !survivesXML(string(v.Key)) })
	for batch := range slices.Chunk(batchable, removalBatch) {
		// If the server takes no batch, each version gets a request of its own.
		if err := w.bucket.deleteVersions(ctx, batch, answers); err != nil && !isFinal(ctx, err) {
			return nil, err
		}
	}
	refusals = make([]error, len(versions))
	singles, ctx := errgroup.WithContext(ctx)
	singles.SetLimit(removers)
	for i, version := range versions {
		refusal, answered := answers[versionName{string(version.Key), version.VersionID}]
		if answered && refusal == nil {
			continue
		}
		if answered && lastingRefusals[refusal.Code] != 0 {
			refusal.Status = lastingRefusals[refusal.Code]
			refusals[i] = refusal.classify()
			continue
		}
		singles.Go(func() error {
			err := w.bucket.deleteVersion(ctx, version)
			switch {
			case err == nil, errors.Is(err, store.ErrNotFound):
			case isFinal(ctx, err):
				refusals[i] = err
			default:
				return err
			}
			return nil
		})
	}
	return refusals, singles.Wait()
}

// isFinal is true of an error that concerns only its own request.
func isFinal(ctx context.Context, err error) bool {
	return ctx.Err() == nil && entry.ClassOf(err) != entry.ThisEndpoint
}

// deleteVersions adds an answer for each version that the server has deleted or refused.
func (b *Bucket) deleteVersions(ctx context.Context, versions []entry.Ref, answers batchAnswers) error {
	objects := make([]types.ObjectIdentifier, len(versions))
	for i, version := range versions {
		objects[i] = types.ObjectIdentifier{Key: new(string(version.Key)), VersionId: optional(version.VersionID)}
	}
	return b.do(ctx, b.deleteObjectsOperation(objects, answers))
}

// lastingRefusals are those of a policy or a lock, with the status that each has outside a batch.
var lastingRefusals = map[string]int{"AccessDenied": http.StatusForbidden, "InvalidRequest": http.StatusBadRequest}
