package provider

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

type finding struct{ Job, Check, Result, Detail, Cure string }

func (f finding) mentions(texts []string) bool {
	for _, text := range texts {
		if !strings.Contains(f.Detail+"\n"+f.Cure, text) {
			return false
		}
	}
	return true
}

// wantFinding requires a finding with that result, whose detail and cure hold the texts.
func wantFinding(t *testing.T, run rig.Result, name, result string, texts ...string) {
	t.Helper()
	for _, f := range rig.Lines[finding](run, "check") {
		if f.Check == name && f.Result == result && f.mentions(texts) {
			return
		}
	}
	t.Errorf("want %s: %s with %q, got:\n%s", name, result, texts, run.Stdout)
}

func wantNothingLeft(t *testing.T, bucket *rig.Bucket) {
	t.Helper()
	if keys := bucket.Keys(""); len(keys) > 0 {
		t.Errorf("left behind: %q", keys)
	}
	bucket.WantNoOpenUploads()
}

func TestCheckPassesARealServerAndTouchesNothing(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a.txt": "hello"})
	bucket := rig.NewBucket(t)
	bucket.Put("backup/sample", "mine")
	agent := rig.NewAgent(t, bucket)

	run := agent.Run("check", "--json", source.Root, bucket.URL("backup")).WantExit(0)
	for _, name := range []string{
		"config", "state", "source", "endpoint", "write", "clock", "read", "metadata", "list", "multipart",
		"list-parts", "abort", "content-md5", "crc64nvme", "copy", "delete", "clean-up",
	} {
		wantFinding(t, run, name, "ok")
	}
	if rig.ServerKind() == s3server.SeaweedFS {
		wantFinding(t, run, "folders", "warn", "without its metadata")
	} else {
		wantFinding(t, run, "folders", "ok")
	}
	wantFinding(t, run, "versioning", "warn", "keeps no old versions", "replaces its only copy")
	summaries := rig.Lines[struct{ OK, Fail int }](run, "summary")
	if len(summaries) != 1 || summaries[0].OK < 17 || summaries[0].Fail != 0 {
		t.Errorf("summaries: %+v", summaries)
	}
	bucket.WantFiles("", rig.Files{"backup/sample": "mine"})
	bucket.Delete("backup/sample")
	wantNothingLeft(t, bucket)
	if left := rig.TreeAt(t, agent.Home).Files(); len(left) > 0 {
		t.Errorf("written at home: %v", left)
	}
}

func TestCheckCatchesAWrongCRCThatIsAccepted(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	cure := "provider: seaweedfs"
	cured := "--provider=seaweedfs"
	if rig.ServerKind() != s3server.SeaweedFS { // which needs no help
		proxy.On(s3op.PutObject).Do(rig.IgnoreHeaders("X-Amz-Checksum-Crc64nvme"))
		cure = "checksum: md5"
		cured = "-Dchecksum=md5"
	}
	agent := rig.NewAgent(t, proxy)
	agent.Run("check", "--provider", "minio", bucket.URL("")).WantExit(3).
		WantStdout("fail  crc64nvme", "a wrong CRC64NVME was accepted for an object", "-> set "+cure, "not ready")
	agent.Run("check", cured, bucket.URL("")).WantExit(0).WantStdout(": ready")
	wantNothingLeft(t, bucket)
}

// One endpoint has many faults at once, as each run sends 5 MiB.
func TestCheckNamesTheSettingForWhatAnEndpointIgnores(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject, s3op.UploadPart, s3op.CopyObject, s3op.CreateMultipartUpload).Do(rig.IgnoreHeaders(
		"Content-Md5", "If-None-Match", "X-Amz-Copy-Source-If-Match",
		"X-Amz-Meta-Mode", "X-Amz-Storage-Class", "X-Amz-Server-Side-Encryption"))
	proxy.On(s3op.ListObjects).Do(rig.RewriteRequest(func(r *http.Request) {
		query := r.URL.Query()
		query.Del("marker")
		query.Del("continuation-token")
		r.URL.RawQuery = query.Encode()
	}))
	proxy.On().Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("Date", time.Now().Add(3*time.Minute).UTC().Format(http.TimeFormat))
		r.Header.Del("Server")
	}))
	run := rig.NewAgent(t, proxy).Run("check", "--json", "--provider", "generic", "-D", "conditionalWrites=enforced",
		"-D", "storageClass=STANDARD_IA", "-D", "serverSideEncryption=AES256", bucket.URL("p")).WantExit(3)

	wantFinding(t, run, "content-md5", "note", "accepted for an object and a part", "sends again what was damaged")
	wantFinding(t, run, "conditional-writes", "fail", "a write over an object", "conditionalWrites: unsupported")
	wantFinding(t, run, "copy", "fail", "disableServerCopy: true")
	wantFinding(t, run, "metadata", "fail", "mode did not come back")
	wantFinding(t, run, "storage-class", "fail", "stored the object as STANDARD", "storageClass")
	wantFinding(t, run, "encryption", "fail", "no encryption", "serverSideEncryption")
	wantFinding(t, run, "list", "fail", "do not advance", "set provider")
	wantFinding(t, run, "clock", "warn", "set the clock")
	wantNothingLeft(t, bucket)
}

func TestCheckCatchesACopyOfAnotherVersionAndAChangedName(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.CopyObject).Do(rig.IgnoreHeaders("X-Amz-Copy-Source-If-Match"))
	proxy.On(s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Body = []byte(strings.NewReplacer(`\`, "/", "%5C", "/").Replace(string(r.Body)))
	}))
	run := rig.NewAgent(t, proxy).Run("check", "--json", "--provider", "minio", bucket.URL("p")).WantExit(3)
	wantFinding(t, run, "copy", "fail", "from another version")
	wantFinding(t, run, "names", "fail", "changed in silence", "set provider")
	wantNothingLeft(t, bucket)
}

func TestCheckFailsAServerThatNeitherChecksNorEchoesTheMD5(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Do(rig.IgnoreHeaders("Content-Md5"), rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("Etag", `"opaque"`)
	}))
	run := rig.NewAgent(t, proxy).Run("check", "--json", "--provider", "generic", bucket.URL("p")).WantExit(3)
	wantFinding(t, run, "content-md5", "fail", "would go unnoticed")
}

func TestCheckFindsWhichSettingAWriteIsRefusedFor(t *testing.T) {
	t.Parallel()
	for header, cure := range map[string]string{
		"X-Amz-Storage-Class":          "storageClass",
		"X-Amz-Server-Side-Encryption": "serverSideEncryption",
		"X-Amz-Checksum-Crc64nvme":     "checksum: md5",
		"If-None-Match":                "conditionalWrites: unsupported",
	} {
		t.Run(header, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			proxy := rig.NewProxy(t, bucket)
			proxy.On(s3op.PutObject).WithHeader(header).Do(rig.Fail(400, "InvalidArgument"))
			proxy.On(s3op.PutObject).Do(rig.IgnoreHeaders("X-Amz-Storage-Class", "X-Amz-Server-Side-Encryption"))
			run := rig.NewAgent(t, proxy).Run("check", "--json", "--provider", "minio",
				"-D", "storageClass=REDUCED_REDUNDANCY", "-D", "serverSideEncryption=AES256", bucket.URL("p")).WantExit(1)
			wantFinding(t, run, "destination", "fail", "InvalidArgument", cure)
			wantNothingLeft(t, bucket)
		})
	}
}

func TestCheckWithCredentialsThatMayOnlyWrite(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.GetObject, s3op.HeadObject, s3op.ListObjects, s3op.CopyObject, s3op.ListParts,
		s3op.AbortMultipartUpload, s3op.DeleteObject, s3op.GetBucketVersioning).Do(rig.Fail(403, "AccessDenied"))
	agent := rig.NewAgent(t, proxy)

	run := agent.Run("check", "--json", bucket.URL("p")).WantExit(0)
	for name, permission := range map[string]string{
		"read": "s3:GetObject", "list": "s3:ListBucket", "list-parts": "s3:ListMultipartUploadParts",
		"abort": "s3:AbortMultipartUpload", "versioning": "s3:GetBucketVersioning", "clean-up": "under p/.sync-agent-check-",
	} {
		wantFinding(t, run, name, "warn", permission)
	}
	run = agent.Run("check", "--json", "-D", "deletes=mirror", bucket.URL("p")).WantExit(3)
	wantFinding(t, run, "delete", "fail", "s3:DeleteObject")
}

func TestCheckRemovesItsVersionsFromAVersionedBucket(t *testing.T) {
	t.Parallel()
	bucket := rig.NewVersionedBucket(t)
	bucket.Put("p/mine", "old")
	bucket.Put("p/mine", "new")

	run := rig.NewAgent(t, bucket).Run("check", "--json", bucket.URL("p"))
	wantFinding(t, run, "versioning", "ok", "keeps old versions", "damaged at the source")
	wantFinding(t, run, "clean-up", "ok")
	left, err := bucket.Client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &bucket.Name})
	rig.Must(t, err)
	if len(left.Versions) != 2 || len(left.DeleteMarkers) != 0 {
		t.Errorf("%d versions and %d delete markers, want the 2 versions of p/mine", len(left.Versions), len(left.DeleteMarkers))
	}
}

func TestCheckCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	hold := proxy.On(s3op.UploadPart).Hold()
	process := rig.NewAgent(t, proxy).Start("check", bucket.URL("p"))
	hold.Await(1)
	process.Stop().WantExit(130)
	wantNothingLeft(t, bucket)
}
