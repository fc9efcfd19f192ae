package test

import (
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// holdThirdPart begins a pass, and returns when the server has two parts and the next is held.
func (j *onceJob) holdThirdPart() (*rig.Process, *rig.Hold) {
	j.t.Helper()
	hold := j.proxy.On(s3op.UploadPart).After(2).Hold()
	run := j.start()
	hold.Await(1)
	return run, hold
}

// killMidway leaves an upload of three parts with two at the server. It returns the size of the other.
func (j *onceJob) killMidway() int64 {
	j.t.Helper()
	run, hold := j.holdThirdPart()
	run.Kill()
	hold.Drop()
	return j.proxy.Requests(s3op.UploadPart)[2].Size
}

func TestOnceResumesAfterAKillWithoutSendingAPartAgain(t *testing.T) {
	t.Parallel()
	j := newOnceLargeJob(t)
	missing := j.killMidway()
	j.bucket.WantFiles(oncePrefix, nil)
	if rig.ServerKind() != s3server.SeaweedFS { // its pages of parts do not advance
		j.proxy.On(s3op.ListParts).Do(rig.RewriteRequest(func(r *http.Request) { r.URL.RawQuery += "&max-parts=1" }))
	}
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 1}, "-D", "partSize=6MiB").Summary().Bytes, missing)
	j.wantRequests(1, s3op.UploadPart, s3op.CreateMultipartUpload)
	j.wantMirrored()
	j.wantNoOpenUploads()
	j.agent.Run("status", "--runs").WantStdout("killed", "complete")
}

func TestOnceResumesFromItsOwnRecordIfItMayNotRead(t *testing.T) {
	t.Parallel()
	j := newOnceLargeJob(t)
	j.denyReads()
	run, hold := j.holdThirdPart()
	run.Eventually("two parts are recorded", func() bool {
		type transfer struct{ Done int64 }
		status := rig.Lines[struct {
			Run struct{ Transfers []transfer }
		}](j.agent.Run("status", "--json"), "status")
		return status[0].Run.Transfers[0].Done+j.proxy.Requests(s3op.UploadPart)[2].Size == onceInParts
	})
	run.Signal(syscall.SIGINT)
	run.Wait().WantExit(130).WantCounts(rig.Counts{Pending: 1})
	hold.Drop()
	j.want(rig.Counts{OK: 1}).WantStderr("list of parts")
	j.wantRequests(1, s3op.UploadPart)
	j.wantMirrored()
}

func TestOnceStartsAfreshWhenItsCheckpointIsNoUse(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spoil func(*onceJob)
		want  rig.Counts
	}{
		"aborted":  {func(j *onceJob) { j.bucket.Abort(j.bucket.Uploads()[0]) }, rig.Counts{OK: 1}},
		"edited":   {func(j *onceJob) { j.source.Write(rig.Files{"big": rig.Random(2, onceInParts)}) }, rig.Counts{OK: 1}},
		"shrunk":   {func(j *onceJob) { j.source.Write(rig.Files{"big": "small"}) }, rig.Counts{OK: 1}},
		"deleted":  {func(j *onceJob) { j.source.Remove("big") }, rig.Counts{Vanished: 1}},
		"now link": {func(j *onceJob) { j.source.Write(rig.Files{"big.rclonelink": "t"}) }, rig.Counts{OK: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newOnceLargeJob(t)
			j.killMidway()
			test.spoil(j)
			j.want(test.want)
			j.wantMirrored()
			j.wantNoOpenUploads()
		})
	}
}

func TestOnceAbortsOnlyItsOwnDeadUploads(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, onceFullBucket(t), rig.Files{"f": "in parts"}, "-D", "smallFileThreshold=1B")
	hold := j.proxy.On(s3op.CompleteMultipartUpload).Hold()
	run := j.start()
	hold.Await(1)
	run.Kill()
	hold.Drop()
	theirs := j.bucket.Uploads()[0]
	j.loseState()

	// The server begins an upload whose ID never arrives.
	hold = j.proxy.On(s3op.CreateMultipartUpload).HoldReply()
	run = j.start()
	hold.Await(1)
	run.Kill()
	hold.Drop()
	j.want(rig.Counts{OK: 1})
	if open := j.bucket.Uploads(); len(open) != 1 || open[0] != theirs {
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
			j := newOnceJob(t, rig.Files{"f": "new version"}, "-D", "smallFileThreshold=1B")
			j.bucket.PutWithMetadata("p/f", "old version", map[string]string{"mtime": "1"})
			j.proxy.On(s3op.CompleteMultipartUpload).Times(1).Do(fault)
			j.want(rig.Counts{OK: 1})
			if name != "upload gone" {
				j.wantRequests(1, s3op.UploadPart)
			}
			j.wantMirrored()
			j.wantNoOpenUploads()
		})
	}
}

func TestOnceKnowsItsWritesAfterAKillBeforeTheRecord(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"whole": "w", "parts": "in parts", "edited": "1"}, "-D", "smallFileThreshold=2B")
	hold := j.proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Where(func(r rig.Request) bool { return r.Key != oncePrefix }).HoldReply()
	run := j.start()
	hold.Await(3)
	run.Kill()
	hold.Drop()
	j.source.Write(rig.Files{"edited": "2"})
	j.date("edited", onceLongAgo)
	onceEqual(t, "found", j.sync().WantExit(0).Summary().Found, 3)
	j.wantRequests(0, s3op.UploadPart)
	j.wantMirrored()
}

func TestOnceNeverStoresAMixOfTwoVersions(t *testing.T) {
	t.Parallel()
	second := rig.Random(2, onceInParts)
	for name, change := range map[string]func(*onceJob){
		"rewritten": func(j *onceJob) {
			file, err := os.OpenFile(j.source.Path("big"), os.O_WRONLY, 0)
			onceCheck(j.t, err)
			defer file.Close()
			_, err = file.WriteString(second)
			onceCheck(j.t, err)
			j.date("big", onceLongAgo)
		},
		"truncated": func(j *onceJob) { onceCheck(j.t, os.Truncate(j.source.Path("big"), 10)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newOnceLargeJob(t)
			j.date("big", onceLongAgo)
			run, hold := j.holdThirdPart()
			change(j)
			hold.Release()
			run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
			j.wantMirrored()
			j.wantNoOpenUploads()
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
			j := newOnceJob(t, rig.Files{"f": "first"}, "-D", "overwrite=always", "-D", "smallFileThreshold="+test.threshold)
			j.bucket.Put("p/f", "so that each try looks here, between opening the file and reading it")
			for try, content := range test.rewrites {
				j.proxy.On(s3op.HeadObject).Key("p/f").Nth(try + 1).Do(rig.Call(func(rig.Request) { j.source.Write(rig.Files{"f": content}) }))
			}
			j.want(rig.Counts{OK: 1})
			j.wantMirrored()
		})
	}
}

func TestOnceLeavesTheOldVersionWhenATransferFails(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "one"}, "-D", "smallFileThreshold=1B")
	j.want(rig.Counts{OK: 1})
	j.source.Write(rig.Files{"f": "two"})
	refusal := j.proxy.On(s3op.UploadPart).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	onceWantFailure(t, j.want(rig.Counts{Fail: 1}), "f", "AccessDenied")
	j.bucket.WantFiles(oncePrefix, rig.Files{"f": "one"})
	refusal.Remove()
	j.want(rig.Counts{OK: 1})
	j.wantMirrored()
	j.wantNoOpenUploads()
}

func TestOnceSendsOnlyTheChangedPartsOfALargeFile(t *testing.T) {
	t.Parallel()
	j := newOnceLargeJob(t)
	j.want(rig.Counts{OK: 1})
	edited := "edit" + rig.Random(1, onceInParts)[4:] + "appended"
	j.source.Write(rig.Files{"big": edited})
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 1}).Summary().Bytes, int64(len(edited)-oncePart))
	j.wantMirrored()
}

func TestOnceFitsPartsToTheLimitAndRefusesAnImpossibleSize(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, nil, "-D", "partSize=5MiB", "-D", "concurrency=1")
	rig.Tmpfs(t, j.source.Root, rig.MiB)
	j.source.Write(rig.Files{"sparse": ""})
	onceCheck(t, os.Truncate(j.source.Path("sparse"), 60<<40))
	onceWantFailure(t, j.want(rig.Counts{Fail: 1}), "sparse", "at most")

	const size = 60 << 30
	onceCheck(t, os.Truncate(j.source.Path("sparse"), size))
	hold := j.proxy.On(s3op.UploadPart).Hold()
	j.start()
	hold.Await(1)
	if part := j.proxy.Requests(s3op.UploadPart)[0].Size; part*10_000 < size {
		t.Fatalf("parts of %d bytes would be more than 10,000", part)
	}
}

func TestOnceLeavesAFileThatGrowsPending(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"log": "one\n"}, "-D", "smallFileThreshold=1B")
	growth := j.proxy.On(s3op.UploadPart).Do(rig.Call(func(rig.Request) {
		if file, err := os.OpenFile(j.source.Path("log"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
			fmt.Fprintln(file, "more")
			file.Close()
		}
	}))
	j.want(rig.Counts{Pending: 1}).WantStdout("changed")
	growth.Remove()
	j.want(rig.Counts{OK: 1})
	j.wantMirrored()
}

func TestOnceFinishesAfterKillsEverLaterInTheRun(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"whole": "w", "parts": "in parts", "link.rclonelink": "t", "empty/": ""}, "-D", "smallFileThreshold=2B", "-D", "concurrency=1")
	for writes := 0; j.killAfterWrites(writes); {
		writes++
	}
	j.wantMirrored()
	if rig.ServerKind() != s3server.SeaweedFS { // it does not date open uploads, so none can be taken for ours
		j.wantNoOpenUploads()
	}
	j.want(rig.Counts{Skip: 3})
}
