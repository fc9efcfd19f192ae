package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

const (
	roleARN          = "arn:aws:iam::111122223333:role/backup"
	accessPointARN   = "arn:aws:s3:us-east-1:111122223333:accesspoint/backup"
	accessPointAlias = "backup-hrzrlukc5m36ft7okagglf3gmwluquse1b-s3alias"
)

// accountCases are the hand-built requests and a copy, with all that an account can add to them.
func accountCases(bucket string) map[string]requestCase {
	const payer = types.RequestPayerRequester
	owner := new("111122223333")
	key := new("a")
	body := sampleBody(entry.MD5)
	sum := new(encodedSum(body.Checksum))
	upload := &entry.Upload{Key: "a", ID: "id"}
	from := &store.Origin{Bucket: bucket, Key: "b c", ETag: otherETag, Terms: store.Terms{Owner: "444455556666"}}
	source := "/" + bucket + "/b%20c"
	if bucket == accessPointARN {
		source = "arn%3Aaws%3As3%3Aus-east-1%3A111122223333%3Aaccesspoint/backup/object/b%20c"
	}
	return map[string]requestCase{
		"an object": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.Put(ctx, store.Target{Key: "a"}, body)) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.PutObject(ctx, &sdk.PutObjectInput{
					Bucket: &bucket, Key: key, Body: strings.NewReader(sampleBytes), ContentMD5: sum,
					ACL: types.ObjectCannedACLPublicRead, RequestPayer: payer, ExpectedBucketOwner: owner,
				}))
			},
			differences: []string{operationID, payloadHash, "Content-Type"},
		},
		"a part": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.PutPart(ctx, upload, 1, body)) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.UploadPart(ctx, &sdk.UploadPartInput{
					Bucket: &bucket, Key: key, UploadId: &upload.ID, PartNumber: new(int32(1)),
					Body: strings.NewReader(sampleBytes), ContentMD5: sum, RequestPayer: payer, ExpectedBucketOwner: owner,
				}))
			},
			differences: []string{operationID, payloadHash, "Content-Type"},
		},
		"a range": {
			ours: func(ctx context.Context, b *Bucket) error {
				return b.Read(ctx, entry.Ref{Key: "a", ETag: otherETag}, make([]byte, 1), 0)
			},
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.GetObject(ctx, &sdk.GetObjectInput{
					Bucket: &bucket, Key: key, Range: new("bytes=0-0"), IfMatch: new(quoted(otherETag)),
					RequestPayer: payer, ExpectedBucketOwner: owner,
				}))
			},
			differences: []string{operationID},
		},
		"headers": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.Head(ctx, "a")) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.HeadObject(ctx, &sdk.HeadObjectInput{
					Bucket: &bucket, Key: key, ChecksumMode: types.ChecksumModeEnabled, RequestPayer: payer, ExpectedBucketOwner: owner,
				}))
			},
		},
		"a listing": {
			ours: func(ctx context.Context, b *Bucket) error { return errorOnly(b.fetch(ctx, &listing{prefix: "a"})) },
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.ListObjectsV2(ctx, &sdk.ListObjectsV2Input{
					Bucket: &bucket, Prefix: key, EncodingType: types.EncodingTypeUrl, RequestPayer: payer, ExpectedBucketOwner: owner,
				}))
			},
		},
		"a copy": {
			ours: func(ctx context.Context, b *Bucket) error {
				return errorOnly(b.Copy(ctx, store.Target{Key: "a"}, from))
			},
			theirs: func(ctx context.Context, c *sdk.Client) error {
				return errorOnly(c.CopyObject(ctx, &sdk.CopyObjectInput{
					Bucket: &bucket, Key: key, CopySource: &source, CopySourceIfMatch: new(quoted(otherETag)),
					MetadataDirective: types.MetadataDirectiveReplace, ChecksumAlgorithm: types.ChecksumAlgorithmCrc64nvme,
					ACL: types.ObjectCannedACLPublicRead, RequestPayer: payer,
					ExpectedBucketOwner: owner, ExpectedSourceBucketOwner: &from.Terms.Owner,
				}))
			},
			differences: []string{operationID},
		},
	}
}

func TestAnAccountsRequestsAreThoseOfTheSDK(t *testing.T) {
	t.Parallel()
	for _, bucket := range []string{"bucket", accessPointARN, accessPointAlias} {
		pair := newRequestPair(t, func(o *Options) {
			o.Bucket = bucket
			o.ACL = "public-read"
			o.RequesterPays = true
			o.ExpectedBucketOwner = "111122223333"
		})
		for name, test := range accountCases(bucket) {
			pair.compare(t, bucket+", "+name, test)
		}
	}
}

func TestTheAgentsOwnObjectsAreOpenOnlyToTheBucketsOwner(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ prefix, key, setting, acl string }{
		{"p/", "a", "public-read", "public-read"},
		{"p/", ".sync-agent/catalog/a", "public-read", ""},
		{"p/", ".sync-agent/catalog/a", "bucket-owner-full-control", "bucket-owner-full-control"},
		{"p/", "d/.sync-agent/kept/a", "authenticated-read", ""},
		{"p/.sync-agent/catalog/", "a", "public-read", ""},
	} {
		pair := newRequestPair(t, func(o *Options) {
			o.Prefix = c.prefix
			o.ACL = c.setting
		})
		for name, write := range pair.waysToWrite(t, store.Target{Key: entry.Key(c.key)}) {
			if sent := pair.firstRequestOf(t, write)[aclHeader]; sent != c.acl {
				t.Errorf("%s of %s%s has the ACL %q", name, c.prefix, c.key, sent)
			}
		}
	}
}

func TestACopyKeepsToItsSourcesTerms(t *testing.T) {
	t.Parallel()
	source := mockBucket(t, "aws", nil, func(o *Options) {
		o.RequesterPays = true
		o.ExpectedBucketOwner = "444455556666"
	})
	from := source.Origin(entry.Ref{Key: "a"}, 1)
	pair := newRequestPair(t)
	upload := &entry.Upload{Key: "b", ID: "id"}
	sent := pair.firstRequestOf(t, func() error { return errorOnly(pair.bucket.CopyPart(t.Context(), upload, 1, 1, from)) })
	if sent[payerHeader] != "requester" || sent[sourceOwnerHeader] != "444455556666" || sent[ownerHeader] != "" {
		t.Errorf("sent %q", sent)
	}
	if mockBucket(t, "aws", nil, func(o *Options) { o.RoleARN = roleARN }).CanCopy(from) {
		t.Error("a role is taken to read what the keys alone can")
	}
}

func TestAnAliasMayBeTheBucketItself(t *testing.T) {
	t.Parallel()
	open := func(name string) *Bucket {
		return mockBucket(t, "aws", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<ListBucketResult><Contents><Key>a</Key><ETag>%s</ETag><Size>1</Size>
				<LastModified>2026-01-02T03:04:05.678Z</LastModified></Contents></ListBucketResult>`, otherETag)
		}, func(o *Options) { o.Bucket = name })
	}
	for name, want := range map[string]bool{accessPointAlias: true, "another-bucket": false} {
		if got := open("bucket").Overlaps(t.Context(), open(name)); got != want {
			t.Errorf("%s, which lists the same object, overlaps: %t", name, got)
		}
	}
}

func TestCredentialsThatMayNotListAreNotTakenForAWrongOwner(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "aws", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<Error><Code>AccessDenied</Code></Error>")
	}, func(o *Options) { o.ExpectedBucketOwner = "111122223333" })
	must(t, b.Check(t.Context()))
}

func TestARoleIsAskedOfTheRemotesOwnService(t *testing.T) {
	t.Parallel()
	for endpoint, want := range map[string]string{
		"":                              "https://sts.us-east-1.amazonaws.com/",
		"http://ceph.test:7480":         "http://ceph.test:7480/",
		"s3.eu-central-2.wasabisys.com": "https://sts.wasabisys.com/",
	} {
		b, err := Open(t.Context(), mockOptions(Remote{Endpoint: endpoint, RoleARN: roleARN}, ""))
		must(t, err)
		var asked []string
		b.transport.Proxy = func(r *http.Request) (*url.URL, error) {
			asked = append(asked, r.URL.String())
			return nil, context.Canceled // which the SDK does not retry
		}
		if _, err := b.credentials.get(t.Context()); err == nil || !slices.Equal(slices.Compact(asked), []string{want}) {
			t.Errorf("%q asked %q: %v", endpoint, asked, err)
		}
	}
}

func TestARefusalOfTheWholeAccountIsNoDenialOfOneKey(t *testing.T) {
	t.Parallel()
	for document, isDenial := range map[string]bool{
		"<Code>AccessDenied</Code><Message>Access Denied</Message>":                              true,
		"<Code>AccessDenied</Code><Message>Cannot upload files, storage cap exceeded.</Message>": false,
		"<Code>InvalidAccessKeyId</Code>":                                                        false,
		"<Code>UserSuspended</Code>":                                                             false,
	} {
		var methods []string
		b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
			methods = append(methods, r.Method)
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error>%s</Error>", document)
		})
		for range 2 {
			_, err := b.Head(pace.Impatient(t.Context()), "a")
			if errors.Is(err, store.ErrDenied) != isDenial || (entry.ClassOf(err) == entry.ThisEndpoint) == isDenial {
				t.Errorf("%s gave %v", document, err)
			}
		}
		if isDenial && !slices.Equal(methods, []string{"HEAD", "GET", "HEAD"}) {
			t.Errorf("a denial that is known took %q", methods)
		}
	}
}
