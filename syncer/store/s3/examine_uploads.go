package s3

import (
	"bytes"
	"context"
	"errors"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// upload begins one that will be cleaned up, and sends it the parts.
func (e *examination) upload(ctx context.Context, key entry.Key, algorithm entry.Algorithm, parts ...[]byte) (upload *entry.Upload, err error) {
	upload = &entry.Upload{Key: key, Algorithm: algorithm, Began: time.Now()}
	e.keys[key] = true
	if upload.ID, err = e.Begin(ctx, sampleTarget(key), upload); !isRefusal(err) {
		e.uploads = append(e.uploads, upload)
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		body := bodyOf(parts[i], parts[i], algorithm)
		part := entry.Part{Number: i + 1, Size: body.Size, Checksum: body.Checksum}
		part.ETag, err = e.PutPart(ctx, upload, part.Number, body)
		upload.Parts, upload.Entry.Size = append(upload.Parts, part), upload.Entry.Size+part.Size
	}
	return upload, err
}

// complete ends an upload of the content. One that is done needs no abort.
func (e *examination) complete(ctx context.Context, upload *entry.Upload, content []byte) error {
	_, err := e.Complete(ctx, sampleTarget(upload.Key), upload, bodyOf(content, content, upload.Algorithm).Checksum)
	if err == nil {
		e.forget(upload)
	}
	return err
}

func (e *examination) multipart(ctx context.Context) (store.Finding, error) {
	first := e.Limits().MinPartSize
	content := bytes.Repeat([]byte(sampleBytes), int(first)/len(sampleBytes)+2)
	upload, err := e.upload(ctx, "parts", e.provider.Checksum, content[:first], content[first:])
	if err == nil {
		err = e.complete(ctx, upload, content)
	}
	if isRefusal(err) && e.provider.Checksum != entry.MD5 && !errors.Is(err, store.ErrDenied) {
		err = entry.WithCure(err, "set checksum: md5")
	}
	if err != nil {
		return store.Finding{}, err
	}
	head, err := e.Head(ctx, upload.Key)
	if errors.Is(err, store.ErrDenied) {
		return good("an upload of two parts was completed, but could not be read back"), nil
	} else if err != nil {
		return store.Finding{}, err
	}
	seam := make([]byte, 32)
	if err := e.Read(ctx, entry.Ref{Key: upload.Key, ETag: head.ETag}, seam, first-16); err != nil {
		return store.Finding{}, err
	}
	if head.Size != int64(len(content)) || !bytes.HasPrefix(content[first-16:], seam) {
		return broken("do not trust this server with large files", "the joined object is not its parts in a row"), nil
	}
	return good("two parts were joined"), nil
}

func (e *examination) listParts(ctx context.Context) (store.Finding, error) {
	upload, err := e.upload(ctx, spareKey, e.provider.Checksum, []byte(sampleBytes))
	if err != nil {
		return store.Finding{}, err
	}
	parts, err := e.Parts(ctx, upload)
	if err != nil {
		return store.Finding{}, err
	}
	if len(parts) != 1 || parts[0].Size != int64(len(sampleBytes)) {
		return risky("", "a part that was sent is not listed, so an interrupted upload starts again"), nil
	}
	return good("an interrupted upload can be resumed"), nil
}

func (e *examination) abort(ctx context.Context) (store.Finding, error) {
	upload, err := e.upload(ctx, spareKey, e.provider.Checksum, []byte(sampleBytes))
	if err == nil {
		err = e.Abort(ctx, upload)
	}
	if err != nil {
		return store.Finding{}, err
	}
	if parts, _ := e.Parts(ctx, upload); len(parts) > 0 {
		return risky("add a lifecycle rule for incomplete uploads", "an aborted upload still has its parts"), nil
	}
	e.forget(upload)
	return good("an upload was aborted"), nil
}
