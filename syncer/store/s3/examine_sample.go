package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	sampleKey entry.Key = "sample"
	// spareKey is for writes that may or may not get through.
	spareKey entry.Key = "spare"

	sampleBytes = "This object was written by agent check, and may be deleted.\n"
	otherETag   = "0123456789abcdef0123456789abcdef"
)

func sampleBody(algorithm entry.Algorithm) store.Body { return bodyOf([]byte(sampleBytes), algorithm) }

// sampleTarget has the metadata of a file, which every provider holds.
func sampleTarget(key entry.Key) store.Target {
	file := entry.Entry{
		Path:    "sample.txt",
		ModTime: entry.Time{Sec: 1_700_000_000, Nsec: 5e8},
		Attrs:   entry.Attrs{Mode: entry.ModeFile | 0o640, UID: 1000, GID: 100},
	}
	return store.Target{Key: key, Meta: store.MetaOf(&store.Content{Entry: file}, 0)}
}

// checksum is the one that the job sends.
func (e *examination) checksum() entry.Algorithm { return e.bucket.provider.Checksum }

// putOperation stores the body under a key that will be cleaned up.
func (e *examination) putOperation(key entry.Key, body store.Body) *operation {
	e.keys[key] = true
	return e.bucket.putOperation(sampleTarget(key), body)
}

func (e *examination) putSampleOperation(key entry.Key) *operation {
	return e.putOperation(key, sampleBody(e.checksum()))
}

func (e *examination) putSample(ctx context.Context, key entry.Key) (etag string, err error) {
	return e.bucket.write(ctx, e.putSampleOperation(key))
}

// writeSample writes as a job would. If that is refused, it looks for the setting that is to blame.
func (e *examination) writeSample(ctx context.Context) error {
	err := e.createSample(ctx)
	if err == nil {
		return nil
	}
	cure := ownCure(err)
	if isRefusal(err) {
		found := e.blameSetting(ctx)
		if found != "" {
			cure = found
		} else {
			clear(e.keys)
		}
	}
	return entry.WithCure(fmt.Errorf("write to %s: %w", e.bucket, err), cure)
}

func (e *examination) createSample(ctx context.Context) error {
	op := e.putSampleOperation(sampleKey)
	op.condition.IfAbsent = true
	err := e.bucket.do(ctx, op)
	if op.tries > 1 && errors.Is(err, store.ErrPrecondition) {
		// An earlier try got through, and only its reply was lost.
		op = e.putSampleOperation(sampleKey)
		err = e.bucket.do(ctx, op)
	}
	if err != nil {
		return err
	}
	e.sample = entry.Ref{Key: sampleKey, ETag: op.etag, VersionID: op.reply.writtenVersion()}
	e.sampleReply = op.reply.header
	return nil
}

// blameSetting leaves out one setting after another until the write gets through, and gives the cure for the last.
func (e *examination) blameSetting(ctx context.Context) (cure string) {
	b := e.bucket
	for _, suspect := range []struct {
		isSet bool
		unset func()
		cure  string
	}{
		{
			isSet: b.opts.StorageClass != "",
			unset: func() { b.opts.StorageClass = "" },
			cure:  "change or remove storageClass",
		},
		{
			isSet: b.opts.ServerSideEncryption != "",
			unset: func() {
				b.opts.ServerSideEncryption = ""
				b.opts.KMSKeyID = ""
			},
			cure: "change or remove serverSideEncryption and kmsKeyId",
		},
		{
			isSet: b.provider.Checksum != entry.MD5,
			unset: func() { b.provider.Checksum = entry.MD5 },
			cure:  "set checksum: md5",
		},
		{
			isSet: !b.learned.noCreateOnly.Load(),
			unset: func() { b.learned.noCreateOnly.Store(true) },
			cure:  "set conditionalWrites: unsupported",
		},
	} {
		if !suspect.isSet {
			continue
		}
		suspect.unset()
		if e.createSample(ctx) == nil {
			return suspect.cure
		}
	}
	return ""
}

// answered reports whether the server itself gave the error.
func answered(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// isRefusal is true of an answer that is about the request, and not about the server's state.
func isRefusal(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return false
	case refused.notImplemented(), errors.Is(err, store.ErrPrecondition), refused.Code == "BadDigest":
		return true
	case entry.ClassOf(err) == entry.Throttled, refused.Code == "RequestTimeout", refused.Code == "RequestTimeTooSkewed":
		return false
	}
	return refused.Status >= http.StatusBadRequest && refused.Status < http.StatusInternalServerError
}

// attempt makes a write that is expected to fail, and so takes a refusal as final.
func (e *examination) attempt(ctx context.Context, op *operation) (refusal, err error) {
	err = e.bucket.opts.Pace.Do(ctx, op.size, func() error {
		err := e.bucket.try(ctx, op)
		if isRefusal(err) {
			refusal = err
			return nil
		}
		return err
	})
	return refusal, err
}
