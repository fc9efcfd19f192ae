package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	if target.Key.InCatalog() {
		return b.putWithinLimit(ctx, target, body)
	}
	return b.putWhole(ctx, target, body)
}

func (b *Bucket) putWhole(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	return b.create(ctx, byPut, target, func(target store.Target) *operation { return b.provingObject(b.putOperation(target, body), body) })
}

// create writes an object in one request, with all of its metadata that the server takes.
func (b *Bucket) create(ctx context.Context, how way, target store.Target, request func(store.Target) *operation) (store.Written, error) {
	var written store.Written
	sent, err := b.offer(how, target, func(target store.Target) (err error) {
		written, err = b.writeObject(ctx, target.Key, request(target))
		return err
	})
	if err != nil {
		return store.Written{}, err
	}
	return b.readBack(ctx, how, sent, written)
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
	setIfGiven := func(name, value string) {
		if value != "" {
			header[name] = []string{value}
		}
	}
	meta := &target.Meta
	for name, value := range meta.Headers {
		setIfGiven(name, storedValue(name, value))
	}
	for name, value := range meta.User {
		header[store.UserPrefix+name] = []string{value}
	}
	if len(meta.Tags) > 0 {
		header[tagsHeader] = []string{encodeTags(meta.Tags)}
	}
	storage := b.storageFor(target)
	setIfGiven(aclHeader, b.aclOf(target.Key))
	setIfGiven(classHeader, storage.Class)
	setIfGiven(encryptionHeader, storage.Encryption)
	setIfGiven(kmsKeyHeader, storage.KMSKeyID)
}

// withDescription is describe for a call of the SDK, whose own fields would hold only a date for Expires.
func (b *Bucket) withDescription(target store.Target) sdkOption {
	header := http.Header{}
	b.describe(header, target)
	return func(options *sdk.Options) {
		for name, values := range header {
			options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue(name, values[0]))
		}
	}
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
