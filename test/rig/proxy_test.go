package rig_test

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// client makes single attempts through a proxy.
type client struct {
	*s3.Client
	t      *testing.T
	bucket *string
}

func proxied(t *testing.T) (*rig.Bucket, *rig.Proxy, client) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	return bucket, proxy, connect(t, proxy, bucket)
}

func connect(t *testing.T, proxy *rig.Proxy, bucket *rig.Bucket) client {
	options := s3server.NewClient(proxy.Endpoint(), rig.Certificate(t)).Options()
	options.Retryer = aws.NopRetryer{}
	return client{s3.New(options), t, &bucket.Name}
}

func (c client) put(key, body string) error {
	digest := md5.Sum([]byte(body)) // the one checksum that every server enforces
	_, err := c.PutObject(c.t.Context(), &s3.PutObjectInput{
		Bucket: c.bucket, Key: &key, Body: strings.NewReader(body),
		ContentMD5: aws.String(base64.StdEncoding.EncodeToString(digest[:])),
	})
	return err
}

func (c client) get(key string) (string, error) {
	object, err := c.GetObject(c.t.Context(), &s3.GetObjectInput{Bucket: c.bucket, Key: &key})
	if err != nil {
		return "", err
	}
	defer object.Body.Close()
	body, err := io.ReadAll(object.Body)
	return string(body), err
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

func TestProxyKeepsSignaturesValid(t *testing.T) {
	t.Parallel()
	files := rig.Files{"a b+c%20#?é\u3000&=": "odd", "empty": "", "dir/large": rig.Random(1, rig.MiB)}
	for _, newProxy := range []func(testing.TB, rig.Target) *rig.Proxy{rig.NewProxy, rig.NewTLSProxy} {
		for _, bucket := range []*rig.Bucket{rig.NewBucket(t), rig.NewTLSBucket(t)} {
			proxy := newProxy(t, bucket)
			for key, body := range files {
				rig.Must(t, connect(t, proxy, bucket).put(key, body))
				log := proxy.On(s3op.PutObject).Key(key).Requests()
				if len(log) != 1 || log[0].Size != int64(len(body)) || log[0].Status != 200 {
					t.Errorf("the log of %q is %+v", key, log)
				}
			}
			bucket.WantFiles("", files)
		}
	}
}

func TestProxyNamesMultipartOperations(t *testing.T) {
	bucket, proxy, c := proxied(t)
	key := aws.String("large")
	upload, err := c.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: c.bucket, Key: key})
	rig.Must(t, err)
	part, err := c.UploadPart(t.Context(), &s3.UploadPartInput{
		Bucket: c.bucket, Key: key, UploadId: upload.UploadId, PartNumber: aws.Int32(1), Body: strings.NewReader("part"),
	})
	rig.Must(t, err)
	_, err = c.ListParts(t.Context(), &s3.ListPartsInput{Bucket: c.bucket, Key: key, UploadId: upload.UploadId})
	rig.Must(t, err)
	if open := bucket.Uploads(); !slices.Equal(open, []rig.Upload{{Key: *key, ID: *upload.UploadId}}) {
		t.Errorf("open uploads are %v", open)
	}
	_, err = c.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
		Bucket: c.bucket, Key: key, UploadId: upload.UploadId,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{PartNumber: aws.Int32(1), ETag: part.ETag}}},
	})
	rig.Must(t, err)
	_, err = c.CopyObject(t.Context(), &s3.CopyObjectInput{
		Bucket: c.bucket, Key: aws.String("copy"), CopySource: aws.String(bucket.Name + "/large"),
	})
	rig.Must(t, err)

	var got []string
	for _, r := range proxy.Requests() {
		got = append(got, fmt.Sprint(r.Op, " ", r.Key, " ", r.Part))
	}
	want := []string{
		"CreateMultipartUpload large 0", "UploadPart large 1", "ListParts large 0",
		"CompleteMultipartUpload large 0", "CopyObject copy 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the log is %q, want %q", got, want)
	}
}

func TestRulesCountMatchingRequests(t *testing.T) {
	bucket, proxy, c := proxied(t)
	proxy.On(s3op.PutObject).Key("a").Nth(2).Do(rig.Fail(503, "SlowDown"))
	proxy.On().Key("b").Times(2).Do(rig.Fail(403, "AccessDenied"))
	var got []string
	for _, key := range []string{"a", "b", "a", "b", "a", "b"} {
		got = append(got, errorCode(c.put(key, key)))
	}
	if want := []string{"", "AccessDenied", "SlowDown", "AccessDenied", "", ""}; !slices.Equal(got, want) {
		t.Errorf("errors are %q, want %q", got, want)
	}
	bucket.WantFiles("", rig.Files{"a": "a", "b": "b"})
}

func TestChanceRepeatsWithItsSeed(t *testing.T) {
	_, proxy, c := proxied(t)
	outcomes := func(key string) (failed []bool) {
		proxy.On().Key(key).Chance(0.5, 7).Do(rig.Fail(500, "InternalError"))
		for range 12 {
			failed = append(failed, c.put(key, "x") != nil)
		}
		return failed
	}
	a := outcomes("a")
	b := outcomes("b")
	if !slices.Equal(a, b) || !slices.Contains(a, false) {
		t.Errorf("failures are %v, then %v", a, b)
	}
}

func TestLostRequestsAndReplies(t *testing.T) {
	bucket, proxy, c := proxied(t)
	proxy.On().Key("cut").Do(rig.Cut())
	proxy.On().Key("dropped").Do(rig.DropReply())
	proxy.On().Key("damaged").Do(rig.FlipRequestByte())
	for _, key := range []string{"cut", "dropped", "damaged"} {
		if c.put(key, "body") == nil {
			t.Errorf("the upload of %q succeeded", key)
		}
	}
	proxy.SetOutage(true)
	if c.put("during", "body") == nil {
		t.Error("an upload succeeded in an outage")
	}
	proxy.SetOutage(false)
	rig.Must(t, c.put("after", "body"))

	bucket.WantFiles("", rig.Files{"dropped": "body", "after": "body"})
	if r := proxy.On().Key("dropped").Requests()[0]; r.ServerStatus != 200 || r.Status != 0 {
		t.Errorf("the dropped reply is logged as %+v", r)
	}
}

func TestDamagedDownloads(t *testing.T) {
	bucket, proxy, c := proxied(t)
	bucket.Put("key", "0000")
	proxy.On(s3op.GetObject).Nth(1).Do(rig.FlipReplyByte())
	proxy.On(s3op.GetObject).Nth(2).Do(rig.CutReply())
	if body, err := c.get("key"); body != "0010" || err != nil {
		t.Errorf("flipped: got %q, %v", body, err)
	}
	if body, err := c.get("key"); body != "00" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("cut: got %q, %v", body, err)
	}
}

func TestHolds(t *testing.T) {
	bucket, proxy, c := proxied(t)
	before := proxy.On().Key("before").Hold()
	after := proxy.On().Key("after").HoldReply()
	dropped := proxy.On().Key("dropped").Hold()
	results := make(chan error, 3)
	for _, key := range []string{"before", "after", "dropped"} {
		go func() { results <- c.put(key, "x") }()
	}
	before.Await(1)
	after.Await(1)
	dropped.Await(1)
	bucket.WantFiles("", rig.Files{"after": "x"})

	dropped.Drop()
	if <-results == nil {
		t.Error("the first upload to end was not the dropped one")
	}
	before.Release()
	after.Release()
	rig.Must(t, <-results)
	rig.Must(t, <-results)
	bucket.WantFiles("", rig.Files{"before": "x", "after": "x"})
}

func TestRewrittenRequestsAreAccepted(t *testing.T) {
	bucket, proxy, c := proxied(t)
	proxy.On().Do(rig.RewriteRequest(func(r *http.Request) { r.Header.Set("X-Amz-Meta-Added", "yes") }))
	rig.Must(t, c.put("a b", "x"))
	if metadata := bucket.Head("a b").Metadata; metadata["added"] != "yes" {
		t.Errorf("metadata is %v", metadata)
	}
}

// errorRecorder stands in for a test that is expected to fail.
type errorRecorder struct {
	testing.TB
	messages []string
}

func (c *errorRecorder) Errorf(format string, args ...any) {
	c.messages = append(c.messages, fmt.Sprintf(format, args...))
}

func TestUnfiredRuleFailsTheTest(t *testing.T) {
	t.Parallel()
	var inner errorRecorder
	t.Run("inner", func(t *testing.T) {
		inner.TB = t
		proxy := rig.NewProxy(&inner, rig.NewFakeBucket(t))
		proxy.On(s3op.DeleteObject).Do(rig.Cut())
		proxy.On(s3op.DeleteObject).Optional().Do(rig.Cut())
	})
	if len(inner.messages) != 1 || !strings.Contains(inner.messages[0], "proxy_test.go") {
		t.Errorf("the errors are %q, want one that names the rule", inner.messages)
	}
}

// asSeaweedFS is any server under that name.
type asSeaweedFS struct{ rig.Target }

func (asSeaweedFS) Provider() string { return s3server.SeaweedFS.Provider() }

func TestAPassingFailureOfSeaweedFSReachesNeitherRulesNorClients(t *testing.T) {
	bucket, server, _ := proxied(t)
	server.On(s3op.PutObject).Times(2).Do(rig.Fail(http.StatusInternalServerError, "InternalError"))
	proxy := rig.NewProxy(t, asSeaweedFS{server})
	rig.Must(t, connect(t, proxy, bucket).put("key", "body"))
	rig.WantEqual(t, "the requests", proxy.Count(), 1)
	bucket.WantFiles("", rig.Files{"key": "body"})
}
