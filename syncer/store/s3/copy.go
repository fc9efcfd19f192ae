package s3

import (
	"context"
	"fmt"
	"net/http"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Origin(object entry.Ref, size int64) *store.Origin {
	account := b.Endpoint() + " " + b.opts.AccessKeyID + " " + b.opts.Profile
	return &store.Origin{Account: account, Bucket: b.opts.Bucket, Key: b.opts.Prefix + string(object.Key), ETag: object.ETag, Size: size}
}

func (b *Bucket) CanCopy(from *store.Origin) bool {
	return !b.provider.NoPinnedCopy && from.Account == b.Origin(entry.Ref{}, 0).Account
}

func (b *Bucket) Copy(ctx context.Context, target store.Target, from *store.Origin) (store.Written, error) {
	r, err := b.creation(http.MethodPut, target)
	if err != nil {
		return store.Written{}, err
	}
	r.condition = target.Condition
	r.header.Set("X-Amz-Metadata-Directive", "REPLACE")
	if b.provider.Checksum == entry.CRC64NVME {
		r.header.Set("X-Amz-Checksum-Algorithm", "CRC64NVME")
	}
	return b.exactly(ctx, target.Key, func() (entry.Ref, error) { return b.finish(ctx, copying(r, from)) })
}

// copying makes r take its bytes from exactly that version of an object.
func copying(r *request, from *store.Origin) *request {
	r.header.Set("X-Amz-Copy-Source", httpbinding.EscapePath("/"+from.Bucket+"/"+from.Key, false))
	r.header.Set("X-Amz-Copy-Source-If-Match", quoted(from.ETag))
	return r
}

func (b *Bucket) CopyPart(ctx context.Context, upload *entry.Upload, number int, size int64, from *store.Origin) (string, error) {
	r := b.ofPart(upload, number)
	first := int64(number-1) * upload.PartSize
	r.header.Set("X-Amz-Copy-Source-Range", fmt.Sprintf("bytes=%d-%d", first, first+size-1))
	part, err := b.finish(ctx, copying(r, from))
	return part.ETag, err
}
