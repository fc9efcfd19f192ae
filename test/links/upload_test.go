package links

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// requestsForFiles leaves out those for the agent's own objects.
func requestsForFiles(j *rig.Job, ops ...s3op.Op) (requests []rig.Request) {
	for _, request := range j.Proxy.Requests(ops...) {
		if !rig.IsReserved(request.Key) {
			requests = append(requests, request)
		}
	}
	return requests
}

func bytesSent(j *rig.Job) (sent int) {
	for _, request := range requestsForFiles(j, s3op.PutObject, s3op.UploadPart) {
		sent += int(request.Size)
	}
	return sent
}

func TestUploadSendsAHardLinkedFileOnce(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"small": 100, "in parts": 9 * rig.MiB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"f": rig.Random(1, size)})
			link(t, j.Source, "f", numbered(5)...)
			wantSent := func(want int) {
				t.Helper()
				j.Sync().WantExit(0)
				rig.WantEqual(t, "the number of bytes sent", bytesSent(j), want)
				j.WantMirrored()
			}
			wantSent(size)
			rig.WantEqual(t, "a copy's MD5", j.Metadata("d1/name1")["md5"] != "", size == 100)

			j.Source.Write(rig.Files{"f": rig.Random(2, size)})
			wantSent(size)

			link(t, j.Source, "f", "later")
			wantSent(0)
			rig.WantEqual(t, "the number of copies", len(requestsForFiles(j, s3op.CopyObject)), 1)
		})
	}
}

func TestUploadOfAHardLinkedFileHoldsUpNoOtherFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "shared", "z/other": "1"}, "--set=concurrency=4")
	link(t, j.Source, "f", numbered(100)...)
	hold := j.Proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Size == int64(len("shared")) }).Hold()
	run := j.StartSync()
	hold.Await(1)
	run.Eventually("the other file has arrived", func() bool {
		_, found := j.Bucket.Lookup(rig.Key("z/other"))
		return found
	})
	hold.Release()
	run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 102})
	rig.WantEqual(t, "the number of bytes sent", bytesSent(j), len("shared1"))
	j.WantMirrored()
}

func TestUploadSendsEachNameWhereTheServerMayNotCopy(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "shared"})
	link(t, j.Source, "f", numbered(20)...)
	j.Proxy.On(s3op.CopyObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.WantSync(rig.Counts{OK: 21})
	j.WantMirrored()
}

func TestUploadDoesNotCopyASiblingThatSomeoneHasReplaced(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "ours"})
	j.WantSync(rig.Counts{OK: 1})
	j.Bucket.PutFiles(rig.Prefix, rig.Files{"f": "evil"})
	link(t, j.Source, "f", "g")
	j.Sync()
	body, _ := j.Bucket.Lookup(rig.Key("g"))
	rig.WantEqual(t, "the new name's object", body, "ours")
}

func TestDaemonSendsAWriteThroughOneNameOnce(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "old"})
	link(t, j.Source, "f", numbered(40)...)
	j.Start()
	j.Proxy.ClearLog()
	j.Must(rig.Append(j.Source.Path("f"), strings.Repeat("x", 97)))
	j.AwaitMirrored()
	rig.WantEqual(t, "the number of bytes sent", bytesSent(j), 100)
}

func TestAFoldersTimeAloneCostsNoRequestForIt(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"empty/": "", "plain/f": "1"}, "--set=rescanInterval=0").Start()
	j.Proxy.ClearLog()
	for _, dir := range []string{"", "empty", "plain"} {
		j.Source.SetModTime(dir, rig.LongAgo)
	}
	j.Run("status", "--wait").WantExit(0)
	if requests := requestsForFiles(j); len(requests) > 0 {
		t.Fatalf("the requests are %+v", requests)
	}
}
