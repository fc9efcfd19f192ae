package conformance

import (
	"cmp"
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

// server is a way to a kind of server.
type server struct {
	kind     s3server.Kind
	provider string
	endpoint string // empty for the server's own
}

var chosenServer = server{kind: rig.ServerKind(), provider: rig.ServerKind().Provider()}

var lacks = map[s3server.Kind][]storetest.Lack{
	s3server.SeaweedFS: {storetest.NewHeadersOnCopies},
	s3server.Moto:      {storetest.ChecksBeforeStoring, storetest.DatesOfUploads},
}

func (s server) open(t *testing.T, bucket *rig.Bucket) *s3.Bucket {
	t.Helper()
	// What lies beside the prefix must never show.
	bucket.Put("some/prefix-of-another/f", "not ours")
	opened, err := s3.Open(t.Context(), s3.Options{
		Remote: s3.Remote{
			Provider: s.provider, Endpoint: cmp.Or(s.endpoint, bucket.Endpoint()), Region: s3server.Region,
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

func TestABucketAsADestination(t *testing.T) { chosenServer.conformsAsDestination(t) }
func TestABucketAsASource(t *testing.T)      { chosenServer.conformsAsSource(t) }

func (s server) conformsAsDestination(t *testing.T) {
	t.Parallel()
	storetest.Destination(t, func(t *testing.T, _ store.Source) store.Destination {
		return s.open(t, rig.NewBucketOn(t, s.kind))
	}, lacks[s.kind]...)
}

func (s server) conformsAsSource(t *testing.T) {
	t.Parallel()
	storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
		bucket := rig.NewBucketOn(t, s.kind)
		write := func(path entry.Path, text string) { bucket.Put(prefix+string(path), text) }
		for path, text := range files {
			write(path, text)
		}
		return &s3.Source{Bucket: s.open(t, bucket), Filter: rules}, write
	})
}
