package s3

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Abort(ctx context.Context, upload *entry.Upload) error {
	if upload.ID == "" {
		return b.abortUnanswered(ctx, upload, "")
	}
	op := &operation{key: b.fullKey(upload.Key)}
	op.vet = func(ctx context.Context, r *reply) (bool, error) { return b.vetAbort(ctx, upload, r) }
	err := b.do(ctx, bySDK(b, op, sdkCall[sdk.AbortMultipartUploadInput, sdk.AbortMultipartUploadOutput]{
		method: (*sdk.Client).AbortMultipartUpload,
		input:  &sdk.AbortMultipartUploadInput{Bucket: &b.opts.Bucket, Key: &op.key, UploadId: &upload.ID},
	}))
	if isGoneUpload(err) {
		return nil
	}
	return err
}

func isGoneUpload(err error) bool {
	return errors.Is(err, store.ErrNoSuchUpload) || errors.Is(err, store.ErrNotFound)
}

// abortUnanswered aborts uploads whose ID never reached us. To be taken for ours,
// one must be for the same key, have no parts, and not be older than ours. It may be
// much younger: the request is repeated for as long as an outage lasts.
func (b *Bucket) abortUnanswered(ctx context.Context, ours *entry.Upload, keepID string) error {
	open, err := b.openUploads(ctx, ours.Key)
	if err != nil {
		return err
	}
	earliest := b.serverTime(ours.Began).Add(-time.Minute)
	for _, found := range open {
		id := aws.ToString(found.UploadId)
		began := aws.ToTime(found.Initiated)
		isOlder := !began.IsZero() && began.Before(earliest)
		if id == "" || id == keepID || isOlder {
			continue
		}
		if err := b.abortIfEmpty(ctx, &entry.Upload{Key: ours.Key, ID: id}); err != nil {
			return err
		}
	}
	return nil
}

// openUploads gives those of exactly that key.
func (b *Bucket) openUploads(ctx context.Context, key entry.Key) (open []types.MultipartUpload, err error) {
	full := b.fullKey(key)
	op := &operation{roots: []string{"ListMultipartUploadsResult"}}
	err = b.do(ctx, bySDK(b, op, sdkCall[sdk.ListMultipartUploadsInput, sdk.ListMultipartUploadsOutput]{
		method: (*sdk.Client).ListMultipartUploads,
		input:  &sdk.ListMultipartUploadsInput{Bucket: &b.opts.Bucket, Prefix: &full},
		read: func(output *sdk.ListMultipartUploadsOutput) error {
			for _, found := range output.Uploads {
				if isListedAs(full, unmask(aws.ToString(found.Key))) {
					open = append(open, found)
				}
			}
			return nil
		},
	}))
	return open, err
}

func (b *Bucket) abortIfEmpty(ctx context.Context, upload *entry.Upload) error {
	parts, err := b.Parts(ctx, upload)
	if len(parts) > 0 || isGoneUpload(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return b.Abort(ctx, upload)
}
