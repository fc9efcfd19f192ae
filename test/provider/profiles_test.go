package provider

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// restriction reports whether a request is one that a service, by its documents, refuses or mishandles.
type restriction func(rig.Request) bool

func noHeader(prefixes ...string) restriction {
	return func(r rig.Request) bool {
		for name := range r.Header {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				return true
			}
		}
		return false
	}
}

func noQuery(name string) restriction {
	return func(r rig.Request) bool { return r.Query.Has(name) }
}

func noPartCopy(r rig.Request) bool { return r.Op == s3op.UploadPartCopy }

func noConditions(r rig.Request) bool {
	return r.Op != s3op.GetObject && noHeader("If-None-Match", "If-Match")(r)
}

// noQuotedIfMatch is for the services that run on Ceph.
func noQuotedIfMatch(r rig.Request) bool {
	return r.Op == s3op.PutObject && strings.HasPrefix(r.Header.Get("If-Match"), `"`)
}

// md5Only covers the services that refuse or ignore the newer checksums.
func md5Only(r rig.Request) bool {
	hasNewerChecksum := r.Op != s3op.HeadObject && noHeader("X-Amz-Checksum", "X-Amz-Sdk-Checksum")(r)
	isUpload := r.Op == s3op.PutObject || r.Op == s3op.UploadPart
	return hasNewerChecksum || isUpload && r.Header.Get("Content-Md5") == ""
}

func noChunks(r rig.Request) bool {
	return r.Size < 0 ||
		r.Header.Get("X-Amz-Trailer") != "" ||
		strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked") ||
		strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING")
}

// services is written from the vendors' documents, apart from the agent's own table.
var services = map[string]struct {
	host, region string // BUCKET stands for the bucket's name
	ownEndpoint  bool
	keyBytes     int
	infrequent   string // what Standard_IA is called, if it exists
	createOnly   string // the header that keeps a write from replacing
	refuses      []restriction
}{
	"aws": {
		host: "BUCKET.s3.eu-west-3.amazonaws.com", region: "eu-west-3", keyBytes: 1024,
		infrequent: "STANDARD_IA", createOnly: "If-None-Match",
	},
	"cos": {
		host: "BUCKET.cos.ap-guangzhou.myqcloud.com", region: "ap-guangzhou",
		keyBytes: 850, infrequent: "STANDARD_IA", createOnly: "X-Cos-Forbid-Overwrite",
		refuses: []restriction{md5Only, noConditions},
	},
	"oss": {
		host: "BUCKET.s3.oss-cn-hangzhou.aliyuncs.com", region: "cn-hangzhou",
		keyBytes: 1023, infrequent: "STANDARD_IA", createOnly: "X-Oss-Forbid-Overwrite",
		refuses: []restriction{md5Only, noConditions},
	},
	"obs": {
		host: "BUCKET.obs.cn-north-4.myhuaweicloud.com", region: "cn-north-4", keyBytes: 1024, infrequent: "STANDARD_IA",
		refuses: []restriction{md5Only, noConditions, noQuery("list-type"), noQuery("encoding-type")},
	},
	"jd": {
		host: "BUCKET.s3.cn-north-1.jdcloud-oss.com", region: "cn-north-1", keyBytes: 1022, infrequent: "STANDARD_IA",
		refuses: []restriction{md5Only, noHeader("X-Amz-Copy-Source")},
	},
	"bos": {
		host: "BUCKET.s3.bj.bcebos.com", region: "bj", keyBytes: 1024, infrequent: "STANDARD_IA",
		refuses: []restriction{md5Only, noQuery("fetch-owner"), noPartCopy},
	},
	"qiniu": {
		host: "s3.cn-east-1.qiniucs.com", region: "cn-east-1", keyBytes: 750, infrequent: "LINE",
		refuses: []restriction{md5Only, noQuery("encoding-type"), noPartCopy},
	},
	"r2": {
		host: "0a1b.r2.cloudflarestorage.com", region: "auto", ownEndpoint: true,
		keyBytes: 1024, infrequent: "STANDARD_IA", createOnly: "If-None-Match",
		refuses: []restriction{noPartCopy},
	},
	"b2": {
		host: "BUCKET.s3.us-west-004.backblazeb2.com", region: "us-west-004", keyBytes: 1024,
		refuses: []restriction{md5Only, noConditions},
	},
	"gcs": {
		host: "BUCKET.storage.googleapis.com", region: "auto", keyBytes: 1024, infrequent: "NEARLINE",
		refuses: []restriction{md5Only, noConditions, noQuery("x-id"), noPartCopy},
	},
	"wasabi": {host: "s3.eu-central-2.wasabisys.com", region: "eu-central-2", keyBytes: 1024, refuses: []restriction{md5Only}},
	"digitalocean": {
		host: "BUCKET.fra1.digitaloceanspaces.com", region: "fra1", keyBytes: 1024,
		refuses: []restriction{md5Only, noQuery("encoding-type"), noQuotedIfMatch},
	},
	"hetzner": {
		host: "BUCKET.fsn1.your-objectstorage.com", region: "fsn1", keyBytes: 1024,
		refuses: []restriction{md5Only, noQuotedIfMatch},
	},
	"minio":     {host: "minio.test", region: "us-east-1", ownEndpoint: true, keyBytes: 1024, createOnly: "If-None-Match"},
	"ceph":      {host: "ceph.test", region: "us-east-1", ownEndpoint: true, keyBytes: 1024, refuses: []restriction{md5Only}},
	"seaweedfs": {host: "seaweedfs.test", region: "us-east-1", ownEndpoint: true, keyBytes: 1024, refuses: []restriction{md5Only}},
	"generic":   {host: "generic.test", region: "us-east-1", ownEndpoint: true, keyBytes: 1024, refuses: []restriction{md5Only}},
}

var md5ETag = regexp.MustCompile(`[0-9a-fA-F]{32}`)

// upperCaseETags spells ETags as OSS does.
func upperCaseETags(g *gateway) {
	g.proxy.On().Do(rig.RewriteRequest(func(r *http.Request) {
		for _, name := range []string{"If-Match", "X-Amz-Copy-Source-If-Match"} {
			if etag := r.Header.Get(name); etag != "" {
				r.Header.Set(name, strings.ToLower(etag))
			}
		}
	}))
	g.proxy.On(s3op.PutObject, s3op.HeadObject, s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("Etag", strings.ToUpper(r.Header.Get("Etag")))
		r.Body = md5ETag.ReplaceAllFunc(r.Body, bytes.ToUpper)
	}))
}

func TestProviderProfilesKeepToTheServicesRules(t *testing.T) {
	t.Parallel()
	for name, service := range services {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hosted := newHostedBucket(t, name)
			g := hosted.gateway
			for i, rule := range append(service.refuses, noChunks) {
				g.proxy.On().Where(rule).Optional().Do(rig.Call(func(r rig.Request) {
					t.Errorf("%s %v with %v breaks rule %d", r.Op, r.Query, r.Header, i)
				}), rig.Fail(400, "InvalidArgument"))
			}
			g.proxy.On().Do(rig.IgnoreHeaders("X-Amz-Storage-Class"))
			if name == "oss" {
				upperCaseETags(g)
			}
			size := 4 * rig.KiB // an upload of one part makes the same requests
			if name == "aws" || name == "r2" {
				size += 5 * rig.MiB
			}
			tooLong := strings.Repeat(strings.Repeat("d", 99)+"/", 11)[:service.keyBytes-len("p/")] + "x"
			source := rig.NewTree(t, rig.Files{
				"a b+c%20#?é.txt": "odd", "dir/moved": "content", "large": rig.Random(1, size), tooLong: "x",
			})
			args := hosted.with(source.Root, hosted.location, "-D", "partSize=5MiB", "-D", "smallFileThreshold=1KiB")
			if service.infrequent != "" {
				args = append(args, "-D", "storageClass=Standard_IA")
			}
			agent := agentBehind(t, g)

			first := agent.Sync(args...).WantExit(3).WantCounts(rig.Counts{OK: 3, Fail: 1})
			if !strings.Contains(first.Stdout+first.Stderr, "cannot hold this key") {
				t.Errorf("the long key is not named:\n%s", first.Stdout)
			}
			for _, r := range g.proxy.Requests(s3op.PutObject, s3op.CreateMultipartUpload) {
				if class := r.Header.Get("X-Amz-Storage-Class"); class != service.infrequent {
					t.Errorf("%s has the class %q", r.Key, class)
				}
			}
			for _, r := range g.proxy.Requests(s3op.PutObject, s3op.CompleteMultipartUpload) {
				if service.createOnly != "" && r.Header.Get(service.createOnly) == "" {
					t.Errorf("%s lacks %s", r.Key, service.createOnly)
				}
			}
			parts := g.proxy.On(s3op.UploadPart).Part(1).Requests()
			if len(parts) != 1 || parts[0].Size != int64(min(size, 5*rig.MiB)) {
				t.Errorf("first parts: %v", parts)
			}

			// An overwrite, and renames that the server could copy.
			source.Remove(tooLong[:99])
			source.Write(rig.Files{"a b+c%20#?é.txt": "changed"})
			source.Rename("large", "renamed")
			agent.Sync(append(args, "-D", "deletes=mirror")...).WantExit(0)
			hosted.bucket.WantTree("p", source)
		})
	}
}

func TestProviderJDNamesAHeaderThatItCannotHold(t *testing.T) {
	t.Parallel()
	from := rig.NewBucket(t)
	to := rig.NewBucket(t)
	_, err := from.Client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &from.Name, Key: new("a"), Body: strings.NewReader("hello"),
		CacheControl: new("no-store"), ContentDisposition: new("attachment; filename=" + strings.Repeat("x", 80)),
	})
	rig.Must(t, err)
	agent := rig.NewAgent(t, from)
	args := []string{"--provider", "jd", "-D", "addressing=path", from.URL(""), to.URL("")}
	agent.Sync(args...).WantExit(3).WantStdout("Content-Disposition has 101 bytes", "dropLongHeaders")
	to.WantFiles("", nil)

	agent.Sync(append(args, "-D", "dropLongHeaders=true")...).WantExit(0)
	to.WantFiles("", rig.Files{"a": "hello"})
	if head := to.Head("a"); aws.ToString(head.ContentDisposition) != "" || aws.ToString(head.CacheControl) != "no-store" {
		t.Errorf("Content-Disposition %q, Cache-Control %q", aws.ToString(head.ContentDisposition), aws.ToString(head.CacheControl))
	}
}
