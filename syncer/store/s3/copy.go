package s3

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// anyResult is for the replies that hold an ETag. Servers do not agree on the name of their root.
var anyResult = []string{"Result"}

func (b *Bucket) Origin(object entry.Ref, size int64) *store.Origin {
	return &store.Origin{
		Account: b.account(), Bucket: b.opts.Bucket, Key: b.fullKey(object.Key), ETag: object.ETag, Size: size,
		Terms: store.Terms{Owner: b.opts.ExpectedBucketOwner, RequesterPays: b.opts.RequesterPays},
		CheckUnchanged: func(ctx context.Context) error {
			_, err := b.headUnchanged(ctx, object)
			return err
		},
	}
}

func (b *Bucket) account() string {
	return b.Endpoint() + " " + b.opts.AccessKeyID + " " + b.opts.Profile + " " + b.opts.RoleARN
}

func (b *Bucket) CanCopy(from *store.Origin) bool {
	return !b.provider.NoPinnedCopy && from.Account == b.account()
}

// copySource is the object that a copy reads.
type copySource struct {
	path    string
	ifMatch *string // nil takes whichever version is there
	origin  *store.Origin
}

// pinned is exactly that version of an object.
func pinned(from *store.Origin) copySource {
	return copySource{path: copySourcePath(from.Bucket, from.Key), ifMatch: new(quoted(from.ETag)), origin: from}
}

func (b *Bucket) Copy(ctx context.Context, target store.Target, from *store.Origin) (store.Written, error) {
	if !b.copyMakes(target.HeaderChange) {
		return store.Written{}, fmt.Errorf("%w: a copy might keep headers that are to change", store.ErrRejected)
	}
	if err := b.checkBeforeCopy(ctx, target, from); err != nil {
		return store.Written{}, err
	}
	written, err := b.copyWhole(ctx, target, pinned(from))
	if err != nil {
		return store.Written{}, err
	}
	return written, b.checkAfterCopy(ctx, written, from)
}

func (b *Bucket) copyWhole(ctx context.Context, target store.Target, from copySource) (store.Written, error) {
	written, err := b.create(ctx, byCopy, target, func(target store.Target) *operation { return b.copyOperation(target, from) })
	if err != nil || written.VersionID != "" || !b.learned.hasVersions.Load() {
		return written, err
	}
	// Ceph 16 does not say which version a copy has made. An ETag cannot stand in, since a copy has its original's.
	head, err := b.headUnchanged(ctx, written.Ref)
	if err != nil {
		return written, unlessOfOneFile(ctx, err)
	}
	written.VersionID = head.VersionID
	return written, nil
}

func (b *Bucket) copyOperation(target store.Target, from copySource) *operation {
	op := &operation{key: b.fullKey(target.Key), condition: target.Condition, copies: true, source: from.origin.Terms, roots: anyResult}
	input := &sdk.CopyObjectInput{
		Bucket:            &b.opts.Bucket,
		Key:               &op.key,
		CopySource:        &from.path,
		CopySourceIfMatch: from.ifMatch,
		MetadataDirective: types.MetadataDirectiveReplace,
	}
	if target.Meta.Tags != nil {
		input.TaggingDirective = types.TaggingDirectiveReplace
	}
	if b.provider.Checksum == entry.CRC64NVME {
		input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc64nvme
	}
	return bySDK(b, op, sdkCall[sdk.CopyObjectInput, sdk.CopyObjectOutput]{
		method:  (*sdk.Client).CopyObject,
		input:   input,
		options: []sdkOption{b.withDescription(target)},
		read: func(output *sdk.CopyObjectOutput) error {
			if output.CopyObjectResult == nil {
				return op.acknowledge("")
			}
			return op.acknowledge(aws.ToString(output.CopyObjectResult.ETag))
		},
	})
}

func (b *Bucket) CopyPart(ctx context.Context, upload *entry.Upload, number int, size int64, from *store.Origin) (string, error) {
	return b.copyPart(ctx, upload, number, size, pinned(from))
}

// copyPart counts a part only if the original is unchanged after it, so that no upload mixes versions.
func (b *Bucket) copyPart(ctx context.Context, upload *entry.Upload, number int, size int64, from copySource) (string, error) {
	etag, err := b.write(ctx, b.noticingLoss(b.copyPartOperation(upload, number, size, from), upload))
	if err != nil {
		return "", err
	}
	return etag, b.checkOriginal(ctx, from.origin)
}

func (b *Bucket) copyPartOperation(upload *entry.Upload, number int, size int64, from copySource) *operation {
	op := &operation{key: b.fullKey(upload.Key), copies: true, source: from.origin.Terms, roots: anyResult}
	first := int64(number-1) * upload.PartSize
	return bySDK(b, op, sdkCall[sdk.UploadPartCopyInput, sdk.UploadPartCopyOutput]{
		method: (*sdk.Client).UploadPartCopy,
		input: &sdk.UploadPartCopyInput{
			Bucket:            &b.opts.Bucket,
			Key:               &op.key,
			UploadId:          &upload.ID,
			PartNumber:        new(int32(number)),
			CopySource:        &from.path,
			CopySourceIfMatch: from.ifMatch,
			CopySourceRange:   new(fmt.Sprintf("bytes=%d-%d", first, first+size-1)),
		},
		read: func(output *sdk.UploadPartCopyOutput) error {
			if output.CopyPartResult == nil {
				return op.acknowledge("")
			}
			return op.acknowledge(aws.ToString(output.CopyPartResult.ETag))
		},
	})
}
