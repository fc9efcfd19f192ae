package s3

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"sync-agent/state/entry"
)

// An access point stands in a bucket's place. Its alias is a bucket's name like any other;
// its ARN has an address, a region and a form as a copy's source of its own.

// isAccessPoint is true of an alias as well as an ARN.
func isAccessPoint(bucket string) bool {
	return arn.IsARN(bucket) || strings.HasSuffix(bucket, "-s3alias")
}

// regionOfARN is empty for a bucket's name.
func regionOfARN(bucket string) string {
	parsed, err := arn.Parse(bucket)
	if err != nil {
		return ""
	}
	return parsed.Region
}

// checkSignable refuses those of Amazon's buckets and access points that take no ordinary signature.
func checkSignable(bucket string) error {
	var kind string
	switch {
	case strings.HasSuffix(bucket, "--x-s3"), strings.HasSuffix(bucket, "--xa-s3"):
		kind = "directory buckets (S3 Express)"
	case strings.HasSuffix(bucket, "--op-s3"):
		kind = "access points on Outposts"
	case strings.HasSuffix(bucket, ".mrap"):
		kind = "multi-region access points"
	default:
		return nil
	}
	return entry.Refusal(kind+" are signed in a way of their own, which is not supported",
		"use a general purpose bucket, or an ordinary access point to one")
}

// copySourcePath names an object in x-amz-copy-source.
func copySourcePath(bucket, key string) string {
	if arn.IsARN(bucket) {
		return httpbinding.EscapePath(bucket+"/object/"+key, false)
	}
	return httpbinding.EscapePath("/"+bucket+"/"+key, false)
}
