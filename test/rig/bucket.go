package rig

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/test/rig/s3server"
)

// Bucket is one test's bucket. Its methods go straight to the server, never through a Proxy.
type Bucket struct {
	Name   string
	Client *s3.Client // for what the methods do not cover

	t                  testing.TB
	endpoint, provider string
}

func (b *Bucket) Endpoint() string { return b.endpoint }
func (b *Bucket) Provider() string { return b.provider }

// URL is the location of a prefix, as the agent takes it.
func (b *Bucket) URL(prefix string) string { return "s3://" + b.Name + "/" + prefix }

func (b *Bucket) Put(key, body string) {
	b.t.Helper()
	b.PutWithMetadata(key, body, nil)
}

func (b *Bucket) PutWithMetadata(key, body string, metadata map[string]string) {
	b.t.Helper()
	_, err := b.Client.PutObject(b.t.Context(), &s3.PutObjectInput{
		Bucket: &b.Name, Key: &key, Body: strings.NewReader(body), Metadata: metadata,
	})
	Must(b.t, err)
}

// PutInParts makes a multipart upload, with no checksum, as most tools do.
func (b *Bucket) PutInParts(key, body string, partSize int, metadata map[string]string) {
	b.t.Helper()
	ctx := b.t.Context()
	begun, err := b.Client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.Name, Key: &key, Metadata: metadata})
	Must(b.t, err)
	var whole types.CompletedMultipartUpload
	for part := range slices.Chunk([]byte(body), partSize) {
		number := new(int32(len(whole.Parts) + 1))
		sent, err := b.Client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &b.Name, Key: &key, UploadId: begun.UploadId, PartNumber: number, Body: bytes.NewReader(part),
		})
		Must(b.t, err)
		whole.Parts = append(whole.Parts, types.CompletedPart{PartNumber: number, ETag: sent.ETag})
	}
	_, err = b.Client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &b.Name, Key: &key, UploadId: begun.UploadId, MultipartUpload: &whole,
	})
	Must(b.t, err)
}

// PutFiles stores each of the files in the folder prefix.
func (b *Bucket) PutFiles(prefix string, files Files) {
	b.t.Helper()
	for name, body := range files {
		b.Put(folder(prefix)+name, body)
	}
}

// Get returns the body of an object that must exist.
func (b *Bucket) Get(key string) string {
	b.t.Helper()
	body, found := b.Lookup(key)
	if !found {
		b.t.Fatalf("there is no object %q", key)
	}
	return body
}

// Lookup returns the body of an object, if there is one.
func (b *Bucket) Lookup(key string) (body string, found bool) {
	b.t.Helper()
	object, err := b.Client.GetObject(b.t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return "", false
	}
	Must(b.t, err)
	defer object.Body.Close()
	content, err := io.ReadAll(object.Body)
	Must(b.t, err)
	return string(content), true
}

// Head returns the headers, metadata and checksums of an object that must exist.
func (b *Bucket) Head(key string) *s3.HeadObjectOutput {
	b.t.Helper()
	head, err := b.Client.HeadObject(b.t.Context(), &s3.HeadObjectInput{
		Bucket: &b.Name, Key: &key, ChecksumMode: types.ChecksumModeEnabled,
	})
	Must(b.t, err)
	return head
}

func (b *Bucket) Delete(key string) {
	b.t.Helper()
	_, err := b.Client.DeleteObject(b.t.Context(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	Must(b.t, err)
}

// Keys returns, in order, the whole keys that begin with prefix.
func (b *Bucket) Keys(prefix string) []string {
	b.t.Helper()
	keys, err := s3server.Keys(b.t.Context(), b.Client, b.Name, prefix)
	Must(b.t, err)
	slices.Sort(keys)
	return keys
}

// Upload is a multipart upload that is neither completed nor aborted.
type Upload struct{ Key, ID string }

// Uploads returns the open multipart uploads, up to a thousand.
func (b *Bucket) Uploads() []Upload {
	b.t.Helper()
	page, err := b.Client.ListMultipartUploads(b.t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name})
	if err != nil && strings.Contains(err.Error(), "NoSuchUpload") { // the fake's answer until it has had an upload
		return nil
	}
	Must(b.t, err)
	var uploads []Upload
	for _, upload := range page.Uploads {
		// MinIO lists the uploads of all its buckets.
		inThisBucket := &s3.ListPartsInput{Bucket: &b.Name, Key: upload.Key, UploadId: upload.UploadId}
		if _, err := b.Client.ListParts(b.t.Context(), inThisBucket); err != nil {
			continue
		}
		uploads = append(uploads, Upload{Key: *upload.Key, ID: *upload.UploadId})
	}
	return uploads
}

func (b *Bucket) WantNoOpenUploads() {
	b.t.Helper()
	if open := b.Uploads(); len(open) > 0 {
		b.t.Fatalf("uploads are left open: %v", open)
	}
}

func (b *Bucket) Abort(upload Upload) {
	b.t.Helper()
	_, err := b.Client.AbortMultipartUpload(b.t.Context(), &s3.AbortMultipartUploadInput{
		Bucket: &b.Name, Key: &upload.Key, UploadId: &upload.ID,
	})
	Must(b.t, err)
}
