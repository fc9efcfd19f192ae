package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/minio/crc64nvme"
	"golang.org/x/sync/errgroup"
)

const partSize = 8 << 20

var (
	transport = &http.Transport{MaxIdleConnsPerHost: 1024, WriteBufferSize: 8 << 10, DisableCompression: true}
	signer    = v4.NewSigner()
	keys      = aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	endpoint  = os.Getenv("S3_ENDPOINT_URL")
)

func call(method, key string, query url.Values, crc []byte, body io.Reader, size int64) (*http.Response, error) {
	if size == 0 {
		body = nil
	}
	request, err := http.NewRequest(method, endpoint+(&url.URL{Path: "/" + key, RawQuery: query.Encode()}).String(), body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = size
	if crc != nil {
		request.Header.Set("X-Amz-Checksum-Crc64nvme", base64.StdEncoding.EncodeToString(crc))
	}
	if err := signer.SignHTTP(context.Background(), keys, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()); err != nil {
		return nil, err
	}
	reply, err := transport.RoundTrip(request)
	if err == nil && reply.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s: %s", key, reply.Status), reply.Body.Close())
	}
	return reply, err
}

func callXML[T any](method, key string, query url.Values, document string, into *T) error {
	reply, err := call(method, key, query, nil, strings.NewReader(document), int64(len(document)))
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	return xml.NewDecoder(reply.Body).Decode(into)
}

func putFile(path, key string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() <= partSize {
		_, err := putRange(file, key, nil, 0, info.Size())
		return err
	}
	return putInParts(path, key, info.Size())
}

func putInParts(path, key string, size int64) error {
	var upload struct {
		ID string `xml:"UploadId"`
	}
	if err := callXML("POST", key, url.Values{"uploads": {""}}, "", &upload); err != nil {
		return err
	}
	parts := make([]string, (size+partSize-1)/partSize)
	var group errgroup.Group
	group.SetLimit(64)
	for i := range parts {
		group.Go(func() error {
			own, err := os.Open(path) // each part has its own offset
			if err != nil {
				return err
			}
			defer own.Close()
			offset := int64(i) * partSize
			query := url.Values{"uploadId": {upload.ID}, "partNumber": {strconv.Itoa(i + 1)}}
			etag, err := putRange(own, key, query, offset, min(partSize, size-offset))
			parts[i] = fmt.Sprintf("<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", i+1, etag)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	manifest := "<CompleteMultipartUpload>" + strings.Join(parts, "") + "</CompleteMultipartUpload>"
	return callXML("POST", key, url.Values{"uploadId": {upload.ID}}, manifest, &struct{}{})
}

func putRange(file *os.File, key string, query url.Values, offset, size int64) (etag string, err error) {
	crc := crc64nvme.New()
	buffer := make([]byte, min(max(size, 1), 128<<10))
	if _, err := io.CopyBuffer(crc, io.NewSectionReader(file, offset, size), buffer); err != nil {
		return "", err
	}
	var body io.Reader = bytes.NewReader(buffer)
	if size > int64(len(buffer)) {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return "", err
		}
		body = io.LimitReader(file, size)
	}
	reply, err := call("PUT", key, query, crc.Sum(nil), body, size)
	if err != nil {
		return "", err
	}
	return reply.Header.Get("Etag"), reply.Body.Close()
}
