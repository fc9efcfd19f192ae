package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const versionParameter = "versionId"

// versionQuery is nil for a current object, since ordinary credentials may not read by version.
func versionQuery(object entry.Ref) url.Values {
	if !object.Noncurrent {
		return nil
	}
	return url.Values{versionParameter: {object.VersionID}}
}

// isUnknownVersion allows for an ID from another server, which this one finds malformed.
func isUnknownVersion(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	malformed := ok && refused.Status == http.StatusBadRequest && errors.Is(err, store.ErrRejected)
	return malformed || isNotImplemented(err) || errors.Is(err, store.ErrNotFound)
}

// findVersion returns the ID of the key's newest version with that ETag, or fails with entry.ErrAbsent.
func (b *Bucket) findVersion(ctx context.Context, object entry.Ref) (id string, err error) {
	key := entry.Key(b.fullKey(object.Key))
	err = b.listVersions(ctx, string(key), func(page []entry.ObjectVersion) bool {
		for _, version := range page {
			if version.Key == key && entry.SameETag(version.ETag, object.ETag) {
				id = version.VersionID
				return false
			}
		}
		return len(page) > 0 && page[len(page)-1].Key == key
	})
	switch {
	case errors.Is(err, store.ErrDenied):
		return "", entry.WithCure(err, "if the bucket keeps versions, grant these credentials s3:ListBucketVersions")
	case err != nil && !isUnknownVersion(err):
		return "", err
	case id == "":
		return "", entry.ErrAbsent
	}
	return id, nil
}

// listVersions calls visit with each page, until that returns false. Keys are whole.
func (b *Bucket) listVersions(ctx context.Context, prefix string, visit func([]entry.ObjectVersion) bool) error {
	input := sdk.ListObjectVersionsInput{Bucket: &b.opts.Bucket, Prefix: &prefix}
	for {
		var page *sdk.ListObjectVersionsOutput
		err := b.do(ctx, bySDK(b, &operation{roots: anyResult}, sdkCall[sdk.ListObjectVersionsInput, sdk.ListObjectVersionsOutput]{
			method: (*sdk.Client).ListObjectVersions,
			input:  &input,
			read: func(output *sdk.ListObjectVersionsOutput) error {
				page = output
				return nil
			},
		}))
		if err != nil || !visit(versionsIn(page)) || !aws.ToBool(page.IsTruncated) {
			return err
		}
		key := optional(unmask(aws.ToString(page.NextKeyMarker)))
		if aws.ToString(key) == aws.ToString(input.KeyMarker) && aws.ToString(page.NextVersionIdMarker) == aws.ToString(input.VersionIdMarker) {
			return entry.Refusal("the server's listing of versions does not advance", proxyCure)
		}
		input.KeyMarker = key
		input.VersionIdMarker = page.NextVersionIdMarker
	}
}

func versionsIn(page *sdk.ListObjectVersionsOutput) (versions []entry.ObjectVersion) {
	object := func(key, id *string) entry.Object {
		return entry.Object{Key: entry.Key(unmask(aws.ToString(key))), VersionID: cmp.Or(aws.ToString(id), entry.NullVersion)}
	}
	for _, marker := range page.DeleteMarkers {
		versions = append(versions, entry.ObjectVersion{
			Object: object(marker.Key, marker.VersionId), Current: aws.ToBool(marker.IsLatest), DeleteMarker: true,
		})
	}
	for _, listed := range page.Versions {
		version := entry.ObjectVersion{Object: object(listed.Key, listed.VersionId), Current: aws.ToBool(listed.IsLatest)}
		version.ETag = unquoted(aws.ToString(listed.ETag))
		version.Size = aws.ToInt64(listed.Size)
		version.Modified = aws.ToTime(listed.LastModified)
		versions = append(versions, version)
	}
	return versions
}

// deleteVersion takes a whole key. Without an ID, it deletes whatever is at the key.
func (b *Bucket) deleteVersion(ctx context.Context, version entry.Ref) error {
	op := &operation{key: string(version.Key), vet: vetReceipt}
	return b.do(ctx, bySDK(b, op, sdkCall[sdk.DeleteObjectInput, sdk.DeleteObjectOutput]{
		method: (*sdk.Client).DeleteObject,
		input:  &sdk.DeleteObjectInput{Bucket: &b.opts.Bucket, Key: &op.key, VersionId: optional(version.VersionID)},
	}))
}
