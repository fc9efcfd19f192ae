package main

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

// A run is short, so one time serves all its signatures. The SDK's signer would cost more than the rest of a small request.
var (
	signedAt   = time.Now().UTC().Format("20060102T150405Z")
	scope      = signedAt[:8] + "/us-east-1/s3/aws4_request"
	credential = os.Getenv("AWS_ACCESS_KEY_ID") + "/" + scope
	signingKey = func() []byte {
		key := []byte("AWS4" + os.Getenv("AWS_SECRET_ACCESS_KEY"))
		for step := range strings.SplitSeq(scope, "/") {
			key = mac(key, step)
		}
		return key
	}()
)

func mac(key []byte, text string) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(text))
	return hash.Sum(nil)
}

func escapePath(path string) string { return "/" + httpbinding.EscapePath(path, false) }

// signedHead returns a request's line and headers, with a Signature Version 4.
func signedHead(host string, r request) string {
	path := escapePath(r.path)
	query := strings.ReplaceAll(r.query.Encode(), "+", "%20")
	payload := cmp.Or(r.payload, "UNSIGNED-PAYLOAD")
	headers := append([]string{"host:" + host, "x-amz-content-sha256:" + payload, "x-amz-date:" + signedAt}, r.headers...)
	slices.Sort(headers)
	names := make([]string, len(headers))
	for i, header := range headers {
		names[i], _, _ = strings.Cut(header, ":")
	}
	signed := strings.Join(names, ";")
	canonical := sha256.Sum256([]byte(
		r.method + "\n" + path + "\n" + query + "\n" + strings.Join(headers, "\n") + "\n\n" + signed + "\n" + payload))
	signature := mac(signingKey, "AWS4-HMAC-SHA256\n"+signedAt+"\n"+scope+"\n"+hex.EncodeToString(canonical[:]))
	if query != "" {
		path += "?" + query
	}
	return r.method + " " + path + " HTTP/1.1\r\n" + strings.Join(headers, "\r\n") +
		"\r\ncontent-length:" + strconv.FormatInt(r.length, 10) +
		"\r\nauthorization:AWS4-HMAC-SHA256 Credential=" + credential + ", SignedHeaders=" + signed +
		", Signature=" + hex.EncodeToString(signature) + "\r\n\r\n"
}
