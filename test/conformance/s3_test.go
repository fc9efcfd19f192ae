package conformance

import (
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
	"sync-agent/syncer/store/storetest"
	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
	"sync-agent/watcher/filter"
)

const prefix = "some/prefix/"

func openBucket(t *testing.T, bucket *rig.Bucket) *s3.Bucket {
	t.Helper()
	// What lies beside the prefix must never show.
	bucket.Put("some/prefix-of-another/f", "not ours")
	opened, err := s3.Open(t.Context(), s3.Options{
		Remote: s3.Remote{
			Provider: bucket.Provider(), Endpoint: bucket.Endpoint(), Region: s3server.Region,
			AccessKeyID: s3server.AccessKey, SecretAccessKey: s3server.SecretKey,
		},
		Bucket: bucket.Name,
		Prefix: prefix,
		Pace:   pace.NewEndpoint(pace.Options{OutageTimeout: rig.Patience}),
	})
	rig.Must(t, err)
	t.Cleanup(opened.Close)
	return opened
}

func TestABucketAsADestination(t *testing.T) {
	t.Parallel()
	var lacks []storetest.Lack
	if s3server.ChosenKind() == s3server.SeaweedFS {
		lacks = append(lacks, storetest.NewHeadersOnCopies)
	}
	storetest.Destination(t, func(t *testing.T, _ store.Source) store.Destination {
		return openBucket(t, rig.NewBucket(t))
	}, lacks...)
}

func TestABucketAsASource(t *testing.T) {
	t.Parallel()
	storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
		bucket := rig.NewBucket(t)
		write := func(path entry.Path, text string) { bucket.Put(prefix+string(path), text) }
		for path, text := range files {
			write(path, text)
		}
		return &s3.Source{Bucket: openBucket(t, bucket), Filter: rules}, write
	})
}
