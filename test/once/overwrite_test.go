package once

import (
	"net/http"
	"strings"
	"testing"
	"time"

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
			j := rig.NewJob(t, rig.Files{"absent": "source"})
			if policy != "safe" {
				j.Flags = []string{"-D", "overwrite=" + policy}
			}
			files := j.Source.Files()
			for name, date := range dates {
				j.Source.Write(rig.Files{name: "source"})
				j.Source.SetModTime(name, rig.LongAgo)
				files[name] = "theirs"
				if name == "resized" {
					files[name] += " is longer"
				}
				j.Bucket.PutWithMetadata(rig.Key(name), files[name], map[string]string{"mtime": date})
			}
			for name := range strings.FieldsSeq(want.replaced) {
				files[name] = "source"
			}
			j.WantSync(want.counts)
			j.WantSync(rig.Counts{Skip: want.counts.OK + want.counts.Skip, Fail: want.counts.Fail})
			j.Bucket.WantFiles(rig.Prefix, files)
		})
	}
}

func TestOnceNamesAConflictWithAWriteSinceTheLastRun(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"known": "one"})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"known": "two", "new": "two", "parts": "in parts"})
	theirs := rig.Files{"known": "theirs", "new": "theirs", "parts": "theirs"}
	for name := range theirs {
		j.Source.SetModTime(name, rig.LongAgo)
	}
	// They write after every look, so that only a condition can tell.
	hold := j.Proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Hold()
	run := j.StartSync("-D", "smallFileThreshold=5B")
	hold.Await(3)
	for name, content := range theirs {
		j.Bucket.Put(rig.Key(name), content)
	}
	hold.Release()
	run.Wait().WantExit(3).WantCounts(rig.Counts{Fail: 3}).WantFailure("known", "conflict")
	j.Bucket.WantFiles(rig.Prefix, theirs)
	j.Bucket.WantNoOpenUploads()

	j.WantSync(rig.Counts{OK: 3}, "-D", "overwrite=always")
	j.WantMirrored()
}

func TestOnceNewerAndNeverAlsoSpareItsOwnObjects(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"back": "one", "forth": "one"})
	j.WantSync(rig.Counts{OK: 2})
	j.Source.Write(rig.Files{"back": "two", "forth": "two"})
	j.Source.SetModTime("back", rig.LongAgo)
	j.Source.SetModTime("forth", time.Now().Add(time.Hour))
	j.WantSync(rig.Counts{Skip: 2}, "-D", "overwrite=never")
	j.WantSync(rig.Counts{OK: 1, Skip: 1}, "-D", "overwrite=newer")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"back": "one", "forth": "two"})
	j.WantSync(rig.Counts{OK: 1, Skip: 1})
	j.WantMirrored()
}

func TestOnceLosesOnlyTimeWithItsState(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"same": "1", "empty": "", "big": rig.Random(1, partSize+1), "link.rclonelink": "t",
		"edited": "one", "chmod": "c", "gone": "g",
	}, "-D", "partSize=5MiB", "-D", "catalog=false")
	j.WantSync(rig.Counts{OK: 7})
	j.LoseState()
	j.Source.Write(rig.Files{"edited": "two"})
	j.Source.SetModTime("edited", rig.LongAgo)
	j.Source.Chmod("chmod", 0o600)
	want := j.Source.Files()
	j.Source.Remove("gone")
	j.WantSync(rig.Counts{OK: 2, Skip: 4}).WantStdout(`"adopted":4`)
	j.WantRequests(0, s3op.UploadPart, s3op.GetObject)
	j.Bucket.WantFiles(rig.Prefix, want)
	rig.WantEqual(t, "the mode", j.Metadata("chmod")["mode"], "0100600")
}

func TestOnceAdoptsWhatOtherToolsUploaded(t *testing.T) {
	t.Parallel()
	big := rig.Random(1, partSize+1)
	j := rig.NewJob(t, rig.Files{"plain": "same", "big": big, "lookalike": "ours"})
	j.Source.SetModTime("lookalike", time.Now().Add(time.Hour))
	j.Bucket.Put("p/plain", "same")
	j.Bucket.Put("p/lookalike", "them")
	j.Bucket.PutInParts("p/big", big, partSize, nil)
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 1, Skip: 2}).Summary().Bytes, 4)
	j.WantMirrored()

	j.Source.Write(rig.Files{"plain": "edit"})
	j.Source.SetModTime("plain", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 1, Skip: 2})
	rig.WantEqual(t, "the body", j.Bucket.Get("p/plain"), "edit")
}

func TestOnceAdoptsBySizeOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "ours"})
	j.Source.SetModTime("f", rig.LongAgo)
	j.Bucket.Put("p/f", "them")
	j.WantSync(rig.Counts{Fail: 1})
	j.WantSync(rig.Counts{Skip: 1}, "-D", "adopt=size")
	j.WantRequests(0, s3op.Writes...)
	j.Source.Write(rig.Files{"f": "edit"})
	j.Source.SetModTime("f", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 1}, "-D", "adopt=size")
	j.WantMirrored()
}

func TestOnceWorksWithCredentialsThatMayOnlyWrite(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "one", "medium": rig.Random(1, rig.MiB)})
	j.DenyReads()
	j.RefuseIfMatch(http.StatusForbidden, "AccessDenied")
	j.WantSync(rig.Counts{OK: 2}).WantStderr("could not list")
	j.Source.Write(rig.Files{"f": "two"})
	j.Source.Chmod("medium", 0o600)
	j.WantSync(rig.Counts{OK: 2}).WantStderr("could not look")
	j.WantMirrored()
	j.WantSync(rig.Counts{Skip: 2})

	j.Bucket.Put("p/taken", "theirs")
	j.Source.Write(rig.Files{"taken": "ours"})
	for range 2 {
		j.WantSync(rig.Counts{Skip: 2, Fail: 1}).WantFailure("taken", "conflict")
	}
	rig.WantEqual(t, "the body", j.Bucket.Get("p/taken"), "theirs")
}

func TestOnceDoesNotReplaceAForeignObjectBlindlyAfterAKill(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "ours"})
	j.Source.SetModTime("f", rig.LongAgo)
	j.Bucket.Put("p/f", "theirs")
	hold := j.Proxy.On(s3op.HeadObject).Hold()
	run := j.StartSync()
	run.KillAt(hold, 1)
	j.Proxy.On(s3op.HeadObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.WantSync(rig.Counts{Fail: 1})
	rig.WantEqual(t, "the body", j.Bucket.Get("p/f"), "theirs")
}
