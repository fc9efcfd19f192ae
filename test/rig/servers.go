package rig

import (
	"crypto/rand"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"sync-agent/test/rig/s3server"
)

// Target is where an agent can be pointed: a Bucket's server, or a Proxy in front of it.
type Target interface {
	Endpoint() string
	Provider() string
}

// ServerKind is the real server that this run of the tests uses.
func ServerKind() s3server.Kind { return s3server.ChosenKind() }

var (
	firstServer  = plainServer(s3server.FirstVariable)
	secondServer = plainServer(s3server.SecondVariable)
	tlsServer    = sync.OnceValues(startTLSServer)
)

// servers has one of each kind, which starts on first use.
var servers = func() map[s3server.Kind]func() (*s3server.Server, error) {
	all := map[s3server.Kind]func() (*s3server.Server, error){}
	for _, kind := range s3server.Kinds {
		all[kind] = sync.OnceValues(func() (*s3server.Server, error) { return s3server.Start(kind, scratch(), nil) })
	}
	all[ServerKind()] = firstServer
	return all
}()

// plainServer gives the server that the variable names, or else starts one on first use.
func plainServer(variable string) func() (*s3server.Server, error) {
	return sync.OnceValues(func() (*s3server.Server, error) {
		if endpoint := os.Getenv(variable); endpoint != "" {
			filer := os.Getenv(variable + s3server.FilerSuffix)
			return &s3server.Server{Endpoint: endpoint, Client: s3server.NewClient(endpoint, nil), Filer: filer}, nil
		}
		return s3server.Start(ServerKind(), scratch(), nil)
	})
}

func startTLSServer() (*s3server.Server, error) {
	cert, err := certificate()
	if err != nil {
		return nil, err
	}
	return s3server.Start(ServerKind(), scratch(), cert)
}

// NewBucket returns an empty bucket on the real server, over HTTP.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	return realBucket(t, ServerKind(), firstServer)
}

// NewBucketOn is NewBucket for a server of that kind, whichever this run uses. Only Versity Gateway
// is sure to be installed, so a test that names another needs a build tag.
func NewBucketOn(t testing.TB, kind s3server.Kind) *Bucket {
	t.Helper()
	return realBucket(t, kind, servers[kind])
}

// NewVersionedBucket is NewBucket for one that keeps old versions.
func NewVersionedBucket(t testing.TB) *Bucket {
	t.Helper()
	bucket := NewBucket(t)
	bucket.KeepVersions()
	return bucket
}

// NewLockableBucket is NewVersionedBucket for one with Object Lock, and nothing locked yet.
func NewLockableBucket(t testing.TB) *Bucket {
	t.Helper()
	return realBucket(t, ServerKind(), firstServer, func(input *s3.CreateBucketInput) { input.ObjectLockEnabledForBucket = new(true) })
}

// NewTLSBucket returns an empty bucket on a real server that speaks TLS.
func NewTLSBucket(t testing.TB) *Bucket {
	t.Helper()
	return realBucket(t, ServerKind(), tlsServer)
}

// NewSecondBucket returns an empty bucket on a real server that knows nothing of NewBucket's.
func NewSecondBucket(t testing.TB) *Bucket {
	t.Helper()
	return realBucket(t, ServerKind(), secondServer)
}

// NewFakeBucket returns an empty bucket in memory, for keys that a disk cannot hold, such as "a" beside
// "a/b". The fake checks no signatures.
func NewFakeBucket(t testing.TB) *Bucket {
	t.Helper()
	server := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
	t.Cleanup(server.Close)
	return createBucket(t, server.URL, "generic", s3server.NewClient(server.URL, nil))
}

// NewFullFeaturedBucket is on the real server, unless that is SeaweedFS, which keeps no metadata on markers,
// does not date open uploads, and refuses a file where a folder was.
func NewFullFeaturedBucket(t testing.TB) *Bucket {
	t.Helper()
	if ServerKind() == s3server.SeaweedFS {
		return NewFakeBucket(t)
	}
	return NewBucket(t)
}

func realBucket(
	t testing.TB, kind s3server.Kind, shared func() (*s3server.Server, error), options ...func(*s3.CreateBucketInput),
) *Bucket {
	t.Helper()
	server, err := shared()
	Must(t, err)
	bucket := createBucket(t, server.Endpoint, kind.Provider(), server.Client, options...)
	Must(t, server.KeepEmptyFolders(t.Context(), bucket.Name))
	return bucket
}

func createBucket(t testing.TB, endpoint, provider string, client *s3.Client, options ...func(*s3.CreateBucketInput)) *Bucket {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:12])
	input := &s3.CreateBucketInput{Bucket: &name}
	for _, option := range options {
		option(input)
	}
	_, err := client.CreateBucket(t.Context(), input)
	Must(t, err)
	return &Bucket{Name: name, Client: client, t: t, endpoint: endpoint, provider: provider}
}

// gateway is a Target in front of another.
type gateway struct {
	Target
	endpoint string
}

func (g gateway) Endpoint() string { return g.endpoint }

// BehindNginx puts a real nginx in front of a server. The directives, such as "client_max_body_size 6m", are added to its own.
func BehindNginx(t testing.TB, upstream Target, directives ...string) Target {
	t.Helper()
	nginx, err := s3server.StartNginx(upstream.Endpoint(), scratch(), directives...)
	Must(t, err)
	t.Cleanup(nginx.Stop)
	return gateway{Target: upstream, endpoint: nginx.Endpoint}
}
