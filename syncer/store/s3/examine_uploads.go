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

// largestTriedBody bounds the memory and the traffic of a check.
const largestTriedBody = 64 * mib

// putInTwoParts returns what it has stored.
func (e *examination) putInTwoParts(ctx context.Context, key entry.Key, firstPart int64) ([]byte, error) {
	content := bytes.Repeat([]byte(sampleBytes), int(firstPart)/len(sampleBytes)+2)
	upload, err := e.upload(ctx, key, e.checksum(), content[:firstPart], content[firstPart:])
	if err != nil {
		return nil, err
	}
	if _, err := e.bucket.Complete(ctx, sampleTarget(key), upload, bodyOf(content, e.checksum()).Checksum); err != nil {
		return nil, err
	}
	e.forget(upload)
	return content, nil
}

// multipart sends a part as large as the job's, and smaller ones while a gateway refuses that, as a job would.
func (e *examination) multipart(ctx context.Context) (store.Finding, error) {
	const key = "parts"
	wanted := min(max(e.needs.LargestBody, minPartSize), largestTriedBody)
	partSize := wanted
	content, err := e.putInTwoParts(ctx, key, partSize)
	for errors.Is(err, store.ErrTooLarge) && partSize > minPartSize {
		partSize = smallerBody(partSize)
		content, err = e.putInTwoParts(ctx, key, partSize)
	}
	if err != nil {
		hasOwnCure := errors.Is(err, store.ErrDenied) || errors.Is(err, store.ErrTooLarge)
		if isRefusal(err) && !hasOwnCure && e.checksum() != entry.MD5 {
			err = entry.WithCure(err, "set checksum: md5")
		}
		return store.Finding{}, err
	}
	finding, err := e.checkJoined(ctx, key, content, partSize)
	if finding.Grade == store.Good && partSize < wanted {
		return notable("", "the endpoint refuses a request of %s as too large (413), so the job sends parts of %s",
			sizeText(wanted), sizeText(partSize)), nil
	}
	return finding, err
}

func (e *examination) checkJoined(ctx context.Context, key entry.Key, content []byte, partSize int64) (store.Finding, error) {
	head, err := e.bucket.Head(ctx, key)
	if errors.Is(err, store.ErrDenied) {
		return good("an upload of two parts was completed, but could not be read back"), nil
	}
	if err != nil {
		return store.Finding{}, err
	}
	seamStart := partSize - 16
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
