package s3

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const unversioned = "a file that is damaged, emptied or encrypted at the source replaces its only copy at the next sync"

// KeepsVersions is false while versioning is suspended.
func (b *Bucket) KeepsVersions(ctx context.Context) (bool, error) {
	status, err := b.versioningStatus(ctx)
	return status == types.BucketVersioningStatusEnabled, err
}

// versioningStatus is empty if the bucket has never kept versions.
func (b *Bucket) versioningStatus(ctx context.Context) (status types.BucketVersioningStatus, err error) {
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
	if isRefusal(err) && !errors.Is(err, store.ErrDenied) {
		return "", nil // the server has no such feature
	}
	return status, err
}

// versioningStatus goes by the sample object if the credentials may not ask, or an access point does not tell.
func (e *examination) versioningStatus(ctx context.Context) (types.BucketVersioningStatus, error) {
	status, err := e.bucket.versioningStatus(ctx)
	untold := errors.Is(err, store.ErrDenied) || isAccessPoint(e.bucket.opts.Bucket)
	if untold && e.sample.VersionID != "" {
		return types.BucketVersioningStatusEnabled, nil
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
			"but agent restore --at brings its earlier versions back, until they are expired or pruned"), nil
	case status == "" && e.lacksVersioning(ctx):
		return risky("copy the bucket to one that keeps versions, if you need to go back in time",
			"the server cannot keep old versions: %s", unversioned), nil
	case status == types.BucketVersioningStatusSuspended:
		return risky(cure, "versioning is suspended: %s", unversioned), nil
	}
	return risky(cure, "the bucket keeps no old versions: %s", unversioned), nil
}

func (e *examination) lacksVersioning(ctx context.Context) bool {
	return isNotImplemented(e.bucket.listVersions(ctx, e.bucket.opts.Prefix, func([]entry.ObjectVersion) bool { return false }))
}

// oldVersion replaces an object, and reads the first one back. A job runs without that, so a failure only warns.
func (e *examination) oldVersion(ctx context.Context) (store.Finding, error) {
	const key entry.Key = "replaced"
	if e.sample.VersionID == "" {
		return store.Finding{}, nil
	}
	first := e.putSampleOperation(key)
	if err := e.bucket.do(ctx, first); err != nil {
		return store.Finding{}, err
	}
	if err := e.bucket.do(ctx, e.putOperation(key, bodyOf([]byte(strings.ToUpper(sampleBytes)), e.checksum()))); err != nil {
		return store.Finding{}, err
	}
	old := entry.Ref{Key: key, ETag: first.etag, VersionID: versionOf(first.reply.header), Noncurrent: true}
	got := make([]byte, len(sampleBytes))
	err := e.bucket.Read(ctx, old, got, 0)
	const cure = "let the query versionId through any proxy, and try agent restore --at before you rely on it"
	switch {
	case errors.Is(err, store.ErrDenied):
		return store.Finding{}, err
	case err != nil:
		return risky(cure, "an object that had been replaced could not be read: %v", err), nil
	case string(got) != sampleBytes:
		return risky(cure, "an object that had been replaced came back with other bytes"), nil
	}
	return good("an object that had been replaced was read back"), nil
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

func (e *examination) deleteVersions(ctx context.Context) error {
	status, _ := e.versioningStatus(ctx) // the finding on versioning has told of any failure
	if status == "" {
		return nil
	}
	b := e.bucket
	var versions []entry.ObjectVersion
	err := b.listVersions(ctx, b.opts.Prefix, func(page []entry.ObjectVersion) bool {
		versions = append(versions, page...)
		return true
	})
	if err != nil {
		return err
	}
	for _, version := range versions {
		if isListedAs(b.fullKey(controlKey), string(version.Key)) {
			version.Key = entry.Key(b.fullKey(controlKey))
		}
		if !strings.HasPrefix(string(version.Key), b.opts.Prefix) {
			continue
		}
		if err := b.deleteVersion(ctx, version.Ref()); err != nil {
			return err
		}
	}
	return nil
}
