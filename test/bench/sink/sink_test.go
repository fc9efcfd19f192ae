package sink_test

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/s3server"
)

var bucket, key = aws.String("bucket"), aws.String("a key")

// start uses TLS, over which the SDK sends aws-chunked bodies with a trailing checksum.
func start(t *testing.T) (*sink.Sink, *s3.Client) {
	t.Parallel()
	cert, err := s3server.NewCertificate(t.TempDir())
	must(t, err)
	s, err := sink.Start(sink.Network{}, cert.ServerConfig())
	must(t, err)
	t.Cleanup(s.Close)
	return s, s3server.NewClient(s3server.Endpoint(s.Address(), cert), cert)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, object *sink.Object, body string) {
	t.Helper()
	want, err := sink.Measure(strings.NewReader(body))
	must(t, err)
	if object == nil || object.Content != want {
		t.Errorf("the object is %+v, want %+v", object, want)
	}
}

func TestPartsAddUpToTheWhole(t *testing.T) {
	s, client := start(t)
	bodies := []string{strings.Repeat("first", 100_001), "second", "third"}
	assemble := func(key *string, count int, send func(id *string, number int32) *string) {
		upload, err := client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key})
		must(t, err)
		var manifest types.CompletedMultipartUpload
		for i := range int32(count) {
			manifest.Parts = append(manifest.Parts, types.CompletedPart{
				PartNumber: aws.Int32(i + 1), ETag: send(upload.UploadId, i+1),
			})
		}
		_, err = client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
			Bucket: bucket, Key: key, UploadId: upload.UploadId, MultipartUpload: &manifest,
		})
		must(t, err)
	}
	assemble(key, len(bodies), func(id *string, number int32) *string {
		part, err := client.UploadPart(t.Context(), &s3.UploadPartInput{
			Bucket: bucket, Key: key, UploadId: id, PartNumber: &number,
			Body: strings.NewReader(bodies[number-1]), ChecksumAlgorithm: types.ChecksumAlgorithmCrc64nvme,
		})
		must(t, err)
		return part.ETag
	})
	wantContent(t, s.Lookup(*key), strings.Join(bodies, ""))

	tail := aws.String("tail")
	assemble(tail, 1, func(id *string, number int32) *string {
		part, err := client.UploadPartCopy(t.Context(), &s3.UploadPartCopyInput{
			Bucket: bucket, Key: tail, UploadId: id, PartNumber: &number,
			CopySource: aws.String("bucket/a%20key"), CopySourceRange: aws.String("bytes=500005-500015"),
		})
		must(t, err)
		return part.CopyPartResult.ETag
	})
	wantContent(t, s.Lookup(*tail), "secondthird")
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	s, client := start(t)
	put := func(body string, input s3.PutObjectInput) string {
		input.Bucket = bucket
		input.Key = key
		input.Body = strings.NewReader(body)
		_, err := client.PutObject(t.Context(), &input)
		if refusal, ok := errors.AsType[smithy.APIError](err); ok {
			return refusal.ErrorCode()
		}
		must(t, err)
		return "stored"
	}
	got := []string{
		put("first", s3.PutObjectInput{IfNoneMatch: aws.String("*")}),
		put("second", s3.PutObjectInput{IfNoneMatch: aws.String("*")}),
		put("third", s3.PutObjectInput{IfMatch: aws.String(`"other"`)}),
		put("fourth", s3.PutObjectInput{ChecksumCRC64NVME: aws.String("AAAAAAAAAAA=")}),
	}
	if want := []string{"stored", "PreconditionFailed", "PreconditionFailed", "BadDigest"}; !slices.Equal(got, want) {
		t.Errorf("outcomes are %q, want %q", got, want)
	}
	wantContent(t, s.Lookup(*key), "first")
}

func TestListingPagesThroughFolders(t *testing.T) {
	_, client := start(t)
	for _, key := range []string{"o", "p/a", "p/b-", "p/b/1", "p/b/2", "p/c/1", "p/d&", "q"} {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: &key})
		must(t, err)
	}
	var got []string
	input := &s3.ListObjectsV2Input{Bucket: bucket, Prefix: aws.String("p/"), Delimiter: aws.String("/"), MaxKeys: aws.Int32(1)}
	for pages := s3.NewListObjectsV2Paginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		for _, object := range page.Contents {
			got = append(got, *object.Key)
		}
		for _, folder := range page.CommonPrefixes {
			got = append(got, *folder.Prefix)
		}
	}
	if want := []string{"p/a", "p/b-", "p/b/", "p/c/", "p/d&"}; !slices.Equal(got, want) {
		t.Errorf("the listing is %q, want %q", got, want)
	}
}

func TestBodiesComeFromFiles(t *testing.T) {
	s, client := start(t)
	path := filepath.Join(t.TempDir(), *key)
	must(t, os.WriteFile(path, []byte("0123456789"), 0o644))
	must(t, s.Preload(*key, path))
	s.ServeBodies("", filepath.Dir(path))
	for byteRange, want := range map[string]string{
		"": "0123456789", "bytes=2-4": "234", "bytes=7-": "789", "bytes=-2": "89", "bytes=8-99": "89",
	} {
		object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: key, Range: &byteRange})
		must(t, err)
		body, err := io.ReadAll(object.Body)
		must(t, errors.Join(err, object.Body.Close()))
		if string(body) != want {
			t.Errorf("%q gave %q, want %q", byteRange, body, want)
		}
	}
}

func TestACatalogIsKeptAndNotCounted(t *testing.T) {
	s, client := start(t)
	const segment = "data/.sync-agent/catalog/job-1/segment"
	for _, key := range []string{segment, ".sync-agent/kept/file", "data/my.sync-agent/file"} {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: strings.NewReader("0123456789")})
		must(t, err)
	}
	if s.Files() != 1 {
		t.Errorf("it counts %d files", s.Files())
	}
	object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: new(segment), Range: new("bytes=2-4")})
	must(t, err)
	defer object.Body.Close()
	body, err := io.ReadAll(object.Body)
	must(t, err)
	if string(body) != "234" {
		t.Errorf("the range is %q", body)
	}
}

func TestALargeFileIsPreloadedInParts(t *testing.T) {
	s, client := start(t)
	first := strings.Repeat("a", 8<<20)
	path := filepath.Join(t.TempDir(), *key)
	must(t, os.WriteFile(path, []byte(first+"second"), 0o644))
	must(t, s.Preload(*key, path))
	s.ServeBodies("", filepath.Dir(path))

	head, err := client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: key, ChecksumMode: types.ChecksumModeEnabled})
	must(t, err)
	digests := [][md5.Size]byte{md5.Sum([]byte(first)), md5.Sum([]byte("second"))}
	want := fmt.Sprintf(`"%x-2"`, md5.Sum(append(digests[0][:], digests[1][:]...)))
	if *head.ETag != want || head.ChecksumCRC64NVME == nil {
		t.Errorf("the ETag is %s and the checksum %v; want %s and one", *head.ETag, head.ChecksumCRC64NVME, want)
	}
	wantContent(t, s.Lookup(*key), first+"second")

	part, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: key, PartNumber: aws.Int32(2)})
	must(t, err)
	defer part.Body.Close()
	body, err := io.ReadAll(part.Body)
	must(t, err)
	if count := aws.ToInt32(part.PartsCount); string(body) != "second" || count != 2 {
		t.Errorf("the second of %d parts is %.20q", count, body)
	}
}

func TestABatchDeletesOnlyWhatHasTheGivenETag(t *testing.T) {
	s, client := start(t)
	var batch types.Delete
	for _, key := range []string{"replaced", "same"} {
		stored, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: &key})
		must(t, err)
		batch.Objects = append(batch.Objects, types.ObjectIdentifier{Key: &key, ETag: stored.ETag})
	}
	batch.Objects[0].ETag = aws.String(`"earlier"`)
	outcome, err := client.DeleteObjects(t.Context(), &s3.DeleteObjectsInput{Bucket: bucket, Delete: &batch})
	must(t, err)
	if !slices.Equal(s.Keys(), []string{"replaced"}) || len(outcome.Deleted) != 1 || len(outcome.Errors) != 1 {
		t.Errorf("%q are left, after %d deletions and %d errors", s.Keys(), len(outcome.Deleted), len(outcome.Errors))
	}
}
