package test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestOnceOverwritePolicies(t *testing.T) {
	t.Parallel()
	// The source's files are dated 981173106.
	dates := map[string]string{"older": "1", "newer": "2000000000", "equal": "981173106", "resized": "981173106", "undated": ""}
	for policy, want := range map[string]struct {
		counts   rig.Counts
		replaced string
	}{
		"safe":   {rig.Counts{OK: 4, Fail: 2}, "older equal resized"},
		"always": {rig.Counts{OK: 6}, "older newer equal resized undated"},
		"newer":  {rig.Counts{OK: 3, Skip: 3}, "older resized"},
		"never":  {rig.Counts{OK: 1, Skip: 5}, ""},
	} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			j := newOnceJob(t, rig.Files{"absent": "source"})
			if policy != "safe" {
				j.flags = []string{"-D", "overwrite=" + policy}
			}
			files := j.source.Files()
			for name, date := range dates {
				j.source.Write(rig.Files{name: "source"})
				j.date(name, onceLongAgo)
				if files[name] = "theirs"; name == "resized" {
					files[name] += " is longer"
				}
				j.bucket.PutWithMetadata(oncePrefix+name, files[name], map[string]string{"mtime": date})
			}
			for name := range strings.FieldsSeq(want.replaced) {
				files[name] = "source"
			}
			j.want(want.counts)
			j.want(rig.Counts{Skip: want.counts.OK + want.counts.Skip, Fail: want.counts.Fail})
			j.bucket.WantFiles(oncePrefix, files)
		})
	}
}

func TestOnceNamesAConflictWithAWriteSinceTheLastRun(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"known": "one"})
	j.want(rig.Counts{OK: 1})
	j.source.Write(rig.Files{"known": "two", "new": "two", "parts": "in parts"})
	theirs := rig.Files{"known": "theirs", "new": "theirs", "parts": "theirs"}
	for name := range theirs {
		j.date(name, onceLongAgo)
	}
	// They write after every look, so that only a condition can tell.
	hold := j.proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Hold()
	run := j.start("-D", "smallFileThreshold=5B")
	hold.Await(3)
	for name, content := range theirs {
		j.bucket.Put(oncePrefix+name, content)
	}
	hold.Release()
	onceWantFailure(t, run.Wait().WantExit(3).WantCounts(rig.Counts{Fail: 3}), "known", "conflict")
	j.bucket.WantFiles(oncePrefix, theirs)
	j.wantNoOpenUploads()

	j.want(rig.Counts{OK: 3}, "-D", "overwrite=always")
	j.wantMirrored()
}

func TestOnceNewerAndNeverAlsoSpareItsOwnObjects(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"back": "one", "forth": "one"})
	j.want(rig.Counts{OK: 2})
	j.source.Write(rig.Files{"back": "two", "forth": "two"})
	j.date("back", onceLongAgo)
	j.date("forth", time.Now().Add(time.Hour))
	j.want(rig.Counts{Skip: 2}, "-D", "overwrite=never")
	j.want(rig.Counts{OK: 1, Skip: 1}, "-D", "overwrite=newer")
	j.bucket.WantFiles(oncePrefix, rig.Files{"back": "one", "forth": "two"})
	j.want(rig.Counts{OK: 1, Skip: 1})
	j.wantMirrored()
}

func TestOnceLosesOnlyTimeWithItsState(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"same": "1", "empty": "", "big": rig.Random(1, oncePart+1), "link.rclonelink": "t", "edited": "one", "chmod": "c", "gone": "g"},
		"-D", "partSize=5MiB")
	j.want(rig.Counts{OK: 7})
	j.loseState()
	j.source.Write(rig.Files{"edited": "two"})
	j.date("edited", onceLongAgo)
	j.source.Chmod("chmod", 0o600)
	want := j.source.Files()
	j.source.Remove("gone")
	j.want(rig.Counts{OK: 2, Skip: 4}).WantStdout(`"adopted":4`)
	j.wantRequests(0, s3op.UploadPart, s3op.GetObject)
	j.bucket.WantFiles(oncePrefix, want)
	onceEqual(t, "the mode", j.metadata("chmod")["mode"], "0100600")
}

func TestOnceAdoptsWhatOtherToolsUploaded(t *testing.T) {
	t.Parallel()
	big := rig.Random(1, oncePart+1)
	j := newOnceJob(t, rig.Files{"plain": "same", "big": big, "lookalike": "ours"})
	j.date("lookalike", time.Now().Add(time.Hour))
	j.bucket.Put("p/plain", "same")
	j.bucket.Put("p/lookalike", "them")
	oncePutInParts(t, j.bucket, "p/big", big[:oncePart], big[oncePart:])
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 1, Skip: 2}).Summary().Bytes, 4)
	j.wantMirrored()

	j.source.Write(rig.Files{"plain": "edit"})
	j.date("plain", onceLongAgo)
	j.want(rig.Counts{OK: 1, Skip: 2})
	onceEqual(t, "the body", j.bucket.Get("p/plain"), "edit")
}

func oncePutInParts(t *testing.T, bucket *rig.Bucket, key string, parts ...string) {
	t.Helper()
	begun, err := bucket.Client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &bucket.Name, Key: &key})
	onceCheck(t, err)
	var whole types.CompletedMultipartUpload
	for i, part := range parts {
		number := new(int32(i + 1))
		sent, err := bucket.Client.UploadPart(t.Context(), &s3.UploadPartInput{
			Bucket: &bucket.Name, Key: &key, UploadId: begun.UploadId, PartNumber: number, Body: strings.NewReader(part),
		})
		onceCheck(t, err)
		whole.Parts = append(whole.Parts, types.CompletedPart{PartNumber: number, ETag: sent.ETag})
	}
	_, err = bucket.Client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
		Bucket: &bucket.Name, Key: &key, UploadId: begun.UploadId, MultipartUpload: &whole,
	})
	onceCheck(t, err)
}

func TestOnceAdoptsBySizeOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "ours"})
	j.date("f", onceLongAgo)
	j.bucket.Put("p/f", "them")
	j.want(rig.Counts{Fail: 1})
	j.want(rig.Counts{Skip: 1}, "-D", "adopt=size")
	j.wantRequests(0, onceWrites...)
	j.source.Write(rig.Files{"f": "edit"})
	j.date("f", onceLongAgo)
	j.want(rig.Counts{OK: 1}, "-D", "adopt=size")
	j.wantMirrored()
}

func TestOnceWorksWithCredentialsThatMayOnlyWrite(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "one", "medium": rig.Random(1, rig.MiB)})
	j.denyReads()
	j.refuseIfMatch(http.StatusForbidden, "AccessDenied")
	j.want(rig.Counts{OK: 2}).WantStderr("could not list")
	j.source.Write(rig.Files{"f": "two"})
	j.source.Chmod("medium", 0o600)
	j.want(rig.Counts{OK: 2}).WantStderr("could not look")
	j.wantMirrored()
	j.want(rig.Counts{Skip: 2})

	j.bucket.Put("p/taken", "theirs")
	j.source.Write(rig.Files{"taken": "ours"})
	for range 2 {
		onceWantFailure(t, j.want(rig.Counts{Skip: 2, Fail: 1}), "taken", "conflict")
	}
	onceEqual(t, "the body", j.bucket.Get("p/taken"), "theirs")
}

func TestOnceDoesNotReplaceAStrangerBlindlyAfterAKill(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "ours"})
	j.date("f", onceLongAgo)
	j.bucket.Put("p/f", "theirs")
	hold := j.proxy.On(s3op.HeadObject).Hold()
	run := j.start()
	hold.Await(1)
	run.Kill()
	hold.Drop()
	j.proxy.On(s3op.HeadObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.want(rig.Counts{Fail: 1})
	onceEqual(t, "the body", j.bucket.Get("p/f"), "theirs")
}
