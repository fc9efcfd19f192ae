package safety

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// Verify downloads no object of this size to compare it.
const tooLargeToDownload = 2 * rig.MiB

// putUnverifiable stores an object as a bucket with KMS encryption would: its ETag is no MD5 of its bytes.
func putUnverifiable(j *rig.Job, key, body string) {
	j.T.Helper()
	j.Bucket.Put(key, body)
	etag := strings.Trim(*j.Bucket.Head(key).ETag, `"`)
	opaque := strings.Repeat("ab", 16)
	j.Proxy.On(s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Body = bytes.ReplaceAll(r.Body, []byte(etag), []byte(opaque))
	}))
	j.Proxy.On(s3op.HeadObject).Key(key).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("ETag", strings.ReplaceAll(r.Header.Get("ETag"), etag, opaque))
		r.Header.Set("X-Amz-Server-Side-Encryption", "aws:kms")
		removeChecksums(r)
	}))
}

func TestRepairWritesOnlyWhatItFoundMissingOrDifferent(t *testing.T) {
	t.Parallel()
	ours := rig.Random(1, tooLargeToDownload)
	theirs := rig.Random(2, tooLargeToDownload)
	for name, test := range map[string]struct {
		prepare    func(*rig.Job)
		unverified int
	}{
		"an unverified conflict in the queue": {unverified: 1, prepare: func(j *rig.Job) {
			putUnverifiable(j, "p/other", theirs)
			wantConflict(j.T, j.Sync(), "other")
		}},
		"an unverified object that an audit would find": {unverified: 1, prepare: func(j *rig.Job) {
			j.WantSync(rig.Counts{OK: 3})
			putUnverifiable(j, "p/other", theirs)
		}},
		"a failed path that was then stored by hand": {prepare: func(j *rig.Job) {
			refusal := j.Proxy.On(s3op.PutObject).Key("p/other").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
			j.WantSync(rig.Counts{OK: 2, Fail: 1})
			refusal.Remove()
			j.Bucket.Put("p/other", ours)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"missing": "1", "different": "2", "other": ours})
			j.Source.SetModTime("other", rig.LongAgo)
			test.prepare(j)
			want := j.Bucket.Files("p")
			j.Bucket.Delete("p/missing")
			j.Bucket.Put("p/different", "damaged")

			j.Proxy.ClearLog()
			result := verify(j, "--repair").WantStdout(`"repaired":2`)
			j.Bucket.WantFiles(rig.Prefix, want)
			if writes := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Key("p/other").Requests(); len(writes) > 0 {
				t.Error("the repair wrote a path that it had not found missing or different")
			}
			if got := fileLines(result, "unverified"); len(got) != test.unverified {
				t.Errorf("the unverified paths are %+v, want %d", got, test.unverified)
			}
			if verified := result.Exit == 0; verified != (test.unverified == 0) {
				t.Errorf("the exit code is %d with %d paths unverified", result.Exit, test.unverified)
			}
		})
	}
}
