package buckets

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func putWithHeaders(t *testing.T, bucket *rig.Bucket, key, body string) {
	t.Helper()
	_, err := bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &bucket.Name, Key: &key, Body: strings.NewReader(body), Metadata: map[string]string{"colour": "blue"},
		ContentType: new("text/x-test"), CacheControl: new("max-age=7"),
		ContentDisposition: new("inline"), ContentEncoding: new("gzip"),
	})
	rig.Must(t, err)
}

func wantHeaders(t *testing.T, bucket *rig.Bucket, key string) {
	t.Helper()
	head := bucket.Head(key)
	got := fmt.Sprint(aws.ToString(head.ContentType), aws.ToString(head.CacheControl), aws.ToString(head.ContentDisposition),
		aws.ToString(head.ContentEncoding), head.Metadata["colour"])
	if got != "text/x-testmax-age=7inlinegzipblue" {
		t.Errorf("%s has the headers %q", key, got)
	}
}

func TestCopiesBetweenServersWithHeadersAtAnySize(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	files := rig.Files{"small": "not really gzip", "medium": rig.Random(1, 200*rig.KiB), "large": rig.Random(2, 11*rig.MiB)}
	for name, body := range files {
		putWithHeaders(t, source, "p/"+name, body)
	}
	source.Put("p/skip.tmp", "x")
	source.Put("pp/neighbour", "x")
	proxy := rig.NewProxy(t, source)
	agent := rig.NewAgent(t, nil)
	// With so little memory the part does not fit, and is read twice.
	job := rig.CopyArgs(proxy, source, destination, destination, "--exclude", "*.tmp", "-D", "memory=32MiB", "-D", "partSize=9MiB")
	agent.Sync(job...).WantExit(0).WantCounts(rig.Counts{OK: 3, ConditionNotMatch: 1})
	destination.WantFiles("q", files)
	for name := range files {
		wantHeaders(t, destination, "q/"+name)
	}

	proxy.ClearLog()
	agent.Sync(job...).WantExit(0).WantCounts(rig.Counts{Skip: 3, ConditionNotMatch: 1})
	if reads := proxy.Count(s3op.GetObject, s3op.HeadObject); reads > 0 {
		t.Errorf("a run with nothing to do read %d objects", reads)
	}

	files["small"] = "NOT REALLY GZIP"
	source.Put("p/small", files["small"])
	source.Delete("p/medium")
	agent.Sync(append(job, "-D", "deletes=mirror")...).
		WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 1, ConditionNotMatch: 1, Deleted: 1})
	destination.WantFiles("q", files.Without("medium"))
}

func TestCopiesOnTheServerWithinOneAccount(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewBucket(t)
	files := rig.Files{"a b+c": "small", "large": rig.Random(3, 9*rig.MiB)}
	for name, body := range files {
		putWithHeaders(t, source, "p/"+name, body)
	}
	proxy := rig.NewProxy(t, source)
	result := rig.NewAgent(t, proxy).Sync(source.URL("p"), destination.URL("q")).WantExit(0).WantCounts(rig.Counts{OK: 2})
	if moved := proxy.Count(s3op.GetObject, s3op.PutObject, s3op.UploadPart); moved > 0 || result.Summary().Bytes > 0 {
		t.Errorf("%d requests moved %d bytes through the agent", moved, result.Summary().Bytes)
	}
	destination.WantFiles("q", files)
	wantHeaders(t, destination, "q/large")

	refused := rig.NewBucket(t)
	proxy.On(s3op.CopyObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	rig.NewAgent(t, proxy).Sync(source.URL("p"), refused.URL("q")).WantExit(0).WantCounts(rig.Counts{OK: 2})
	refused.WantFiles("q", files)
}

func TestAnObjectReplacedMidCopyIsNeverMixed(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	source.Put("p/f", strings.Repeat("A", 9*rig.MiB))
	proxy := rig.NewProxy(t, source)
	second := proxy.On(s3op.GetObject).Nth(2).Hold()
	// A server that ignores the condition is caught by the reply's ETag.
	proxy.On(s3op.GetObject).Do(rig.IgnoreHeaders("If-Match"))
	process := rig.NewAgent(t, nil).Start(rig.CopyArgs(proxy, source, destination, destination, "sync", "--once")...)
	second.Await(1)
	replacement := strings.Repeat("B", 9*rig.MiB)
	source.Put("p/f", replacement)
	second.Release()
	process.Wait().WantExit(0)
	destination.WantFiles("q", rig.Files{"f": replacement})
	destination.WantNoOpenUploads()
}

func TestAnObjectReplacedBetweenTwoRunsIsNeverMixed(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	source.Put("p/f", strings.Repeat("A", 6*rig.MiB))
	proxy := rig.NewProxy(t, destination)
	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(source, source, proxy, destination, "-D", "partSize=5MiB")
	completion := proxy.On(s3op.CompleteMultipartUpload).Hold()
	process := agent.Start(append([]string{"sync", "--once"}, job...)...)
	process.KillAt(completion, 1)
	replacement := strings.Repeat("B", 6*rig.MiB)
	source.Put("p/f", replacement)
	agent.Sync(job...).WantExit(0)
	destination.WantFiles("q", rig.Files{"f": replacement})
}

func TestACopyFetchesNoMoreThanItsMemoryHolds(t *testing.T) {
	t.Parallel()
	const size, memory = 7 * rig.MiB, 32 * rig.MiB
	source := rig.NewFakeBucket(t)
	destination := rig.NewFakeBucket(t)
	for i := range 7 {
		source.Put(fmt.Sprint("p/", i), strings.Repeat("x", size))
	}
	from := rig.NewProxy(t, source)
	to := rig.NewProxy(t, destination)
	writes := to.On(s3op.PutObject).Hold()
	process := rig.NewAgent(t, nil).Start(rig.CopyArgs(from, source, to, destination, "sync", "--once", "-D", "memory=32MiB")...)
	process.KillAt(writes, memory/size)
	if fetched := from.Count(s3op.GetObject); fetched*size > memory {
		t.Errorf("%d objects were fetched before any was stored", fetched)
	}
}

func TestKeysThatAreNoPathsAreCopiedAsTheyAre(t *testing.T) {
	t.Parallel()
	source := rig.NewFakeBucket(t)
	destination := rig.NewFakeBucket(t)
	names := []string{"/lead", "a", "a/./c", "a//b", "a/b", "x.rclonelink"}
	var want []string
	for _, name := range names {
		source.Put("p/"+name, "body of "+name)
		want = append(want, "q/"+name)
	}
	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(source, source, rig.NewProxy(t, destination), destination)
	agent.Sync(job...).WantExit(0).WantCounts(rig.Counts{OK: len(names)})
	if got := destination.Keys(""); !slices.Equal(got, want) || destination.Get("q/a//b") != "body of a//b" {
		t.Fatalf("got %q, want %q", got, want)
	}
	agent.Sync(job...).WantExit(0).WantCounts(rig.Counts{Skip: len(names)})
}

func TestACopyOfABucketSupersedesAKeyThatChangedType(t *testing.T) {
	t.Parallel()
	tree := rig.NewTree(t, rig.Files{"a": "file", "b.rclonelink": "link", "c": "file", "d": "file", "e": "file", "kept": "file"})
	bucket := rig.NewFakeBucket(t)
	restored := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	upload := func() { agent.Sync("-D", "catalog=false", tree.Root, bucket.URL("p")).WantExit(0) }
	copyOn := func() { agent.Sync(bucket.URL("p"), bucket.URL("q")).WantExit(0) }
	upload()
	agent.Sync(bucket.URL("p"), restored.Root).WantExit(0)
	// Neither another tool's key beside a folder nor a file that is only named like a link has changed its type.
	unrelated := rig.Files{"foreign": "1", "foreign/x": "2", "named": "3", "named.rclonelink": "4"}
	bucket.PutFiles("p", unrelated.Without("named.rclonelink"))
	bucket.PutWithMetadata("p/named.rclonelink", "4", map[string]string{"mode": "0100644"})
	copyOn()

	// One run sees neither key of d, and both of e.
	bucket.Delete("p/d")
	bucket.Put("p/e.rclonelink", "link")
	copyOn()
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		tree.Remove(name)
	}
	tree.Write(rig.Files{"a.rclonelink": "link", "b": "file", "c/x": "below", "d.rclonelink": "link", "e.rclonelink": "link"})
	upload()
	for _, name := range []string{"kept", "foreign", "named"} {
		bucket.Delete("p/" + name)
	}
	copyOn()
	want := tree.Files()
	maps.Copy(want, unrelated)
	bucket.WantFiles("q", want)

	agent.Sync("--exclude", "foreign", "--exclude", "named*", bucket.URL("p"), restored.Root).WantExit(0)
	if diff := tree.Files().Diff(restored.Files()); diff != "" {
		t.Errorf("a second restore: %s", diff)
	}
}

func TestAFailedSourceListingDeletesNothing(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	files := rig.Files{"a": "1", "b": "2"}
	source.PutFiles("p", files)
	proxy := rig.NewProxy(t, source)
	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(proxy, source, destination, destination, "-D", "deletes=mirror")
	agent.Sync(job...).WantExit(0)
	source.Delete("p/a")
	isNoProbe := func(r rig.Request) bool { return r.Query.Get("max-keys") != "1" }
	proxy.On(s3op.ListObjects).Where(isNoProbe).Do(rig.Fail(http.StatusBadRequest, "InvalidArgument"))
	agent.Sync(job...).WantExit(3).WantStderr("InvalidArgument")
	destination.WantFiles("q", files)
}

func TestOverlappingBucketsAreRefused(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.Put("p/f", "x")
	agent := rig.NewAgent(t, bucket)
	for _, destination := range []string{"p/", "p/inner", ""} {
		agent.Sync(bucket.URL("p"), bucket.URL(destination)).WantExit(1).WantStderr("overlap")
	}
	// The same server under another name.
	rig.NewAgent(t, nil).Sync(
		"-D", "remotes.one.endpoint="+bucket.Endpoint(), "-D", "remotes.two.endpoint="+rig.NewProxy(t, bucket).Endpoint(),
		"one://"+bucket.Name+"/p", "two://"+bucket.Name+"/p/inner").WantExit(1).WantStderr("overlap")
	agent.Sync(bucket.URL("p"), bucket.URL("pp")).WantExit(0).WantCounts(rig.Counts{OK: 1})
}
