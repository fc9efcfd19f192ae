package buckets

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func rules(rules ...string) []string {
	return []string{"-D", "headers=[" + strings.Join(rules, ", ") + "]"}
}

// copiesOtherHeaders is false of the server whose copies keep their originals' headers. There the bytes are sent.
func copiesOtherHeaders() bool { return rig.ServerKind() != s3server.SeaweedFS }

func TestRulesOfHeadersReachNewAndStoredObjects(t *testing.T) {
	t.Parallel()
	const css = "text/css; charset=utf-8"
	files := rig.Files{"a.css": "a", "big.css": ofEachSize["medium"], "adopted.css": "b", "other": "c"}
	j := rig.NewJob(t, files)
	putDescribed(t, j.Bucket, rig.Key("adopted.css"), "b", described{"Content-Type": css, "X-Amz-Meta-Seen": "yes"})
	j.Source.AwaitSteady()
	wantOnStyles := func(want described) {
		t.Helper()
		want["Content-Type"] = css
		wantDescribed(t, j.Bucket, rig.Key("a.css"), want)
		wantDescribed(t, j.Bucket, rig.Key("big.css"), want)
		want = maps.Clone(want)
		want["X-Amz-Meta-Seen"] = "yes"
		wantDescribed(t, j.Bucket, rig.Key("adopted.css"), want)
	}
	everywhere := `{pattern: "*", x-amz-meta-site: "é; a=b"}`
	j.WantSync(rig.Counts{OK: 4}, rules(everywhere, `{pattern: "*.css", Cache-Control: "public, max-age=60", Content-Language: fr}`)...)
	wantOnStyles(described{"Cache-Control": "public, max-age=60", "Content-Language": "fr", "X-Amz-Meta-Site": "é; a=b"})
	for _, key := range j.Bucket.Keys(rig.Key(".sync-agent/catalog/")) {
		wantDescribed(t, j.Bucket, key, described{"Content-Type": "application/octet-stream"})
	}

	changed := rules(everywhere, `{pattern: "*.css", Cache-Control: no-cache, Content-Language: fr}`)
	j.WantSync(rig.Counts{OK: 3, Skip: 1}, append(changed, "--dry-run")...)
	if sent := j.WantSync(rig.Counts{OK: 3, Skip: 1}, changed...).Summary().Bytes; sent > rig.KiB && copiesOtherHeaders() {
		t.Errorf("%d bytes were sent for a change of headers", sent)
	}
	wantOnStyles(described{"Cache-Control": "no-cache", "Content-Language": "fr", "X-Amz-Meta-Site": "é; a=b"})
	j.WantSync(rig.Counts{Skip: 4}, changed...)

	j.WantSync(rig.Counts{OK: 4})
	wantOnStyles(described{})
	j.WantRestorable()
}

// A lifecycle rule may go by such a tag, and delete what has it.
func TestARenamedFileLosesWhatARuleGaveItsOldName(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"tmp/a.csv": ofEachSize["medium"]}, rules(`{pattern: tmp/, tags: {expire: 1 day}, Cache-Control: no-store}`)...)
	j.Source.AwaitSteady()
	want := putDescribed(t, j.Bucket, "reference", "", described{
		"Content-Type": "text/csv; charset=utf-8", "Cache-Control": "no-store", "tag expire": "1 day",
	})
	j.WantSync(rig.Counts{OK: 1})
	wantDescribed(t, j.Bucket, rig.Key("tmp/a.csv"), want)
	j.Source.Rename("tmp/a.csv", "a.pdf")
	j.WantSync(rig.Counts{OK: 1})
	if copiesOtherHeaders() {
		j.WantRequests(1, s3op.CopyObject)
	}
	wantDescribed(t, j.Bucket, rig.Key("a.pdf"), described{"Content-Type": "application/pdf"})
}

func TestChangedRulesReachAnInterruptedUploadAndWriteOnlyKeys(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"large": ofEachSize["large"]}, "-D", "partSize=5MiB")
	j.Source.AwaitSteady()
	completion := j.Proxy.On(s3op.CompleteMultipartUpload).Hold()
	j.StartSync(rules(`{pattern: "*", Cache-Control: first}`)...).KillAt(completion, 1)
	j.WantSync(rig.Counts{OK: 1}, rules(`{pattern: "*", Cache-Control: second}`)...)
	rig.WantEqual(t, "the header", describe(t, j.Bucket, rig.Key("large"))["Cache-Control"], "second")
	j.Bucket.WantNoOpenUploads()

	j.DenyReads()
	j.WantSync(rig.Counts{OK: 1}, rules(`{pattern: "*", Cache-Control: third}`)...)
	rig.WantEqual(t, "the header", describe(t, j.Bucket, rig.Key("large"))["Cache-Control"], "third")
}

func TestRulesApplyToACopyButNotToTheAgentsOwnObjects(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	had := described{"Content-Type": "text/x-test", "Cache-Control": "old"}
	for _, name := range []string{"a", ".sync-agent/kept/1/a"} {
		putDescribed(t, source, "p/"+name, "bytes", had)
	}
	to := rig.NewProxy(t, destination)
	agent := rig.NewAgent(t, nil)
	sync := func(flags ...string) rig.Result {
		return agent.Sync(rig.CopyArgs(source, source, to, destination, flags...)...)
	}
	sync().WantExit(0)
	sync(rules(`{pattern: "*", Cache-Control: new}`)...).WantExit(0).WantCounts(rig.Counts{OK: 1})
	wantDescribed(t, destination, "q/a", described{"Content-Type": "text/x-test", "Cache-Control": "new"})
	wantDescribed(t, destination, "q/.sync-agent/kept/1/a", had)

	// What a rule asks for is never left out to get a file through.
	to.On().WithHeader("X-Amz-Tagging").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	sync(rules(`{pattern: "*", tags: {a: b}}`)...).WantExit(3).WantFailure("a", "AccessDenied").WantStdout("s3:PutObjectTagging")
	sync().WantExit(0)
	wantDescribed(t, destination, "q/a", had)
}

func TestAReloadBringsAChangedRuleToStoredObjects(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	tree := rig.NewTree(t, rig.Files{"a": "1"})
	agent := rig.NewAgent(t, bucket)
	configWith := func(value string) string {
		const config = "jobs:\n  - source: %s\n    destination: %s\n    headers:\n      - pattern: a\n        Cache-Control: %s\n"
		return agent.WriteFile("config.yaml", fmt.Sprintf(config, tree.Root, bucket.URL("p"), value))
	}
	daemon := agent.Start("sync", "--config", configWith("first"))
	bucket.AwaitTree("p", tree)
	configWith("second")
	daemon.Signal(syscall.SIGHUP)
	rig.Eventually(t, "the object has the new header", func() bool { return describe(t, bucket, "p/a")["Cache-Control"] == "second" })
	daemon.Stop().WantExit(0)
}
