package once

import (
	"net/http"
	"os"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// holdThirdPart begins a run, and returns when the server has two parts and the next is held.
func holdThirdPart(j *rig.Job) (*rig.Process, *rig.Hold) {
	j.T.Helper()
	hold := j.Proxy.On(s3op.UploadPart).After(2).Hold()
	run := j.StartSync()
	hold.Await(1)
	return run, hold
}

// killMidway leaves an upload of three parts with two at the server. It returns the size of the other.
func killMidway(j *rig.Job) int64 {
	j.T.Helper()
	run, hold := holdThirdPart(j)
	run.Kill()
	hold.Drop()
	return j.Proxy.Requests(s3op.UploadPart)[2].Size
}

func TestOnceResumesAfterAKillWithoutSendingAPartAgain(t *testing.T) {
	t.Parallel()
	j := newLargeJob(t)
	missing := killMidway(j)
	j.Bucket.WantFiles(rig.Prefix, nil)
	if rig.ServerKind() != s3server.SeaweedFS { // its pages of parts do not advance
		j.Proxy.On(s3op.ListParts).Do(rig.RewriteRequest(func(r *http.Request) { r.URL.RawQuery += "&max-parts=1" }))
	}
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 1}, "-D", "partSize=6MiB").Summary().Bytes, missing)
	j.WantRequests(1, s3op.UploadPart, s3op.CreateMultipartUpload)
	j.WantMirrored()
	j.Bucket.WantNoOpenUploads()
	j.Agent.Run("status", "--runs").WantStdout("killed", "complete")
}

func TestOnceResumesFromItsOwnRecordIfItMayNotRead(t *testing.T) {
	t.Parallel()
	j := newLargeJob(t)
	j.DenyReads()
	run, hold := holdThirdPart(j)
	run.Eventually("two parts are recorded", func() bool {
		type status struct {
			Run struct{ Transfers []struct{ Done int64 } }
		}
		sent := rig.Lines[status](j.Agent.Run("status", "--json"), "status")[0].Run.Transfers[0].Done
		held := j.Proxy.Requests(s3op.UploadPart)[2].Size
		return sent+held == threeParts
	})
	run.Signal(syscall.SIGINT)
	run.Wait().WantExit(130).WantCounts(rig.Counts{Pending: 1})
	hold.Drop()
	j.WantSync(rig.Counts{OK: 1}).WantStderr("list of parts")
	j.WantRequests(1, s3op.UploadPart)
	j.WantMirrored()
}

func TestOnceStartsAfreshWhenItsCheckpointIsNoUse(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spoil func(*rig.Job)
		want  rig.Counts
	}{
		"aborted":  {func(j *rig.Job) { j.Bucket.Abort(j.Bucket.Uploads()[0]) }, rig.Counts{OK: 1}},
		"edited":   {func(j *rig.Job) { j.Source.Write(rig.Files{"big": rig.Random(2, threeParts)}) }, rig.Counts{OK: 1}},
		"shrunk":   {func(j *rig.Job) { j.Source.Write(rig.Files{"big": "small"}) }, rig.Counts{OK: 1}},
		"deleted":  {func(j *rig.Job) { j.Source.Remove("big") }, rig.Counts{Vanished: 1}},
		"now link": {func(j *rig.Job) { j.Source.Write(rig.Files{"big.rclonelink": "t"}) }, rig.Counts{OK: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newLargeJob(t)
			killMidway(j)
			test.spoil(j)
			j.WantSync(test.want)
			j.WantMirrored()
			j.Bucket.WantNoOpenUploads()
		})
	}
}

func TestOnceAbortsOnlyItsOwnDeadUploads(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFullFeaturedBucket(t), rig.Files{"f": "in parts"}, "-D", "smallFileThreshold=1B")
	hold := j.Proxy.On(s3op.CompleteMultipartUpload).Hold()
	run := j.StartSync()
	run.KillAt(hold, 1)
	theirs := j.Bucket.Uploads()[0]
	j.LoseState()

	// The server begins an upload whose ID never arrives.
	hold = j.Proxy.On(s3op.CreateMultipartUpload).HoldReply()
	run = j.StartSync()
	run.KillAt(hold, 1)
	j.WantSync(rig.Counts{OK: 1})
	if open := j.Bucket.Uploads(); len(open) != 1 || open[0] != theirs {
		t.Fatalf("the open uploads are %v, want only %v", open, theirs)
	}
}

func TestOnceSettlesAnUnclearCompletion(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]rig.Action{
		"reply lost":     rig.DropReply(),
		"reply cut":      rig.CutReply(),
		"error in a 200": rig.Fail(http.StatusOK, "InternalError"),
		"upload gone":    rig.Fail(http.StatusNotFound, "NoSuchUpload"),
		"no ETag": func(*rig.Exchange) *rig.Reply {
			return &rig.Reply{Status: http.StatusOK, Body: []byte("<CompleteMultipartUploadResult/>")}
		},
		"empty 200": func(*rig.Exchange) *rig.Reply { return &rig.Reply{Status: http.StatusOK} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"f": "new version"}, "-D", "smallFileThreshold=1B")
			j.Bucket.PutWithMetadata("p/f", "old version", map[string]string{"mtime": "1"})
			j.Proxy.On(s3op.CompleteMultipartUpload).Times(1).Do(fault)
			j.WantSync(rig.Counts{OK: 1})
			if name != "upload gone" {
				j.WantRequests(1, s3op.UploadPart)
			}
			j.WantMirrored()
			j.Bucket.WantNoOpenUploads()
		})
	}
}

func TestOnceKnowsItsWritesAfterAKillBeforeTheRecord(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"whole": "w", "parts": "in parts", "edited": "1"}, "-D", "smallFileThreshold=2B")
	hold := j.Proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Where(func(r rig.Request) bool {
		return r.Key != rig.Prefix
	}).HoldReply()
	run := j.StartSync()
	run.KillAt(hold, 3)
	j.Source.Write(rig.Files{"edited": "2"})
	j.Source.SetModTime("edited", rig.LongAgo)
	rig.WantEqual(t, "found", j.Sync().WantExit(0).Summary().Found, 3)
	j.WantRequests(0, s3op.UploadPart)
	j.WantMirrored()
}

func TestOnceNeverStoresAMixOfTwoVersions(t *testing.T) {
	t.Parallel()
	second := rig.Random(2, threeParts)
	for name, change := range map[string]func(*rig.Job){
		"rewritten": func(j *rig.Job) {
			file, err := os.OpenFile(j.Source.Path("big"), os.O_WRONLY, 0)
			j.Must(err)
			defer file.Close()
			_, err = file.WriteString(second)
			j.Must(err)
			j.Source.SetModTime("big", rig.LongAgo)
		},
		"truncated": func(j *rig.Job) { j.Must(os.Truncate(j.Source.Path("big"), 10)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newLargeJob(t)
			j.Source.SetModTime("big", rig.LongAgo)
			run, hold := holdThirdPart(j)
			change(j)
			hold.Release()
			run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
			j.WantMirrored()
			j.Bucket.WantNoOpenUploads()
		})
	}
}

func TestOnceNeverStoresTheStartOfALongerVersion(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		threshold string
		rewrites  []string
	}{
		"whole":          {"1MiB", []string{"second", "the third version"}},
		"in parts":       {"1B", []string{"second", "the third version"}},
		"caught emptied": {"1MiB", []string{"", "written anew"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"f": "first"}, "-D", "overwrite=always", "-D", "smallFileThreshold="+test.threshold)
			j.Bucket.Put("p/f", "so that each try looks here, between opening the file and reading it")
			for try, content := range test.rewrites {
				j.Proxy.On(s3op.HeadObject).Key("p/f").Nth(try + 1).
					Do(rig.Call(func(rig.Request) { j.Source.Write(rig.Files{"f": content}) }))
			}
			j.WantSync(rig.Counts{OK: 1})
			j.WantMirrored()
		})
	}
}

func TestOnceLeavesTheOldVersionWhenATransferFails(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "one"}, "-D", "smallFileThreshold=1B")
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"f": "two"})
	refusal := j.Proxy.On(s3op.UploadPart).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.WantSync(rig.Counts{Fail: 1}).WantFailure("f", "AccessDenied")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "one"})
	refusal.Remove()
	j.WantSync(rig.Counts{OK: 1})
	j.WantMirrored()
	j.Bucket.WantNoOpenUploads()
}

func TestOnceSendsOnlyTheChangedPartsOfALargeFile(t *testing.T) {
	t.Parallel()
	j := newLargeJob(t)
	j.WantSync(rig.Counts{OK: 1})
	edited := "edit" + rig.Random(1, threeParts)[4:] + "appended"
	j.Source.Write(rig.Files{"big": edited})
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 1}).Summary().Bytes, int64(len(edited)-partSize))
	j.WantMirrored()
}

func TestOnceFitsPartsToTheLimitAndRefusesAnImpossibleSize(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil, "-D", "partSize=5MiB", "-D", "concurrency=1")
	rig.Tmpfs(t, j.Source.Root, rig.MiB)
	j.Source.Write(rig.Files{"sparse": ""})
	rig.Must(t, os.Truncate(j.Source.Path("sparse"), 60<<40))
	j.WantSync(rig.Counts{Fail: 1}).WantFailure("sparse", "at most")

	const size = 60 << 30
	rig.Must(t, os.Truncate(j.Source.Path("sparse"), size))
	hold := j.Proxy.On(s3op.UploadPart).Hold()
	j.StartSync()
	hold.Await(1)
	if part := j.Proxy.Requests(s3op.UploadPart)[0].Size; part*10_000 < size {
		t.Fatalf("parts of %d bytes would be more than 10,000", part)
	}
}

func TestOnceLeavesAFileThatGrowsPending(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"log": "one\n"}, "-D", "smallFileThreshold=1B")
	growth := j.Proxy.On(s3op.UploadPart).Do(rig.Call(func(rig.Request) {
		if err := rig.Append(j.Source.Path("log"), "more\n"); err != nil {
			t.Error(err)
		}
	}))
	j.WantSync(rig.Counts{Pending: 1}).WantStdout("changed")
	growth.Remove()
	j.WantSync(rig.Counts{OK: 1})
	j.WantMirrored()
}

func TestOnceFinishesAfterKillsEverLaterInTheRun(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"whole": "w", "parts": "in parts", "link.rclonelink": "t", "empty/": "",
	}, "-D", "smallFileThreshold=2B", "-D", "concurrency=1")
	writes := 0
	for killAfterWrites(j, writes) {
		writes++
	}
	j.WantMirrored()
	if rig.ServerKind() != s3server.SeaweedFS { // it does not date open uploads, so none can be taken for ours
		j.Bucket.WantNoOpenUploads()
	}
	j.WantSync(rig.Counts{Skip: 3})
}
