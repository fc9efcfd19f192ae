package s3

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"sync-agent/syncer/store"
)

const unversioned = "a file that is damaged, emptied or encrypted at the source replaces its only copy at the next sync"

// versioningStatus is empty if the bucket has never kept versions.
func (e *examination) versioningStatus(ctx context.Context) (status types.BucketVersioningStatus, err error) {
	b := e.bucket
	// A server that does not know the request answers with a listing.
	op := &operation{roots: []string{"VersioningConfiguration", "Result"}}
	err = b.do(ctx, bySDK(b, op, sdkCall[sdk.GetBucketVersioningInput, sdk.GetBucketVersioningOutput]{
		method: (*sdk.Client).GetBucketVersioning,
		input:  &sdk.GetBucketVersioningInput{Bucket: &b.opts.Bucket},
		read: func(output *sdk.GetBucketVersioningOutput) error {
			status = output.Status
			return nil
		},
	}))
	denied := errors.Is(err, store.ErrDenied)
	switch {
	case denied && versionOf(e.sampleReply) != "":
		return types.BucketVersioningStatusEnabled, nil
	case isRefusal(err) && !denied:
		return "", nil // the server has no such feature
	}
	return status, err
}

func (e *examination) versioning(ctx context.Context) (store.Finding, error) {
	const cure = "turn on the bucket's versioning, with a lifecycle rule that expires old versions"
	status, err := e.versioningStatus(ctx)
	switch {
	case err != nil:
		return store.Finding{}, err
	case status == types.BucketVersioningStatusEnabled:
		return good("the bucket keeps old versions: a file that is damaged at the source is synced like any change, " +
			"but its earlier versions can be fetched, and are charged for, until a lifecycle rule expires them"), nil
	case status == types.BucketVersioningStatusSuspended:
		return risky(cure, "versioning is suspended: %s", unversioned), nil
	}
	return risky(cure, "the bucket keeps no old versions: %s", unversioned), nil
}

// cleanUp works in parallel, to be done in the moments that follow an interrupt.
func (e *examination) cleanUp(ctx context.Context) store.Finding {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var removals errgroup.Group
	for _, upload := range e.uploads {
		removals.Go(func() error { return e.bucket.Abort(ctx, upload) })
	}
	for key := range e.keys {
		removals.Go(func() error { return e.bucket.Delete(ctx, key) })
	}
	removalErr := removals.Wait()
	versionsErr := e.deleteVersions(ctx)

	finding := good("nothing is left behind")
	if err := cmp.Or(removalErr, versionsErr); err != nil {
		finding = risky("remove the objects, versions and uploads under "+e.bucket.opts.Prefix,
			"test objects are left behind: %v", err)
	}
	finding.Name = CleanUp
	return finding
}

// version is an old version of a key with its prefix, or a delete marker.
type version struct{ key, id string }

func (e *examination) deleteVersions(ctx context.Context) error {
	status, _ := e.versioningStatus(ctx) // the finding on versioning has told of any failure
	if status == "" {
		return nil
	}
	versions, err := e.listVersions(ctx)
	if err != nil {
		return err
	}
	b := e.bucket
	for _, found := range versions {
		op := &operation{key: found.key, vet: vetReceipt}
		err := b.do(ctx, bySDK(b, op, sdkCall[sdk.DeleteObjectInput, sdk.DeleteObjectOutput]{
			method: (*sdk.Client).DeleteObject,
			input:  &sdk.DeleteObjectInput{Bucket: &b.opts.Bucket, Key: &found.key, VersionId: &found.id},
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// listVersions needs one page: an examination writes a few dozen.
func (e *examination) listVersions(ctx context.Context) (versions []version, err error) {
	b := e.bucket
	add := func(listedKey, id *string) {
		key := unmask(aws.ToString(listedKey))
		if isListedAs(b.fullKey(controlKey), key) {
			key = b.fullKey(controlKey)
		}
		if strings.HasPrefix(key, b.opts.Prefix) {
			versions = append(versions, version{key: key, id: aws.ToString(id)})
		}
	}
	op := &operation{roots: anyResult}
	err = b.do(ctx, bySDK(b, op, sdkCall[sdk.ListObjectVersionsInput, sdk.ListObjectVersionsOutput]{
		method: (*sdk.Client).ListObjectVersions,
		input:  &sdk.ListObjectVersionsInput{Bucket: &b.opts.Bucket, Prefix: &b.opts.Prefix},
		read: func(output *sdk.ListObjectVersionsOutput) error {
			for _, listed := range output.Versions {
				add(listed.Key, listed.VersionId)
			}
			for _, listed := range output.DeleteMarkers {
				add(listed.Key, listed.VersionId)
			}
			return nil
		},
	}))
	return versions, err
}
