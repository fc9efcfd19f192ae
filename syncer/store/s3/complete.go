package s3

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) complete(
	ctx context.Context, target store.Target, upload *entry.Upload, whole entry.Checksum,
) (store.Written, error) {
	op := b.completeOperation(upload, whole, target.Condition)
	written, err := b.writeObject(ctx, upload.Key, b.noticingLoss(op, upload))
	if err != nil || !op.mayBeRepeat {
		return written, err
	}
	// Asked to complete an upload that it no longer has, Versity Gateway takes the request for a
	// repeat if the key holds any object at all, and answers with the ETag that the parts would
	// have had. Only the lack of a checksum sets that reply apart, and then a look at the key tells.
	_, err = b.headUnchanged(ctx, written.Ref)
	switch {
	case err == nil, errors.Is(err, store.ErrDenied): // credentials that may only write must take the server's word
		return written, nil
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrPrecondition):
		return store.Written{}, entry.WithCure(store.ErrNoSuchUpload, "run again")
	}
	return store.Written{}, err
}

func (b *Bucket) completeOperation(upload *entry.Upload, whole entry.Checksum, condition store.Condition) *operation {
	op := &operation{key: b.fullKey(upload.Key), condition: condition, completes: true, roots: anyResult}
	parts := make([]types.CompletedPart, len(upload.Parts))
	for i, part := range upload.Parts {
		parts[i] = types.CompletedPart{PartNumber: new(int32(part.Number)), ETag: new(quoted(part.ETag))}
		if part.Checksum.Algorithm == entry.CRC64NVME {
			parts[i].ChecksumCRC64NVME = new(encodedSum(part.Checksum))
		}
	}
	input := &sdk.CompleteMultipartUploadInput{
		Bucket:          &b.opts.Bucket,
		Key:             &op.key,
		UploadId:        &upload.ID,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	}
	if whole.Algorithm == entry.CRC64NVME {
		input.ChecksumCRC64NVME = new(encodedSum(whole))
		input.ChecksumType = types.ChecksumTypeFullObject
		input.MpuObjectSize = &upload.Entry.Size
	}
	return bySDK(b, op, sdkCall[sdk.CompleteMultipartUploadInput, sdk.CompleteMultipartUploadOutput]{
		method: (*sdk.Client).CompleteMultipartUpload,
		input:  input,
		read: func(output *sdk.CompleteMultipartUploadOutput) error {
			checksumDue := input.ChecksumCRC64NVME != nil || b.mayRun(versity)
			op.mayBeRepeat = checksumDue && aws.ToString(output.ChecksumCRC64NVME) == ""
			if aws.ToString(output.ETag) == "" && aws.ToString(output.Key) == op.key {
				op.mayBeRepeat = true // Ceph 16 leaves the ETag empty, so a look has to confirm the likely one
				return op.acknowledge(upload.JoinedETag())
			}
			return op.acknowledge(aws.ToString(output.ETag))
		},
	})
}
