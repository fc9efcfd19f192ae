// Package s3 puts a bucket behind the store's interfaces.
//
// Every call is an operation (operation.go). The SDK's client builds its request and
// parses its reply (client.go), except on the hot path: object and part bodies, HEAD and
// listings are built by hand (request.go), as the SDK's middleware costs more than a small
// upload. Both kinds share one way to be paced, signed and sent, and one test of whether
// a reply is the store's own (evidence.go). What differs between providers is a table.
//
// A listing has three layers: listing.go asks for one page, pages.go follows the
// cursors without trusting them, and list.go spreads a prefix over many listers.
// The files named examine are agent check's experiments; no job runs them.
package s3

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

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
	learned         learned
	// begunWithout has, by its ID, the store.Meta of an open upload that lacks something.
	begunWithout sync.Map
}

// learned is what the server's replies have shown about it.
type learned struct {
	clockOffset     atomic.Int64 // nanoseconds by which its clock is ahead
	listV1          atomic.Bool
	listPlain       atomic.Bool
	listByDirectory atomic.Bool // flat listings are denied
	hasVersions     atomic.Bool // a reply has had a version's ID
	readsDenied     atomic.Bool // the last read of an object was refused for want of permission
	noCreateOnly    atomic.Bool
	noIfMatch       atomic.Bool
	software        atomic.Pointer[software]
	listsLossily    atomic.Pointer[bool]
	probed          atomic.Pointer[completeProbe]

	otherIfMatch atomic.Bool
	largestBody  atomic.Int64 // zero until a gateway has refused one for its size
	echoes       echoes
	// wroteWithoutCondition is set once a write has got through after its condition was dropped.
	wroteWithoutCondition atomic.Bool
	// cannotLookByListing is set once a listing could not stand in for a denied HEAD.
	cannotLookByListing atomic.Bool
	blindWriteNotice    sync.Once

	kept, refused    sync.Map // sets of features
	tagsNeedNoAsking atomic.Bool
}

// Open makes no request.
func Open(ctx context.Context, opts Options) (*Bucket, error) {
	if strings.Contains(opts.Bucket+opts.Endpoint, ".oss-dls.") {
		return nil, entry.Refusal("OSS-HDFS does not speak S3",
			"mount it with jindo-fuse DIR -ouri=oss://BUCKET.ENDPOINT/, and give agent sync that directory")
	}
	opts.Region = cmp.Or(regionOfARN(opts.Bucket), opts.Region)
	config, err := loadConfig(ctx, opts.Remote)
	if err != nil {
		return nil, err
	}
	b := &Bucket{signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })}
	if err := b.configure(opts, &config); err != nil {
		return nil, err
	}
	if err := b.setRegion(ctx, b.opts.Region); err != nil {
		return nil, err
	}
	if err := b.connect(); err != nil {
		return nil, err
	}
	b.credentials, err = b.newCredentials(&config)
	if err != nil {
		return nil, err
	}
	if err := b.Recall(ctx, entry.Quirks{}); err != nil {
		return nil, err
	}
	opts.Pace.SetProbe(func(ctx context.Context) error {
		_, err := b.probe(ctx)
		return err
	})
	opts.Pace.WatchForSilence()
	return b, nil
}

// Endpoint names the service in the same way whatever the region or the keys.
func (b *Bucket) Endpoint() string { return cmp.Or(b.opts.Endpoint, "https://s3.amazonaws.com") }

// String is the location in full, and holds no secret.
func (b *Bucket) String() string { return b.Endpoint() + "/" + b.opts.Bucket + "/" + b.opts.Prefix }

func (b *Bucket) Provider() Provider { return b.provider }

func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func (b *Bucket) Traits() store.Traits {
	return store.Traits{
		KeepsMetadata:       true,
		FlatKeys:            len(b.provider.Domains) > 0, // a server that an operator runs may be on a file system
		NestsKeys:           b.nestsKeys(),
		ETagIsContent:       true,
		ListsDeletedMarkers: b.isSeaweedFS(),
		Conditional:         b.enforcesCreateOnly(),
		CreatesUnseen:       b.createsUnseen(),
	}
}

func (b *Bucket) enforcesCreateOnly() bool {
	return b.provider.CreateOnly == Enforced && !b.learned.noCreateOnly.Load()
}

// createsUnseen is false of MinIO, though it enforces conditions: there a new "a" would hide all of "a/".
func (b *Bucket) createsUnseen() bool { return b.provider.isAmazon() && b.enforcesCreateOnly() }

// A bucket has no folders of its own, and a write is durable once it is answered.
func (b *Bucket) Folders() store.Folders       { return nil }
func (b *Bucket) Flush(context.Context) error  { return nil }
func (b *Bucket) Finish(context.Context) error { return nil }

func (b *Bucket) Limits() store.Limits {
	return store.Limits{
		Checksum:          b.provider.Checksum,
		MinPartSize:       minPartSize,
		MaxPartSize:       b.provider.MaxPartSize,
		LargestBody:       b.learned.largestBody.Load(),
		MaxParts:          maxParts,
		MaxObjectSize:     b.provider.MaxObjectSize,
		MaxCopySize:       b.provider.MaxCopySize,
		CopiesParts:       !b.provider.NoPartCopy,
		StreamsParts:      b.provider.Trailers && b.provider.Checksum == entry.CRC64NVME,
		MetadataBytes:     b.provider.MetadataBytes,
		MinResendInterval: minResendInterval(b.opts.StorageClass),
	}
}

func minResendInterval(storageClass string) time.Duration {
	switch {
	case strings.Contains(storageClass, "GLACIER"), strings.Contains(storageClass, "ARCHIVE"), storageClass == "COLDLINE":
		return 24 * time.Hour
	case strings.HasSuffix(storageClass, "_IA"), storageClass == "LINE", storageClass == "NEARLINE":
		return time.Hour
	}
	return 0
}

// fullKey puts the prefix before a key.
func (b *Bucket) fullKey(key entry.Key) string { return b.opts.Prefix + string(key) }

// notify tells the user of something amiss that fails nothing.
func (b *Bucket) notify(news string) {
	if observer := b.opts.Pace.Observer; observer != nil {
		observer.Noticed(news)
	}
}
