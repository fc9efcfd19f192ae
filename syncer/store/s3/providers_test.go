package s3

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func TestEndpointAndRegionGiveEachOther(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		remote Remote
		want   string
	}{
		{Remote{}, "aws us-east-1 https://bucket.s3.us-east-1.amazonaws.com"},
		{Remote{Region: "cn-north-1"}, "aws cn-north-1 https://bucket.s3.cn-north-1.amazonaws.com.cn"},
		{Remote{Provider: "oss", Region: "oss-cn-x"}, "oss cn-x https://bucket.s3.oss-cn-x.aliyuncs.com"},
		{
			Remote{Endpoint: "COS.ap-guangzhou.myqcloud.com:443/"},
			"cos ap-guangzhou https://bucket.cos.ap-guangzhou.myqcloud.com",
		},
		{
			Remote{Endpoint: "s3.oss-cn-x-internal.aliyuncs.com"},
			"oss cn-x https://bucket.s3.oss-cn-x-internal.aliyuncs.com",
		},
		{
			Remote{Endpoint: "https://0a1b.r2.cloudflarestorage.com"},
			"r2 auto https://0a1b.r2.cloudflarestorage.com/bucket",
		},
		{
			Remote{Endpoint: "s3.us-west-004.backblazeb2.com"},
			"b2 us-west-004 https://bucket.s3.us-west-004.backblazeb2.com",
		},
		{Remote{Endpoint: "cos.ap-beijing.tencentcos.cn"}, "cos ap-beijing https://bucket.cos.ap-beijing.tencentcos.cn"},
		{Remote{Endpoint: "http://cos-internal.ap-beijing.tencentcos.cn"}, "cos ap-beijing http://bucket.cos-internal."},
		{Remote{Endpoint: "oss-cn-x-internal.aliyuncs.com"}, "oss cn-x https://bucket.oss-cn-x-internal.aliyuncs.com"},
		{Remote{Endpoint: "s3.wasabisys.com"}, "wasabi us-east-1 https://s3.wasabisys.com/bucket"},
		{Remote{Endpoint: "nyc3.digitaloceanspaces.com"}, "digitalocean nyc3 https://bucket.nyc3.digitaloceanspaces.com"},
		{Remote{Endpoint: "hel1.your-objectstorage.com"}, "hetzner hel1 https://bucket.hel1.your-objectstorage.com"},
		{Remote{Anonymous: true, RequesterPays: true}, "needs an account to charge"},
		{Remote{Anonymous: true, RoleARN: roleARN}, "no credentials with which to assume"},
		{Remote{ExpectedBucketOwner: "me@example.org"}, "12 digits"},
		{Remote{Endpoint: "s3.test", ExpectedBucketOwner: "a\r\nb"}, "expectedBucketOwner cannot be"},
		{Remote{RoleARN: "backup"}, "write arn:aws:iam::ACCOUNT:role/NAME"},
		{Remote{ExternalID: "x"}, "set roleArn too"},
		{Remote{RoleARN: roleARN, RoleSessionName: "a b"}, "roleSessionName cannot be"},
		{Remote{Provider: "cos", Region: "ap-beijing", RoleARN: roleARN}, "Tencent COS has no STS"},
		{Remote{Endpoint: "notmyqcloud.com"}, "generic us-east-1 https://notmyqcloud.com/bucket"},
		{Remote{Endpoint: "http://s3.test:9000/base/"}, "generic us-east-1 http://s3.test:9000/base/bucket"},
		{
			Remote{Endpoint: "files.test", Provider: "oss", Addressing: BucketDomain},
			"oss us-east-1 https://files.test",
		},
		{Remote{Provider: "cos"}, "needs a region"},
		{Remote{Provider: "cos", Region: "cos.ap-guangzhou.myqcloud.com"}, "not a region's name"},
		{Remote{Provider: "r2"}, "no endpoint of its own"},
		{Remote{Endpoint: "https://id:password@s3.test"}, "not a plain http or https address"},
		{Remote{Endpoint: "s3.test", Proxy: "proxy.test:3128"}, "write it as http://HOST:PORT"},
		{Remote{Endpoint: "s3.test", CAFile: "providers_test.go", Provider: "generic"}, "holds no certificate"},
	} {
		var got string
		if b, err := Open(t.Context(), mockOptions(test.remote, "")); err != nil {
			got = entry.Explain(err)
		} else {
			route := b.route.Load()
			got = b.provider.Name + " " + route.region + " " + route.base.String()
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "password") {
			t.Errorf("%+v gave %q, want %q", test.remote, got, test.want)
		}
	}
}

func TestKeysThatAProviderWouldRefuseOrChange(t *testing.T) {
	t.Parallel()
	long := func(length int) string { return strings.Repeat("abcdefghi/", 200)[:length-1] + "x" }
	for provider, keys := range map[string]struct{ held, refused []string }{
		"aws": {
			[]string{long(1024), "a//b", "/a", "a/../b", "e\u0301"},
			[]string{long(1025), "\xff", "..", "a/../../b", `a\..\..\b`, "/../b"},
		},
		"cos":   {[]string{long(850), "a\x17"}, []string{long(851), "a\x18", "a\x1b"}},
		"oss":   {[]string{long(1023), "x.dlsdata/a"}, []string{long(1024), "/a", ".dlsdata/a"}},
		"jd":    {[]string{long(1022)}, []string{long(1023), "/a"}},
		"qiniu": {[]string{long(750)}, []string{long(751), "a\x00"}},
		"minio": {
			[]string{strings.Repeat("a", 255), "a/", "a__XLDIR__b", ".uploads/a"},
			[]string{strings.Repeat("a", 256), "a//b", "/a", "a/./b", "..", "a\x00", "a__XLDIR__", "a__XLDIR__/b"},
		},
		"seaweedfs": {
			[]string{"a/b", "a.versions", "a__XLDIR__"},
			[]string{`a\b`, "a//b", "/a", strings.Repeat("a", 256), "d/.uploads/a", "a.versions/b"},
		},
		"r2":  {[]string{"é"}, []string{"e\u0301"}},
		"gcs": {[]string{"a\tb"}, []string{"a\nb", "a\rb"}},
	} {
		b := mockBucket(t, provider, nil)
		for i, key := range append(keys.held, keys.refused...) {
			_, err := b.Key(&entry.Entry{Path: entry.Path(key)}, &store.Meta{})
			if (err == nil) != (i < len(keys.held)) {
				t.Errorf("%s, %.30q of %d bytes: %v", provider, key, len(key), err)
			}
		}
	}
}

func TestNeverDeletesTheBlocksOfOSSHDFS(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "oss", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s", r.Method, r.URL) })
	wantError(t, b.Delete(t.Context(), ".dlsdata/block"), "OSS-HDFS")
}

func TestStorageClassesGoByTheProvidersNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, asked, sent string }{
		{"aws", "Archive", "GLACIER"},
		{"cos", "glacier", "ARCHIVE"},
		{"cos", "Maz_Standard_IA", "MAZ_STANDARD_IA"},
		{"oss", "Archive", "GLACIER"},
		{"obs", "WARM", "STANDARD_IA"},
		{"qiniu", "Standard_IA", "LINE"},
		{"gcs", "Standard_IA", "NEARLINE"},
	} {
		var sent string
		record := func(_ http.ResponseWriter, r *http.Request) { sent = r.Header.Get("X-Amz-Storage-Class") }
		b := mockBucket(t, c.provider, record, func(o *Options) { o.StorageClass = c.asked })
		must(t, putSample(t, b, sampleTarget("a")))
		if sent != c.sent {
			t.Errorf("%+v: sent %q", c, sent)
		}
	}
	for provider, class := range map[string]string{"minio": "Standard_IA", "r2": "Archive"} {
		opts := mockOptions(Remote{Provider: provider, Endpoint: "s3.test"}, "")
		opts.StorageClass = class
		_, err := Open(t.Context(), opts)
		wantError(t, err, "has no storage class", "remove storageClass")
	}
}
