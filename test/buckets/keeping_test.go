package buckets

import (
	"maps"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// ofEachSize are sent again, copied on the server and sent in parts, with partSize=5MiB.
var ofEachSize = rig.Files{"empty": "", "small": "not really gzip", "medium": rig.Random(1, 300*rig.KiB), "large": rig.Random(2, 6*rig.MiB)}

// allThatIsKept is everything, with a class on the server that has a second one.
func allThatIsKept() described {
	description := maps.Clone(everything)
	if rig.ServerKind() == s3server.MinIO {
		description["X-Amz-Storage-Class"] = "REDUCED_REDUNDANCY"
	}
	return description
}

func TestACopyOfABucketKeepsAllThatItsObjectsHave(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	var had described
	for name, body := range ofEachSize {
		had = putDescribed(t, source, "p/"+name, body, allThatIsKept())
	}
	source.Put("p/plain", "no tags")
	proxy := rig.NewProxy(t, source)
	streamed := rig.NewSecondBucket(t)
	copied := rig.NewBucket(t)
	inParts := rig.NewBucket(t)
	run := func(destination *rig.Bucket, target rig.Target, args ...string) {
		t.Helper()
		result := rig.NewAgent(t, target).Sync(append(args, "-D", "partSize=5MiB")...).WantExit(0).WantCounts(rig.Counts{OK: 5})
		wantDropped(t, result, nil)
		for name := range ofEachSize {
			wantDescribed(t, destination, "q/"+name, had)
		}
	}
	run(streamed, nil, rig.CopyArgs(proxy, source, streamed, streamed)...)
	run(copied, proxy, source.URL("p"), copied.URL("q"))
	proxy.On(s3op.CopyObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	run(inParts, proxy, source.URL("p"), inParts.URL("q"))

	if asked := len(tagRequests(proxy).Key("p/plain").Requests()); asked > 0 && had["tag keep"] != "" {
		t.Errorf("%d requests asked for the tags of an object that has none", asked)
	}
}

func TestAnAdoptedCopyGetsWhatItLacksAndKeepsItsOwn(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	want := putDescribed(t, source, "p/bare", "bytes", everything)
	putDescribed(t, destination, "q/bare", "bytes", described{"X-Amz-Meta-Seen": "yes", "X-Amz-Meta-Mode": "100640"})
	want["X-Amz-Meta-Seen"] = "yes"
	putDescribed(t, source, "p/whole", "bytes", everything)
	putDescribed(t, destination, "q/whole", "bytes", everything)
	result := rig.NewAgent(t, nil).Sync(rig.CopyArgs(source, source, destination, destination)...)
	result.WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 1})
	wantDescribed(t, destination, "q/bare", want)
	rig.WantEqual(t, "its mode", destination.Head("q/bare").Metadata["mode"], "100640")
}

func TestAChangeOfAttributesOrNameKeepsAllThatAnAdoptedObjectHas(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, ofEachSize, "-D", "partSize=5MiB")
	var had described
	for name, body := range ofEachSize {
		had = putDescribed(t, j.Bucket, rig.Key(name), body, allThatIsKept())
	}
	j.Source.AwaitSteady()
	j.WantSync(rig.Counts{Skip: 4})
	change := func(suffix string, edit func(name string), flags ...string) {
		t.Helper()
		for name := range ofEachSize {
			edit(name)
		}
		j.Source.AwaitSteady()
		wantDropped(t, j.WantSync(rig.Counts{OK: 4}, flags...), nil)
		for name := range ofEachSize {
			wantDescribed(t, j.Bucket, rig.Key(name+suffix), had)
		}
	}
	change("", func(name string) { j.Source.SetModTime(name, time.Unix(1e9, 0)) })
	change("", func(name string) { j.Source.Chmod(name, 0o600) }, "-D", "disableServerCopy=true")
	change("2", func(name string) { j.Source.Rename(name, name+"2") })

	// Other bytes are another object, to which an encoding may not apply. What is set aside is the same one.
	j.Source.Write(rig.Files{"small2": strings.ToUpper(ofEachSize["small"])})
	j.Source.Remove("medium2")
	j.Source.Write(rig.Files{"medium2.rclonelink": "small2"})
	j.Sync().WantExit(0)
	wantDescribed(t, j.Bucket, rig.Key("small2"), described{"Content-Type": "application/octet-stream"})
	kept := j.Bucket.Keys(rig.Key(".sync-agent/kept/"))
	rig.WantEqual(t, "objects set aside", len(kept), 1)
	wantDescribed(t, j.Bucket, kept[0], had)
	j.WantRestorable()
}

func TestWhatADestinationRefusesOrForgetsIsCountedAndNamed(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	files := rig.Files{"class": "1", "language": "2", "long": "3", "name": "6", "plain": "4", "tags": "5", "large": ofEachSize["large"]}
	source.PutFiles("p", files)
	from := rig.NewProxy(t, source)
	reads := from.On(s3op.GetObject, s3op.HeadObject)
	reads.Key("p/class").Do(withReplyHeader("X-Amz-Storage-Class", "ONEZONE_IA"))
	reads.Key("p/large").Do(withReplyHeader("X-Amz-Storage-Class", "ONEZONE_IA"))
	reads.Key("p/language").Do(withReplyHeader("Content-Language", "fr"))
	reads.Key("p/name").Do(withReplyHeader("Content-Disposition", `attachment; filename="é"`))
	reads.Key("p/long").Do(withReplyHeader("X-Amz-Meta-Long", "too"))
	reads.Key("p/tags").Do(withReplyHeader("X-Amz-Tagging-Count", "1"))
	tagRequests(from).Key("p/tags").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	to := rig.NewProxy(t, destination)
	// Ceph 16 answers so.
	to.On(s3op.CompleteMultipartUpload).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Body = regexp.MustCompile(`<ETag>.*</ETag>`).ReplaceAll(r.Body, []byte("<ETag></ETag>"))
	}))
	to.On().WithHeader("X-Amz-Storage-Class").Do(rig.Fail(http.StatusBadRequest, "InvalidStorageClass"))
	to.On().WithHeader("X-Amz-Meta-Long").Do(rig.Fail(http.StatusBadRequest, "MetadataTooLarge"))
	to.On().WithHeader("Content-Disposition").Do(rig.Fail(http.StatusBadRequest, "InvalidHeaderValue"))
	to.On().WithHeader("Content-Language").Do(rig.IgnoreHeaders("Content-Language"))

	agent := rig.NewAgent(t, nil)
	job := rig.CopyArgs(from, source, to, destination, "-D", "partSize=5MiB")
	result := agent.Sync(job...).WantExit(3).WantCounts(rig.Counts{OK: 6, Fail: 1}).WantFailure("long", "MetadataTooLarge")
	wantDropped(t, result, map[string]string{
		"class": "storage class ONEZONE_IA", "large": "storage class ONEZONE_IA", "language": "Content-Language", "tags": "tags",
		"name": "Content-Disposition",
	})
	agent.Run(append([]string{"sync", "--once", "-D", "dropLongHeaders=true"}, job...)...).
		WantExit(0).WantStderr("long: stored without x-amz-meta-long").WantStdout("1 without some of their headers or tags")
	destination.WantFiles("q", files)
}

func TestOddHeadersAreCopied(t *testing.T) {
	t.Parallel()
	source := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	odd := map[string]string{"tab": "a\tb", "spaces": "a\u00a0b\u3000c", "trailing": "中\u3000", "run": "a  b"}
	files := rig.Files{"framed": "1", "both": "2", "tab": ofEachSize["large"], "spaces": "3", "trailing": "4", "run": "5"}
	source.PutFiles("p", files)
	from := rig.NewProxy(t, source)
	reads := from.On(s3op.GetObject, s3op.HeadObject)
	reads.Key("p/framed").Do(withReplyHeader("Content-Encoding", "aws-chunked"))
	reads.Key("p/both").Do(withReplyHeader("Content-Encoding", "gzip,aws-chunked"))
	for name, value := range odd {
		reads.Key("p/" + name).Do(withReplyHeader("X-Amz-Meta-Note", value))
	}
	job := rig.CopyArgs(from, source, destination, destination, "-D", "partSize=5MiB")
	wantDropped(t, rig.NewAgent(t, nil).Sync(job...).WantExit(0).WantCounts(rig.Counts{OK: 6}), nil)
	destination.WantFiles("q", files)
	rig.WantEqual(t, "the encoding of framed", describe(t, destination, "q/framed")["Content-Encoding"], "")
	rig.WantEqual(t, "the encoding of both", describe(t, destination, "q/both")["Content-Encoding"], "gzip")
	for name, value := range odd {
		// Ceph returns a tab in an encoded word, and some text can be signed only as one.
		note, err := new(mime.WordDecoder).DecodeHeader(describe(t, destination, "q/"+name)["X-Amz-Meta-Note"])
		rig.Must(t, err)
		rig.WantEqual(t, "the note of "+name, note, value)
	}
}
