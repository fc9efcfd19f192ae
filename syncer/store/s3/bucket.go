// Package s3 puts a bucket behind the store's interfaces.
//
// It uses the AWS SDK's credentials, endpoint resolver and signer, but not its
// per-call middleware, which costs more than a small upload itself and sends
// headers that several providers refuse. Every operation goes through call. What
// differs between providers is data, in one table.
package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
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
}

type Options struct {
	Remote
	Bucket string
	Prefix string // empty, or ending in a slash

	Naming               store.Naming
	StorageClass         string
	ServerSideEncryption string
	KMSKeyID             string

	Link *pace.Link
	// Dial replaces the network, for tests.
	Dial pace.DialFunc
}

// Bucket is a prefix of a bucket, as a destination or a source.
type Bucket struct {
	opts        Options
	provider    Provider
	transport   *http.Transport
	signer      *v4.Signer
	credentials *credentials
	route       atomic.Pointer[route]

	// What the server has taught us.
	clockOffset  atomic.Int64 // nanoseconds by which its clock is ahead
	listV1       atomic.Bool
	noCreateOnly atomic.Bool
	noIfMatch    atomic.Bool
}

// route is where requests go, and for which region they are signed.
type route struct {
	base   url.URL // of the bucket, without a final slash
	region string
}

// Open makes no request.
func Open(ctx context.Context, opts Options) (*Bucket, error) {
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
	b.noCreateOnly.Store(b.provider.CreateOnly == Absent)
	b.noIfMatch.Store(b.provider.IfMatch == Absent)
	opts.Link.SetProbe(b.probe)
	return b, nil
}

// configure fills in what the options leave open.
func (b *Bucket) configure(opts Options, config *aws.Config) error {
	if opts.Endpoint == "" && providers[opts.Provider].Endpoint == "" {
		opts.Endpoint = aws.ToString(sdk.NewFromConfig(*config).Options().BaseEndpoint)
	}
	if opts.Provider == "" {
		opts.Provider = "generic"
		if opts.Endpoint == "" {
			opts.Provider = "aws"
		}
	}
	var known bool
	if b.provider, known = LookupProvider(opts.Provider); !known {
		return entry.Refusal(fmt.Sprintf("provider %q is not known", opts.Provider), "use one of "+strings.Join(ProviderNames(), ", "))
	}
	opts.Region = cmp.Or(opts.Region, b.provider.DefaultRegion, config.Region)
	switch {
	case opts.Endpoint != "" || opts.Provider == "aws":
	case b.provider.Endpoint == "":
		return entry.Refusal("provider "+opts.Provider+" has no endpoint of its own", "set endpoint, or pass --endpoint URL")
	case opts.Region == "":
		return entry.Refusal(b.provider.Title+" needs a region", "set region, or pass --region NAME")
	default:
		opts.Endpoint = strings.Replace(b.provider.Endpoint, "%s", opts.Region, 1)
	}
	opts.Region = cmp.Or(opts.Region, "us-east-1")
	if opts.Endpoint != "" {
		var err error
		if opts.Endpoint, err = normalEndpoint(opts.Endpoint); err != nil {
			return err
		}
	}
	opts.StorageClass = strings.ToUpper(opts.StorageClass)
	if class, differs := b.provider.StorageClasses[opts.StorageClass]; differs && class == "" {
		return entry.Refusal(b.provider.Title+" has no storage class "+opts.StorageClass, "remove storageClass")
	} else if differs {
		opts.StorageClass = class
	}
	b.opts = opts
	return nil
}

// normalEndpoint gives each endpoint one spelling, since state belongs to it.
func normalEndpoint(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" {
		// The text is not repeated: it may hold a password.
		return "", entry.Refusal("the endpoint is not a plain http or https address", "write it as https://HOST or https://HOST:PORT")
	}
	defaultPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + strings.TrimRight(u.Path, "/"), nil
}

func (b *Bucket) setRegion(ctx context.Context, region string) error {
	params := sdk.EndpointParameters{Region: &region}
	if b.opts.Addressing != BucketDomain {
		params.Bucket = &b.opts.Bucket
		params.ForcePathStyle = new(b.opts.Addressing == PathStyle || b.opts.Addressing == "" && !b.provider.VirtualHosts)
	}
	if b.opts.Endpoint != "" {
		params.Endpoint = &b.opts.Endpoint
	}
	resolved, err := sdk.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, params)
	if err != nil {
		return entry.WithCure(fmt.Errorf("find the endpoint: %w", err), "check the bucket's name, the region and the endpoint")
	}
	resolved.URI.Path, resolved.URI.RawPath = strings.TrimSuffix(resolved.URI.Path, "/"), ""
	b.route.Store(&route{base: resolved.URI, region: region})
	return nil
}

func (b *Bucket) connect() error {
	tlsConfig := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caFile := cmp.Or(b.opts.CAFile, os.Getenv("AWS_CA_BUNDLE")); caFile != "" && b.route.Load().base.Scheme == "https" {
		pem, err := os.ReadFile(caFile)
		if tlsConfig.RootCAs = x509.NewCertPool(); err == nil && !tlsConfig.RootCAs.AppendCertsFromPEM(pem) {
			err = errors.New(caFile + " holds no certificate")
		}
		if err != nil {
			return entry.WithCure(fmt.Errorf("read the CA file: %w", err), "point caFile or AWS_CA_BUNDLE at a PEM file")
		}
	}
	dial := b.opts.Dial
	if dial == nil {
		dial = pace.Dialer().DialContext
	}
	b.transport = b.opts.Link.Transport(dial, tlsConfig)
	if b.opts.Proxy != "" {
		proxy, err := url.Parse(b.opts.Proxy)
		if err != nil || proxy.Host == "" {
			return entry.Refusal("the proxy is not an address", "write it as http://HOST:PORT")
		}
		b.transport.Proxy = http.ProxyURL(proxy)
	}
	return nil
}

// Endpoint names the service in the same way whatever the region or the keys.
func (b *Bucket) Endpoint() string { return cmp.Or(b.opts.Endpoint, "https://s3.amazonaws.com") }

// String is the location in full, and holds no secret.
func (b *Bucket) String() string { return b.Endpoint() + "/" + b.opts.Bucket + "/" + b.opts.Prefix }

func (b *Bucket) Provider() Provider { return b.provider }

func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func (b *Bucket) Limits() store.Limits {
	limits := store.Limits{
		Checksum: b.provider.Checksum, MinPartSize: 5 * mib, MaxPartSize: b.provider.MaxPartSize, MaxParts: 10_000,
		MaxObjectSize: b.provider.MaxObjectSize, MaxCopySize: b.provider.MaxCopySize, CopiesParts: !b.provider.NoPartCopy,
		MetadataBytes: b.provider.MetadataBytes, Conditional: b.provider.CreateOnly == Enforced && !b.noCreateOnly.Load(),
	}
	switch class := b.opts.StorageClass; {
	case strings.Contains(class, "GLACIER"), strings.Contains(class, "ARCHIVE"), class == "COLDLINE":
		limits.MinResendInterval = 24 * time.Hour
	case strings.HasSuffix(class, "_IA"), class == "LINE", class == "NEARLINE":
		limits.MinResendInterval = time.Hour
	}
	return limits
}
