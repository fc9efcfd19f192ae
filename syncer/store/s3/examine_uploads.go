package s3

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// upload begins one that will be cleaned up, and sends it the parts.
func (e *examination) upload(
	ctx context.Context, key entry.Key, algorithm entry.Algorithm, parts ...[]byte,
) (*entry.Upload, error) {
	upload := &entry.Upload{Key: key, Algorithm: algorithm, Began: time.Now()}
	e.keys[key] = true
	id, err := e.bucket.Begin(ctx, sampleTarget(key), upload)
	upload.ID = id
	if !isRefusal(err) {
		e.uploads = append(e.uploads, upload) // after any other failure, it may have begun all the same
	}
	if err != nil {
		return nil, err
	}
	for i, content := range parts {
		body := bodyOf(content, algorithm)
		etag, err := e.bucket.PutPart(ctx, upload, i+1, body)
		if err != nil {
			return nil, err
		}
		upload.Parts = append(upload.Parts, entry.Part{Number: i + 1, Size: body.Size, ETag: etag, Checksum: body.Checksum})
		upload.Entry.Size += body.Size
	}
	return upload, nil
}

// forget takes an upload that has ended off the list for the clean-up.
func (e *examination) forget(upload *entry.Upload) {
	e.uploads = slices.DeleteFunc(e.uploads, func(open *entry.Upload) bool { return open == upload })
}

// putInTwoParts makes the first part as small as a part may be.
func (e *examination) putInTwoParts(ctx context.Context, key entry.Key, content []byte) error {
	upload, err := e.upload(ctx, key, e.checksum(), content[:minPartSize], content[minPartSize:])
	if err != nil {
		return err
	}
	if _, err := e.bucket.Complete(ctx, sampleTarget(key), upload, bodyOf(content, e.checksum()).Checksum); err != nil {
		return err
	}
	e.forget(upload)
	return nil
}

func (e *examination) multipart(ctx context.Context) (store.Finding, error) {
	const key = "parts"
	content := bytes.Repeat([]byte(sampleBytes), minPartSize/len(sampleBytes)+2)
	if err := e.putInTwoParts(ctx, key, content); err != nil {
		if isRefusal(err) && !errors.Is(err, store.ErrDenied) && e.checksum() != entry.MD5 {
			err = entry.WithCure(err, "set checksum: md5")
		}
		return store.Finding{}, err
	}
	head, err := e.bucket.Head(ctx, key)
	if errors.Is(err, store.ErrDenied) {
		return good("an upload of two parts was completed, but could not be read back"), nil
	}
	if err != nil {
		return store.Finding{}, err
	}
	const seamStart = minPartSize - 16
	seam := make([]byte, 32)
	if err := e.bucket.Read(ctx, head.Ref(), seam, seamStart); err != nil {
		return store.Finding{}, err
	}
	if head.Size != int64(len(content)) || !bytes.HasPrefix(content[seamStart:], seam) {
		return broken("do not trust this server with large files", "the joined object is not its parts in a row"), nil
	}
	return good("two parts were joined"), nil
}

func (e *examination) listParts(ctx context.Context) (store.Finding, error) {
	upload, err := e.upload(ctx, spareKey, e.checksum(), []byte(sampleBytes))
	if err != nil {
		return store.Finding{}, err
	}
	parts, err := e.bucket.Parts(ctx, upload)
	if err != nil {
		return store.Finding{}, err
	}
	if len(parts) != 1 || parts[0].Size != int64(len(sampleBytes)) {
		return risky("", "a part that was sent is not listed, so an interrupted upload starts again"), nil
	}
	return good("an interrupted upload can be resumed"), nil
}

func (e *examination) abort(ctx context.Context) (store.Finding, error) {
	upload, err := e.upload(ctx, spareKey, e.checksum(), []byte(sampleBytes))
	if err != nil {
		return store.Finding{}, err
	}
	if err := e.bucket.Abort(ctx, upload); err != nil {
		return store.Finding{}, err
	}
	parts, _ := e.bucket.Parts(ctx, upload) // most servers refuse, now that the upload is gone
	if len(parts) > 0 {
		return risky("add a lifecycle rule for incomplete uploads", "an aborted upload still has its parts"), nil
	}
	e.forget(upload)
	return good("an upload was aborted"), nil
}
