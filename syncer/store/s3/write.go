package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Put(ctx context.Context, target store.Target, body store.Body) (_ store.Written, err error) {
	target.Meta, err = b.storableMeta(target.Meta)
	if err != nil {
		return store.Written{}, err
	}
	if target.Key.InCatalog() {
		return b.putWithinLimit(ctx, target, body)
	}
	return b.putWhole(ctx, target, body)
}

func (b *Bucket) putWhole(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	return b.writeObject(ctx, target.Key, b.provingObject(b.putOperation(target, body), body))
}

func (b *Bucket) putOperation(target store.Target, body store.Body) *operation {
	key := b.fullKey(target.Key)
	op := &operation{key: key, size: body.Size, condition: target.Condition}
	op.vet = func(ctx context.Context, r *reply) (bool, error) {
		return b.vetPut(ctx, key, body, target.Meta.MD5(), r)
	}
	put := request{method: http.MethodPut, body: body, describe: func(header http.Header) { b.describe(header, target) }}
	return b.byHand(op, put, func(r *reply) error { return op.acknowledge(r.etag()) })
}

// describe gives an object its metadata and the job's storage settings.
func (b *Bucket) describe(header http.Header, target store.Target) {
	meta := target.Meta
	for name, value := range meta.Headers {
		header[name] = []string{value}
	}
	for name, value := range meta.User {
		header[metaPrefix+name] = []string{value}
	}
	setIfGiven := func(name, value string) {
		if value != "" {
			header[name] = []string{value}
		}
	}
	setIfGiven(aclHeader, b.aclOf(target.Key))
	setIfGiven("X-Amz-Storage-Class", b.storageClassOf(target.Key))
	setIfGiven(encryptionHeader, b.opts.ServerSideEncryption)
	setIfGiven(encryptionHeader+"-Aws-Kms-Key-Id", b.opts.KMSKeyID)
}

// storageClassOf keeps a catalog in the standard class, where it can be read at once.
func (b *Bucket) storageClassOf(key entry.Key) string {
	if key.InCatalog() {
		return ""
	}
	return b.opts.StorageClass
}

// storableMeta fails on a header that the provider cannot hold, or leaves it out if the job says so.
func (b *Bucket) storableMeta(meta store.Meta) (_ store.Meta, err error) {
	meta.Headers, err = b.storableHeaders(meta.Headers, "")
	if err != nil {
		return meta, err
	}
	meta.User, err = b.storableHeaders(meta.User, metaPrefix)
	return meta, err
}

func (b *Bucket) storableHeaders(headers map[string]string, prefix string) (map[string]string, error) {
	kept := headers
	for name, value := range headers {
		flaw := b.provider.headerFlaw(prefix, name, value)
		if flaw == "" {
			continue
		}
		if !b.opts.DropLongHeaders {
			return nil, entry.Refusal(fmt.Sprintf("%s cannot hold this object: %s", b.provider.Title, flaw),
				"change the header at the source, or set dropLongHeaders: true to store the object without it")
		}
		kept = maps.Clone(kept) // the caller's stays as it is
		delete(kept, name)
	}
	return kept, nil
}

// writeObject makes a write that neither replaces another key's object nor counts if it is stored under another key.
func (b *Bucket) writeObject(ctx context.Context, key entry.Key, op *operation) (store.Written, error) {
	if err := b.checkWritable(ctx, key); err != nil {
		return store.Written{}, err
	}
	etag, err := b.write(ctx, op)
	if err != nil {
		return store.Written{}, err
	}
	if err := b.checkSpelling(ctx, key); err != nil {
		return store.Written{}, err
	}
	return store.Written{Ref: entry.Ref{Key: key, ETag: etag, VersionID: op.reply.writtenVersion()}}, nil
}

// write runs an operation that stores an object or a part, and tells all that is known of why it failed.
func (b *Bucket) write(ctx context.Context, op *operation) (etag string, err error) {
	err = b.do(ctx, op)
	if err == nil && op.tries > 1 && op.condition.IsSet() && !op.sendsCondition {
		b.learned.wroteWithoutCondition.Store(true)
	}
	if errors.Is(err, store.ErrNotFound) {
		switch {
		case op.condition.IfETag != "":
			err = fmt.Errorf("%w: %w", store.ErrPrecondition, err)
		case !op.copies:
			// OBS answers so to a write that names the bucket in its path.
			return "", entry.WithCure(err, "set provider, or addressing: virtual")
		}
	}
	if op.tries > 1 && errors.Is(err, store.ErrPrecondition) {
		err = fmt.Errorf("%w: %w", store.ErrRepeated, err)
	}
	return op.etag, err
}

// acknowledge takes the ETag of a write. Without one, the write is not known to be done.
func (op *operation) acknowledge(etag string) error {
	op.etag = unquoted(etag)
	if op.etag == "" {
		return &entry.Failure{Class: entry.Transient, Err: errors.New("the server's reply has no ETag"), Cure: notS3Cure}
	}
	return nil
}

func (b *Bucket) Delete(ctx context.Context, key entry.Key) error {
	full := b.fullKey(key)
	if b.provider.holdsHDFSBlocks(full) {
		return entry.Refusal(hdfsBlocksFlaw, "exclude it")
	}
	op := &operation{key: full}
	op.vet = func(ctx context.Context, r *reply) (bool, error) { return b.vetDelete(ctx, full, r) }
	err := b.do(ctx, bySDK(b, op, sdkCall[sdk.DeleteObjectInput, sdk.DeleteObjectOutput]{
		method: (*sdk.Client).DeleteObject,
		input:  &sdk.DeleteObjectInput{Bucket: &b.opts.Bucket, Key: &full},
	}))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
