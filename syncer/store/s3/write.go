package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) object(method string, key entry.Key) *request {
	return &request{method: method, key: b.opts.Prefix + string(key), header: http.Header{}}
}

// creation is a request that gives an object its metadata and storage settings.
func (b *Bucket) creation(method string, target store.Target) (*request, error) {
	r := &request{method: method, key: b.opts.Prefix + string(target.Key), header: make(http.Header, len(target.Meta.User)+4)}
	for name, value := range target.Meta.Headers {
		r.header[name] = []string{value}
	}
	for name, value := range target.Meta.User {
		r.header[metaPrefix+name] = []string{value}
	}
	for name, values := range r.header {
		if flaw := b.provider.headerFlaw(name, values[0]); flaw != "" && b.opts.DropLongHeaders {
			delete(r.header, name)
		} else if flaw != "" {
			return nil, entry.Refusal(fmt.Sprintf("%s cannot hold this object: %s", b.provider.Title, flaw),
				"change the header at the source, or set dropLongHeaders: true to store the object without it")
		}
	}
	for name, value := range map[string]string{
		"X-Amz-Storage-Class":                         b.opts.StorageClass,
		encryptionHeader:                              b.opts.ServerSideEncryption,
		"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": b.opts.KMSKeyID,
	} {
		if value != "" {
			r.header[name] = []string{value}
		}
	}
	return r, nil
}

const (
	metaPrefix       = "x-amz-meta-"
	encryptionHeader = "X-Amz-Server-Side-Encryption"
)

func (b *Bucket) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	r, err := b.creation(http.MethodPut, target)
	if err != nil {
		return store.Written{}, err
	}
	r.body, r.condition = body, target.Condition
	return b.exactly(ctx, target.Key, func() (entry.Ref, error) { return b.send(ctx, r) })
}

// send makes a request with a body and returns the ETag that acknowledges it.
func (b *Bucket) send(ctx context.Context, r *request) (object entry.Ref, err error) {
	err = b.call(ctx, r, func(reply *http.Response) error {
		object = entry.Ref{ETag: bare(reply.Header.Get("Etag")), VersionID: versionOf(reply.Header)}
		return acknowledged(object.ETag)
	})
	return object, r.unmet(err)
}

// acknowledged keeps a 200 from some proxy or login page from passing as stored.
func acknowledged(etag string) error {
	if etag != "" {
		return nil
	}
	return &entry.Failure{Class: entry.Transient, Err: errors.New("the server's reply has no ETag"), Cure: "check that the endpoint is an S3 service"}
}

// unmet tells all that is known of why a write's condition failed.
func (r *request) unmet(err error) error {
	if r.condition.IfETag != "" && errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w: %w", store.ErrPrecondition, err)
	}
	if r.condition.IfETag == "" && !r.copies() && errors.Is(err, store.ErrNotFound) {
		// OBS answers so to a write that names the bucket in its path.
		return entry.WithCure(err, "set provider, or addressing: virtual")
	}
	if r.tries > 1 && errors.Is(err, store.ErrPrecondition) {
		err = fmt.Errorf("%w: %w", store.ErrRepeated, err)
	}
	return err
}

// finish makes a request whose outcome comes in a document, after the status.
func (b *Bucket) finish(ctx context.Context, r *request) (object entry.Ref, err error) {
	err = b.call(ctx, r, func(reply *http.Response) error {
		object.VersionID = versionOf(reply.Header)
		result, err := outcomeOf(reply)
		object.ETag = bare(result.ETag)
		return err
	})
	return object, r.unmet(err)
}

// outcome is the document that ends a copy or an upload.
type outcome struct {
	XMLName           xml.Name
	ETag              string
	ChecksumCRC64NVME string
	Code              string
	Message           string
}

func outcomeOf(reply *http.Response) (result outcome, err error) {
	if err := decodeInto(&result)(reply); err != nil {
		return outcome{}, err
	}
	if result.XMLName.Local == "Error" {
		return outcome{}, (&Error{Status: http.StatusInternalServerError, Code: result.Code, Message: result.Message}).classify()
	}
	return result, acknowledged(result.ETag)
}

func (b *Bucket) Delete(ctx context.Context, key entry.Key) error {
	if b.provider.reserves(b.opts.Prefix + string(key)) {
		return entry.Refusal(reserved, "exclude it")
	}
	err := b.call(ctx, b.object(http.MethodDelete, key), nil)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
