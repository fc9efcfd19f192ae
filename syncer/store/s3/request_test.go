package s3

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// wireRequest is a request as a server gets it, by field: "path", "body", "?name" for the query, or a header's name.
type wireRequest map[string]string

func wireRequestOf(r *http.Request) wireRequest {
	body, _ := io.ReadAll(r.Body)
	fields := wireRequest{"method": r.Method, "host": r.Host, "path": r.URL.EscapedPath(), "body": string(body)}
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			fields["?"+name] = value
		}
	}
	for name, values := range r.Header {
		fields[name] = strings.Join(values, ",")
	}
	// Both are signed, but not at the same moment.
	fields["Authorization"], _, _ = strings.Cut(fields["Authorization"], "/")
	delete(fields, "X-Amz-Date")
	return fields
}

// differences names the fields that are not the same in both.
func (w wireRequest) differences(other wireRequest) (names []string) {
	both := maps.Clone(w)
	maps.Copy(both, other)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if w[name] != other[name] {
			names = append(names, name)
		}
	}
	return names
}

// requestPair has one server see the agent's request and that of the SDK's client, as it comes.
type requestPair struct {
	bucket *Bucket
	client *sdk.Client
	seen   []wireRequest
}

func withStorageSettings(o *Options) {
	o.StorageClass = "STANDARD_IA"
	o.ServerSideEncryption = "aws:kms"
	o.KMSKeyID = "key"
}

func newRequestPair(t *testing.T, edits ...func(*Options)) *requestPair {
	t.Helper()
	pair := &requestPair{}
	pair.bucket = mockBucket(t, "aws", func(w http.ResponseWriter, r *http.Request) {
		pair.seen = append(pair.seen, wireRequestOf(r))
		refuse(w, http.StatusForbidden, "AccessDenied")
	}, edits...)
	pair.client = sdk.New(sdk.Options{
		Region:       "us-east-1",
		BaseEndpoint: &pair.bucket.opts.Endpoint,
		UsePathStyle: pair.bucket.opts.Addressing == PathStyle,
		Credentials:  aws.CredentialsProviderFunc(pair.bucket.credentials.get),
		HTTPClient:   &http.Client{Transport: pair.bucket.transport},

		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
	return pair
}

// firstRequestOf leaves out those with which the agent looks into the server's refusal.
func (p *requestPair) firstRequestOf(t *testing.T, call func() error) wireRequest {
	t.Helper()
	p.seen = nil
	wantError(t, call(), "403")
	return p.seen[0]
}

func (p *requestPair) compare(t *testing.T, name string, test requestCase) {
	t.Helper()
	ours := p.firstRequestOf(t, func() error { return test.ours(t.Context(), p.bucket) })
	theirs := p.firstRequestOf(t, func() error { return test.theirs(t.Context(), p.client) })
	want := slices.Sorted(slices.Values(slices.Concat(sdkExtras, test.differences)))
	if got := ours.differences(theirs); !slices.Equal(got, want) {
		t.Errorf("%s: they differ in %q\n ours: %q\nSDK's: %q", name, got, ours, theirs)
	}
}

// waysToWrite are the calls that give an object its headers.
func (p *requestPair) waysToWrite(t *testing.T, target store.Target) map[string]func() error {
	b := p.bucket
	origin := b.Origin(entry.Ref{Key: "b"}, 1)
	origin.JustSeen = true
	return map[string]func() error{
		"put":   func() error { return putSample(t, b, target) },
		"copy":  func() error { return errorOnly(b.Copy(t.Context(), target, origin)) },
		"begin": func() error { return errorOnly(b.Begin(t.Context(), target, &entry.Upload{})) },
	}
}

// sdkExtras differ in every request. Google refuses a signed Accept-Encoding, and no server needs the rest.
var sdkExtras = []string{"Accept-Encoding", "Amz-Sdk-Invocation-Id", "Amz-Sdk-Request", "User-Agent"}

const (
	// operationID names the operation in the query, which Google refuses.
	operationID = "?x-id"
	// payloadHash costs the SDK a pass over the body without TLS. The agent's checksum header is signed instead.
	payloadHash = payloadHashHeader
)

type requestCase struct {
	ours        func(context.Context, *Bucket) error
	theirs      func(context.Context, *sdk.Client) error
	differences []string // besides sdkExtras
}

func errorOnly[T any](_ T, err error) error { return err }

func requestCases(key string) map[string]requestCase {
	bucket := new("bucket")
	md5Body := sampleBody(entry.MD5)
	crcBody := sampleBody(entry.CRC64NVME)
	upload := &entry.Upload{Key: entry.Key(key), ID: "a+b /="}
	meta := store.Meta{
		Headers: map[string]string{"Content-Type": "text/plain", "Cache-Control": "no-store"},
		User:    map[string]string{"mode": "0100640", "note": "a  b"},
	}
	put := func(body store.Body, condition store.Condition) func(context.Context, *Bucket) error {
		return func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Put(ctx, store.Target{Key: upload.Key, Meta: meta, Condition: condition}, body))
		}
	}
	putInput := func() *sdk.PutObjectInput {
		return &sdk.PutObjectInput{
			Bucket: bucket, Key: &key, Body: strings.NewReader(sampleBytes),
			ContentType: new("text/plain"), CacheControl: new("no-store"), Metadata: meta.User,
			StorageClass:         types.StorageClassStandardIa,
			ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new("key"),
		}
	}
	list := func(l listing) func(context.Context, *Bucket) error {
		return func(ctx context.Context, b *Bucket) error { return errorOnly(b.fetch(ctx, &l)) }
	}
	return map[string]requestCase{
		"a new object": {
			ours: put(crcBody, store.Condition{IfAbsent: true}),
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := putInput()
				input.ChecksumCRC64NVME = new(encodedSum(crcBody.Checksum))
				input.IfNoneMatch = new("*")
				return errorOnly(c.PutObject(ctx, input))
			},
			differences: []string{operationID, payloadHash},
		},
		"a replacement": {
			ours: put(md5Body, store.Condition{IfETag: otherETag}),
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := putInput()
				input.ContentMD5 = new(encodedSum(md5Body.Checksum))
				input.IfMatch = new(quoted(otherETag))
				return errorOnly(c.PutObject(ctx, input))
			},
			differences: []string{operationID, payloadHash},
		},
		"a part": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.PutPart(ctx, upload, 7, crcBody)) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.UploadPart(ctx, &sdk.UploadPartInput{
					Bucket: bucket, Key: &key, UploadId: &upload.ID, PartNumber: new(int32(7)),
					Body: strings.NewReader(sampleBytes), ChecksumCRC64NVME: new(encodedSum(crcBody.Checksum)),
				}))
			},
			// A part has no type of its own.
			differences: []string{operationID, payloadHash, "Content-Type"},
		},
		"a range": {
			ours: func(ctx context.Context, b *Bucket) error {
				return b.Read(ctx, entry.Ref{Key: upload.Key, ETag: otherETag}, make([]byte, 3), 5)
			},
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.GetObject(ctx, &sdk.GetObjectInput{
					Bucket: bucket, Key: &key, Range: new("bytes=5-7"), IfMatch: new(quoted(otherETag)),
				}))
			},
			differences: []string{operationID},
		},
		"a range of a version": {
			ours: func(ctx context.Context, b *Bucket) error {
				return b.Read(ctx, entry.Ref{Key: upload.Key, VersionID: "v+1"}, make([]byte, 3), 5)
			},
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := &sdk.GetObjectInput{Bucket: bucket, Key: &key, Range: new("bytes=5-7"), VersionId: new("v+1")}
				return errorOnly(c.GetObject(ctx, input))
			},
			differences: []string{operationID},
		},
		"a small object": {
			ours: func(ctx context.Context, b *Bucket) error {
				_, _, err := (&Source{Bucket: b}).describe(ctx, entry.Ref{Key: upload.Key}, 1)
				return err
			},
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := &sdk.GetObjectInput{Bucket: bucket, Key: &key, ChecksumMode: types.ChecksumModeEnabled}
				return errorOnly(c.GetObject(ctx, input))
			},
			differences: []string{operationID},
		},
		"headers": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.Head(ctx, upload.Key)) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := &sdk.HeadObjectInput{Bucket: bucket, Key: &key, ChecksumMode: types.ChecksumModeEnabled}
				return errorOnly(c.HeadObject(ctx, input))
			},
		},
		"a listing by token": {
			ours: list(listing{prefix: key, byDirectory: true, token: "t+ 1", pageSize: 2}),
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.ListObjectsV2(ctx, &sdk.ListObjectsV2Input{
					Bucket: bucket, Prefix: &key, EncodingType: types.EncodingTypeUrl,
					Delimiter: new("/"), ContinuationToken: new("t+ 1"), MaxKeys: new(int32(2)),
				}))
			},
		},
		"a listing from a key": {
			ours: list(listing{marker: key}),
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.ListObjectsV2(ctx, &sdk.ListObjectsV2Input{
					Bucket: bucket, Prefix: new(""), EncodingType: types.EncodingTypeUrl, StartAfter: &key,
				}))
			},
		},
		"a listing by marker": {
			ours: list(listing{prefix: key, marker: key, v1: true}),
			theirs: func(ctx context.Context, c *sdk.Client) error {
				input := &sdk.ListObjectsInput{Bucket: bucket, Prefix: &key, EncodingType: types.EncodingTypeUrl, Marker: &key}
				return errorOnly(c.ListObjects(ctx, input))
			},
		},
		// The SDK builds this one for the agent too, which then changes nothing else in it.
		"a deletion": {
			ours: func(ctx context.Context, b *Bucket) error { return b.Delete(ctx, upload.Key) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: bucket, Key: &key}))
			},
			differences: []string{operationID},
		},
	}
}

func TestHandBuiltRequestsAreThoseOfTheSDK(t *testing.T) {
	t.Parallel()
	for _, addressing := range []Addressing{PathStyle, VirtualHosts} {
		pair := newRequestPair(t, withStorageSettings, func(o *Options) { o.Addressing = addressing })
		for _, key := range []string{"d/plain", "a b+c%20#?&=é~*'\r", "/a//b/./c"} {
			for name, test := range requestCases(key) {
				pair.compare(t, fmt.Sprintf("%s, %s, %q", name, addressing, key), test)
			}
		}
	}
}

func TestEveryWayToWriteSendsTheSameMetadata(t *testing.T) {
	t.Parallel()
	pair := newRequestPair(t, withStorageSettings)
	b := pair.bucket
	target := store.Target{Key: "a", Meta: store.Meta{
		Headers: map[string]string{"Content-Type": "text/plain", "Content-Encoding": "gzip", "Expires": "0"},
		User:    map[string]string{"mode": "0100640", "note": "a  b", "empty": ""},
	}}
	for name, write := range pair.waysToWrite(t, target) {
		request := pair.firstRequestOf(t, write)
		described := http.Header{}
		b.describe(described, target)
		for header, values := range described {
			if got, sent := request[http.CanonicalHeaderKey(header)]; !sent || got != values[0] {
				t.Errorf("%s: %s is %q, want %q", name, header, got, values[0])
			}
		}
	}
}
