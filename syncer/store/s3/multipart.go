package s3

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) ofUpload(method string, upload *entry.Upload) *request {
	r := b.object(method, upload.Key)
	r.query = url.Values{"uploadId": {upload.ID}}
	return r
}

func (b *Bucket) ofPart(upload *entry.Upload, number int) *request {
	r := b.ofUpload(http.MethodPut, upload)
	r.query.Set("partNumber", strconv.Itoa(number))
	return r
}

func (b *Bucket) Begin(ctx context.Context, target store.Target, upload *entry.Upload) (string, error) {
	r, err := b.creation(http.MethodPost, target)
	if err != nil {
		return "", err
	}
	r.query = url.Values{"uploads": {""}}
	if upload.Algorithm == entry.CRC64NVME {
		r.header.Set("X-Amz-Checksum-Algorithm", "CRC64NVME")
		r.header.Set("X-Amz-Checksum-Type", "FULL_OBJECT")
	}
	var result struct {
		XMLName  xml.Name `xml:"InitiateMultipartUploadResult"`
		UploadID string   `xml:"UploadId"`
	}
	if err := b.call(ctx, r, decodeInto(&result)); err != nil {
		return "", err
	}
	if result.UploadID == "" {
		return "", entry.Refusal("the server began an upload but gave it no ID", "check that the endpoint is an S3 service")
	}
	if r.tries > 1 {
		// If this fails, the checkpoint stays without an ID, and the next try clears them all.
		err := b.abortUnanswered(ctx, upload, result.UploadID)
		if err != nil && !errors.Is(err, store.ErrDenied) && !errors.Is(err, store.ErrRejected) {
			return "", err
		}
	}
	return result.UploadID, nil
}

func (b *Bucket) PutPart(ctx context.Context, upload *entry.Upload, number int, body store.Body) (string, error) {
	r := b.ofPart(upload, number)
	r.body = body
	part, err := b.send(ctx, r)
	return part.ETag, err
}

type partElement struct {
	PartNumber        int
	ETag              string
	Size              int64  `xml:",omitempty"`
	ChecksumCRC64NVME string `xml:",omitempty"`
}

func (b *Bucket) Parts(ctx context.Context, upload *entry.Upload) ([]entry.Part, error) {
	var parts []entry.Part
	for marker := 0; ; {
		r := b.ofUpload(http.MethodGet, upload)
		if marker > 0 {
			r.query.Set("part-number-marker", strconv.Itoa(marker))
		}
		var page struct {
			XMLName     xml.Name `xml:"ListPartsResult"`
			IsTruncated bool
			Part        []partElement
		}
		if err := b.call(ctx, r, decodeInto(&page)); err != nil {
			return nil, err
		}
		before := marker
		for _, listed := range page.Part {
			part := entry.Part{Number: listed.PartNumber, Size: listed.Size, ETag: bare(listed.ETag), Checksum: crcOf(listed.ChecksumCRC64NVME)}
			if part.Checksum.Algorithm == entry.NoChecksum {
				part.Checksum = md5Of(part.ETag)
			}
			parts = append(parts, part)
			marker = max(marker, part.Number)
		}
		// A listing that does not advance only means that more parts are sent again.
		if !page.IsTruncated || marker == before || marker >= b.Limits().MaxParts {
			return parts, nil
		}
	}
}

func (b *Bucket) Complete(ctx context.Context, target store.Target, upload *entry.Upload, whole entry.Checksum) (store.Written, error) {
	r := b.completion(upload, whole)
	r.condition = target.Condition
	return b.exactly(ctx, upload.Key, func() (entry.Ref, error) { return b.finishUpload(ctx, r, upload.Key) })
}

func (b *Bucket) completion(upload *entry.Upload, whole entry.Checksum) *request {
	var document struct {
		XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ CompleteMultipartUpload"`
		Part    []partElement
	}
	for _, part := range upload.Parts {
		element := partElement{PartNumber: part.Number, ETag: quoted(part.ETag)}
		if part.Checksum.Algorithm == entry.CRC64NVME {
			element.ChecksumCRC64NVME = base64.StdEncoding.EncodeToString(part.Checksum.Sum)
		}
		document.Part = append(document.Part, element)
	}
	r := withDocument(b.ofUpload(http.MethodPost, upload), document)
	r.header.Del("Content-Md5") // here servers take checksum headers for the object's
	if whole.Algorithm == entry.CRC64NVME {
		setChecksum(r.header, whole)
		r.header.Set("X-Amz-Checksum-Type", "FULL_OBJECT")
		r.header.Set("X-Amz-Mp-Object-Size", strconv.FormatInt(upload.Entry.Size, 10))
	}
	return r
}

func (b *Bucket) Abort(ctx context.Context, upload *entry.Upload) error {
	if upload.ID == "" {
		return b.abortUnanswered(ctx, upload, "")
	}
	err := b.call(ctx, b.ofUpload(http.MethodDelete, upload), nil)
	if errors.Is(err, store.ErrNoSuchUpload) || errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// abortUnanswered finds uploads whose ID never reached us. To be taken for ours,
// one must be for the same key, have no parts, and not be older than ours. It may be
// much younger: the request is repeated for as long as an outage lasts.
func (b *Bucket) abortUnanswered(ctx context.Context, ours *entry.Upload, keepID string) error {
	key := b.opts.Prefix + string(ours.Key)
	var open struct {
		XMLName xml.Name `xml:"ListMultipartUploadsResult"`
		Upload  []struct {
			Key       string
			UploadID  string `xml:"UploadId"`
			Initiated time.Time
		}
	}
	r := &request{method: http.MethodGet, query: url.Values{"uploads": {""}, "prefix": {key}}}
	if err := b.call(ctx, r, decodeInto(&open)); err != nil {
		return err
	}
	began := ours.Began.Add(time.Duration(b.clockOffset.Load()))
	for _, found := range open.Upload {
		if found.Key != key || found.UploadID == keepID || found.UploadID == "" || !found.Initiated.IsZero() && began.Sub(found.Initiated) > time.Minute {
			continue
		}
		stray := &entry.Upload{Key: ours.Key, ID: found.UploadID}
		parts, err := b.Parts(ctx, stray)
		if len(parts) > 0 || errors.Is(err, store.ErrNoSuchUpload) || errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if err := b.Abort(ctx, stray); err != nil {
			return err
		}
	}
	return nil
}
