// Package s3op tells which S3 operation a path-style HTTP request is.
package s3op

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Op is an operation, under its name in the S3 API.
type Op string

const (
	PutObject               Op = "PutObject"
	CopyObject              Op = "CopyObject"
	HeadObject              Op = "HeadObject"
	GetObject               Op = "GetObject"
	GetObjectAttributes     Op = "GetObjectAttributes"
	RestoreObject           Op = "RestoreObject"
	DeleteObject            Op = "DeleteObject"
	DeleteObjects           Op = "DeleteObjects"
	CreateMultipartUpload   Op = "CreateMultipartUpload"
	UploadPart              Op = "UploadPart"
	UploadPartCopy          Op = "UploadPartCopy"
	CompleteMultipartUpload Op = "CompleteMultipartUpload"
	AbortMultipartUpload    Op = "AbortMultipartUpload"
	ListParts               Op = "ListParts"
	ListMultipartUploads    Op = "ListMultipartUploads"
	ListObjects             Op = "ListObjects" // V1 and V2
	ListObjectVersions      Op = "ListObjectVersions"
	HeadBucket              Op = "HeadBucket"
	CreateBucket            Op = "CreateBucket"
	GetBucketLocation       Op = "GetBucketLocation"
	GetBucketVersioning     Op = "GetBucketVersioning"
	GetBucketLifecycle      Op = "GetBucketLifecycle"
	Other                   Op = "Other"

	// Requests about a catalog are set apart, so that a rule for files' objects leaves them alone.
	PutCatalog  Op = "PutCatalog"  // or a copy
	ReadCatalog Op = "ReadCatalog" // a HEAD or a GET
	ListCatalog Op = "ListCatalog"
)

// Writes are the operations that change files' objects or uploads.
var Writes = []Op{
	PutObject, CopyObject, CreateMultipartUpload, UploadPart, UploadPartCopy,
	CompleteMultipartUpload, AbortMultipartUpload, DeleteObject, DeleteObjects,
}

// Call is an operation and what it is aimed at.
type Call struct {
	Op       Op
	Bucket   string
	Key      string
	UploadID string
	Part     int
}

// Classify names a request by its method, its decoded path, its query and whether it has a copy source.
func Classify(method, path string, query url.Values, hasCopySource bool) Call {
	call := Call{Op: Other, UploadID: query.Get("uploadId")}
	call.Bucket, call.Key, _ = strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if query.Has("partNumber") {
		call.Part, _ = strconv.Atoi(query.Get("partNumber"))
	}
	shape := shape{method: method, object: call.Key != "", copies: hasCopySource}
	for _, name := range subresources {
		if query.Has(name) {
			shape.subresource = name
			break
		}
	}
	if op, known := ops[shape]; known && call.Bucket != "" {
		call.Op = op
	}
	return call
}

// ApartFromCatalog gives a request about a catalog an operation of its own.
func (c Call) ApartFromCatalog(query url.Values) Call {
	if op, known := catalogOps[c.Op]; known && strings.Contains(c.Key+query.Get("prefix"), ".sync-agent/catalog/") {
		c.Op = op
	}
	return c
}

var catalogOps = map[Op]Op{
	PutObject: PutCatalog, CopyObject: PutCatalog, HeadObject: ReadCatalog, GetObject: ReadCatalog, ListObjects: ListCatalog,
}

// shape is what tells one operation from another.
type shape struct {
	method      string
	subresource string
	object      bool
	copies      bool
}

// Those without an operation here are listed so that they are not taken for a plain read or write.
var subresources = []string{
	"uploadId", "uploads", "delete", "location", "versioning", "attributes", "restore",
	"acl", "tagging", "policy", "lifecycle", "encryption", "object-lock", "versions", "retention", "legal-hold",
}

var ops = map[shape]Op{
	{http.MethodPut, "", true, false}:            PutObject,
	{http.MethodPut, "", true, true}:             CopyObject,
	{http.MethodHead, "", true, false}:           HeadObject,
	{http.MethodGet, "", true, false}:            GetObject,
	{http.MethodGet, "attributes", true, false}:  GetObjectAttributes,
	{http.MethodPost, "restore", true, false}:    RestoreObject,
	{http.MethodDelete, "", true, false}:         DeleteObject,
	{http.MethodPost, "uploads", true, false}:    CreateMultipartUpload,
	{http.MethodPut, "uploadId", true, false}:    UploadPart,
	{http.MethodPut, "uploadId", true, true}:     UploadPartCopy,
	{http.MethodPost, "uploadId", true, false}:   CompleteMultipartUpload,
	{http.MethodDelete, "uploadId", true, false}: AbortMultipartUpload,
	{http.MethodGet, "uploadId", true, false}:    ListParts,
	{http.MethodPost, "delete", false, false}:    DeleteObjects,
	{http.MethodGet, "uploads", false, false}:    ListMultipartUploads,
	{http.MethodGet, "", false, false}:           ListObjects,
	{http.MethodGet, "versions", false, false}:   ListObjectVersions,
	{http.MethodHead, "", false, false}:          HeadBucket,
	{http.MethodPut, "", false, false}:           CreateBucket,
	{http.MethodGet, "location", false, false}:   GetBucketLocation,
	{http.MethodGet, "versioning", false, false}: GetBucketVersioning,
	{http.MethodGet, "lifecycle", false, false}:  GetBucketLifecycle,
}
