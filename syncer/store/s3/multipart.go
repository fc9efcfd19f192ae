package s3

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Begin(ctx context.Context, target store.Target, upload *entry.Upload) (id string, err error) {
	if err := b.checkListable(ctx, target.Key); err != nil {
		return "", err
	}
	var op *operation
	sent, err := b.offer(byParts, target, func(target store.Target) error {
		op = b.beginOperation(target, upload.Algorithm, &id)
		return b.do(ctx, op)
	})
	if err != nil {
		return "", err
	}
	if id == "" {
		return "", entry.Refusal("the server began an upload but gave it no ID", notS3Cure)
	}
	if op.tries > 1 {
		// If this fails, the checkpoint stays without an ID, and the next try clears them all.
		err := b.abortUnanswered(ctx, upload, id)
		if err != nil && !errors.Is(err, store.ErrDenied) && !errors.Is(err, store.ErrRejected) {
			return "", err
		}
	}
	if len(sent.Lost) > 0 {
		b.begunWithout.Store(id, sent)
	}
	return id, nil
}

// Complete also names what the object lacks.
func (b *Bucket) Complete(ctx context.Context, target store.Target, upload *entry.Upload, whole entry.Checksum) (store.Written, error) {
	sent, err := b.storableMeta(target)
	if err != nil {
		return store.Written{}, err
	}
	written, err := b.complete(ctx, target, upload, whole)
	if err != nil {
		return store.Written{}, err
	}
	if begun, lacksSome := b.begunWithout.LoadAndDelete(upload.ID); lacksSome {
		sent = begun.(store.Meta)
	}
	return b.readBack(ctx, byParts, sent, written)
}

func (b *Bucket) beginOperation(target store.Target, algorithm entry.Algorithm, id *string) *operation {
	op := &operation{key: b.fullKey(target.Key), roots: []string{"InitiateMultipartUploadResult"}}
	input := &sdk.CreateMultipartUploadInput{Bucket: &b.opts.Bucket, Key: &op.key}
	if algorithm == entry.CRC64NVME {
		input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc64nvme
		input.ChecksumType = types.ChecksumTypeFullObject
	}
	return bySDK(b, op, sdkCall[sdk.CreateMultipartUploadInput, sdk.CreateMultipartUploadOutput]{
		method:  (*sdk.Client).CreateMultipartUpload,
		input:   input,
		options: []sdkOption{b.withDescription(target)},
		read: func(output *sdk.CreateMultipartUploadOutput) error {
			*id = aws.ToString(output.UploadId)
			return nil
		},
	})
}

func (b *Bucket) PutPart(ctx context.Context, upload *entry.Upload, number int, body store.Body) (string, error) {
	op := b.provingPart(b.putPartOperation(upload, number, body), body)
	return b.write(ctx, b.noticingLoss(op, upload))
}

func (b *Bucket) putPartOperation(upload *entry.Upload, number int, body store.Body) *operation {
	op := &operation{key: b.fullKey(upload.Key), size: body.Size}
	op.vet = func(ctx context.Context, r *reply) (bool, error) { return b.vetPart(ctx, upload, number, body, r) }
	put := request{
		method: http.MethodPut,
		query:  url.Values{"uploadId": {upload.ID}, "partNumber": {strconv.Itoa(number)}},
		body:   body,
	}
	return b.byHand(op, put, func(r *reply) error {
		// A server that knows no trailers may have taken their frames for the part's bytes.
		if body.LateCRC != nil && r.header.Get(crcHeader) == "" {
			return entry.Refusal("the server has not read the checksum that followed a part", "run agent check")
		}
		return op.acknowledge(r.etag())
	})
}

type partsPage struct {
	parts     []entry.Part
	truncated bool
}

func (b *Bucket) Parts(ctx context.Context, upload *entry.Upload) ([]entry.Part, error) {
	var parts []entry.Part
	after := 0
	for {
		var page partsPage
		if err := b.do(ctx, b.listPartsOperation(upload, after, &page)); err != nil {
			return nil, err
		}
		parts = append(parts, page.parts...)
		last := after
		for _, part := range page.parts {
			last = max(last, part.Number)
		}
		// A listing that does not advance only means that more parts are sent again.
		if !page.truncated || last == after || last >= maxParts {
			return parts, nil
		}
		after = last
	}
}

// listPartsOperation fills the page with the parts whose numbers follow after.
func (b *Bucket) listPartsOperation(upload *entry.Upload, after int, page *partsPage) *operation {
	op := &operation{key: b.fullKey(upload.Key), roots: []string{"ListPartsResult"}}
	input := &sdk.ListPartsInput{Bucket: &b.opts.Bucket, Key: &op.key, UploadId: &upload.ID}
	if after > 0 {
		input.PartNumberMarker = new(strconv.Itoa(after))
	}
	return bySDK(b, op, sdkCall[sdk.ListPartsInput, sdk.ListPartsOutput]{
		method: (*sdk.Client).ListParts,
		input:  input,
		read: func(output *sdk.ListPartsOutput) error {
			page.truncated = aws.ToBool(output.IsTruncated)
			for i := range output.Parts {
				page.parts = append(page.parts, partOf(&output.Parts[i]))
			}
			return nil
		},
	})
}

func partOf(listed *types.Part) entry.Part {
	part := entry.Part{
		Number:   int(aws.ToInt32(listed.PartNumber)),
		Size:     aws.ToInt64(listed.Size),
		ETag:     unquoted(aws.ToString(listed.ETag)),
		Checksum: crcOf(aws.ToString(listed.ChecksumCRC64NVME)),
	}
	if part.Checksum.Algorithm == entry.NoChecksum {
		part.Checksum = md5Of(part.ETag)
	}
	return part
}
