// Package s3 puts a bucket behind the store's interfaces.
//
// It uses the AWS SDK's credentials, endpoint resolver and signer, but not its
// per-call middleware, which costs more than a small upload itself and sends
// headers that several providers refuse. Every operation goes through call. What
// differs between providers is data, in one table.
//
// A listing has three layers: listing.go asks for one page, pages.go follows the
// cursors without trusting them, and list.go spreads a prefix over many listers.
// The files named examine are agent check's experiments; no job runs them.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
	"sync-agent/syncer/store"
)

// Addressing is where a request names its bucket.
type Addressing string

const (
	PathStyle    Addressing = "path"
	VirtualHosts Addressing = "virtual"
	// BucketDomain is for an endpoint whose host already stands for the bucket.
	BucketDomain Addressing = "domain"
)

// Checksum is what a remote sends with each body, in place of its profile's choice.
type Checksum string

const (
	ContentMD5 Checksum = "md5"
	CRC64NVME  Checksum = "crc64nvme"
)

// Conditions says what a remote does with conditional writes, in place of its profile.
type Conditions string

const (
	ConditionsEnforced    Conditions = "enforced"
	ConditionsUnsupported Conditions = "unsupported"
)

// Remote is a service and the way into it. What it leaves empty comes from the
// AWS CLI's variables and files, then from the provider's profile.
type Remote struct {
	Provider        string
	Endpoint        string
	Region          string
	Addressing      Addressing
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	Profile         string
	Anonymous       bool
	CAFile          string
	Proxy           string

	Checksum          Checksum
	ConditionalWrites Conditions
	DisableServerCopy bool
}

type Options struct {
	Remote
	Bucket string
	Prefix string     // empty, or ending in a slash
	Span   entry.Span // what List lists

	Naming               entry.Naming
	StorageClass         string
	ServerSideEncryption string
	KMSKeyID             string
	// DropLongHeaders leaves out the headers that the provider cannot hold, which otherwise fail their object.
	DropLongHeaders bool

	Pace *pace.Endpoint
	// Dial replaces the network, for tests.
	Dial socket.DialFunc
}

// Bucket is a prefix of a bucket, as a destination or a source.
type Bucket struct {
	opts        Options
	provider    Provider
	transport   *http.Transport
	signer      *v4.Signer
	credentials *credentials
	route       atomic.Pointer[route]
	// The kinds of Amazon's own endpoints that the AWS settings ask for.
	fips, dualStack bool

	// What the server has taught us.
	clockOffset  atomic.Int64 // nanoseconds by which its clock is ahead
	listV1       atomic.Bool
	listPlain    atomic.Bool
	noCreateOnly atomic.Bool
	foundEmpty   atomic.Pointer[time.Time]
	noIfMatch    atomic.Bool
}

// route is where requests go, and for which region they are signed.
type route struct {
	base   url.URL // of the bucket, without a final slash
	region string
}

// Open makes no request.
func Open(ctx context.Context, opts Options) (*Bucket, error) {
	if strings.Contains(opts.Bucket+opts.Endpoint, ".oss-dls.") {
		return nil, entry.Refusal("OSS-HDFS does not speak S3", "mount it with jindo-fuse DIR -ouri=oss://BUCKET.ENDPOINT/, and give agent sync that directory")
	}
	config, err := loadConfig(ctx, opts.Remote)
	if err != nil {
		return nil, err
	}
	b := &Bucket{credentials: &credentials{remote: opts.Remote, provider: config.Credentials}}
	b.signer = v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := b.configure(opts, &config); err != nil {
		return nil, err
	}
	if err := b.setRegion(ctx, b.opts.Region); err != nil {
		return nil, err
	}
	if err := b.connect(); err != nil {
		return nil, err
	}
	b.listV1.Store(b.provider.ListV1)
	b.listPlain.Store(b.provider.PlainListings)
	b.noCreateOnly.Store(b.provider.CreateOnly == Absent)
	b.noIfMatch.Store(b.provider.IfMatch == Absent)
	opts.Pace.SetProbe(b.probe)
	return b, nil
}

func (b *Bucket) setRegion(ctx context.Context, region string) error {
	params := sdk.EndpointParameters{Region: &region}
	if b.opts.Addressing != BucketDomain {
		params.Bucket = &b.opts.Bucket
		params.ForcePathStyle = new(b.opts.Addressing == PathStyle || b.opts.Addressing == "" && !b.provider.VirtualHosts)
	}
	if b.opts.Endpoint != "" {
		params.Endpoint = &b.opts.Endpoint
	} else {
		params.UseFIPS, params.UseDualStack = &b.fips, &b.dualStack
	}
	resolved, err := sdk.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, params)
	if err != nil {
		return entry.WithCure(fmt.Errorf("find the endpoint: %w", err), "check the bucket's name, the region and the endpoint")
	}
	resolved.URI.Path, resolved.URI.RawPath = strings.TrimSuffix(resolved.URI.Path, "/"), ""
	b.route.Store(&route{base: resolved.URI, region: region})
	return nil
}

// Endpoint names the service in the same way whatever the region or the keys.
func (b *Bucket) Endpoint() string { return cmp.Or(b.opts.Endpoint, "https://s3.amazonaws.com") }

// String is the location in full, and holds no secret.
func (b *Bucket) String() string { return b.Endpoint() + "/" + b.opts.Bucket + "/" + b.opts.Prefix }

func (b *Bucket) Provider() Provider { return b.provider }

func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func (b *Bucket) Traits() store.Traits {
	return store.Traits{
		KeepsMetadata: true,
		ETagIsContent: true,
		Conditional:   b.provider.CreateOnly == Enforced && !b.noCreateOnly.Load(),
	}
}

// A bucket has no folders of its own, and a write is durable once it is answered.
func (b *Bucket) Folders() store.Folders       { return nil }
func (b *Bucket) Flush(context.Context) error  { return nil }
func (b *Bucket) Finish(context.Context) error { return nil }

func (b *Bucket) Limits() store.Limits {
	limits := store.Limits{
		Checksum: b.provider.Checksum, MinPartSize: 5 * mib, MaxPartSize: b.provider.MaxPartSize, MaxParts: maxParts,
		MaxObjectSize: b.provider.MaxObjectSize, MaxCopySize: b.provider.MaxCopySize, CopiesParts: !b.provider.NoPartCopy,
		MetadataBytes: b.provider.MetadataBytes,
	}
	switch class := b.opts.StorageClass; {
	case strings.Contains(class, "GLACIER"), strings.Contains(class, "ARCHIVE"), class == "COLDLINE":
		limits.MinResendInterval = 24 * time.Hour
	case strings.HasSuffix(class, "_IA"), class == "LINE", class == "NEARLINE":
		limits.MinResendInterval = time.Hour
	}
	return limits
}
