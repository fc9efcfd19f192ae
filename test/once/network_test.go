package once

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func hasBody(r rig.Request) bool { return r.Size > 0 }

func TestOnceHasTheServerRejectADamagedBody(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{rig.ServerKind().Provider(), "generic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"whole": "w", "parts": "in parts"}, "-D", "smallFileThreshold=2B", "--provider", provider)
			j.Proxy.On(s3op.PutObject).Where(hasBody).Times(1).Do(rig.FlipRequestByte())
			j.Proxy.On(s3op.UploadPart).Times(1).Do(rig.FlipRequestByte())
			j.WantSync(rig.Counts{OK: 2})
			j.WantMirrored()
		})
	}
}

func TestOnceSendsAnUnknownEndpointOnlyPlainRequests(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"whole": "w", "parts": "in parts"}, "-D", "smallFileThreshold=2B")
	proxy := rig.NewTLSProxy(t, j.Bucket)
	j.Agent.Target = nil
	j.WantSync(rig.Counts{OK: 2}, "--endpoint", proxy.Endpoint())
	j.WantMirrored()
	for _, request := range proxy.Requests(s3op.PutObject, s3op.UploadPart) {
		headers := strings.ToLower(fmt.Sprint(request.Header))
		hasExtensions := strings.Contains(headers, "chunked") || strings.Contains(headers, "x-amz-checksum")
		if hasExtensions || !strings.Contains(headers, "content-md5:") {
			t.Errorf("%s has the headers %s", request.Op, headers)
		}
	}
}

func TestOnceTakesETagsAsOpaque(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"f": "content"})
	const etag = "0123456789abcdef0123456789abcdef"
	j.Proxy.On().Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("ETag", `"`+etag+`"`)
		r.Header.Set("X-Amz-Server-Side-Encryption", "aws:kms")
		r.Body = regexp.MustCompile(`<ETag>.*?</ETag>`).ReplaceAll(r.Body, []byte("<ETag>"+etag+"</ETag>"))
	}))
	j.WantSync(rig.Counts{OK: 1})
	j.LoseState()
	j.WantSync(rig.Counts{Skip: 1})
}

func TestOnceRidesOutTransientFaults(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 6, 100)
	j := rig.NewJob(t, files)
	for i, fault := range []rig.Action{
		rig.Fail(http.StatusInternalServerError, "InternalError"), rig.Fail(http.StatusBadRequest, "RequestTimeout"),
		rig.Fail(http.StatusTooManyRequests, ""), rig.Cut(), rig.DropReply(),
		func(*rig.Exchange) *rig.Reply { return &rig.Reply{Status: http.StatusOK, Body: []byte("a login page")} },
	} {
		j.Proxy.On(s3op.PutObject).Key(fmt.Sprintf("p/d000/f%04d", i)).Times(2).Do(fault)
	}
	j.Proxy.On(s3op.ListObjects).Nth(1).Do(rig.CutReply())
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 6}).Summary().Bytes, 600)
	j.WantMirrored()
}

func TestOnceLosesNoFileToThrottling(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 40, 10))
	j.Proxy.On(s3op.PutObject).Times(100).Do(rig.Fail(http.StatusServiceUnavailable, "SlowDown"))
	j.WantSync(rig.Counts{OK: 40})
	j.WantMirrored()
}

func TestOnceLetsOneBadFileStopNothingElse(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"denied": "1", "broken": "2", "fine": "3"})
	denied := j.Puts("denied").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	broken := j.Puts("broken").Do(rig.Fail(http.StatusInternalServerError, "InternalError"))
	j.Agent.Run(j.OnceArgs()...).
		WantExit(3).WantStdout("[fail] denied: ", "AccessDenied", "grant", "[fail] broken: ", "ok 1", "fail 2")
	j.Agent.Run("status", "--failed").WantStdout("denied", "AccessDenied", "broken")
	denied.Remove()
	broken.Remove()
	j.WantSync(rig.Counts{OK: 2, Skip: 1})
	j.WantMirrored()
}

func TestOnceBlamesTheFileAndNotTheEndpointForItsOwnErrors(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"broken": "1"}, "-D", "outageTimeout=500ms")
	j.Puts("broken").Do(rig.Fail(http.StatusInternalServerError, "InternalError"))
	j.WantSync(rig.Counts{Fail: 1}).WantFailure("broken", "InternalError")
}

func TestOnceCutsAStalledRequest(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"small": "s", "large": rig.Random(1, 6*rig.MiB)}, "-D", "stallTimeout=2s")
	j.Bucket.Put("p/small", "old") // so that there is something to list
	j.Source.SetModTime("small", time.Now().Add(time.Hour))
	j.Puts("small").Times(1).Do(rig.Stall())
	j.Proxy.On(s3op.UploadPart, s3op.PutObject).Key("p/large").Times(1).Do(rig.Stall())
	j.Proxy.On(s3op.ListObjects).Where(func(r rig.Request) bool { return !r.Query.Has("max-keys") }).Times(1).Do(rig.StallReply())
	j.WantSync(rig.Counts{OK: 2})
	j.WantMirrored()
}

func TestOnceWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 3, 10))
	outage := j.Proxy.On().After(2).Do(rig.Cut())
	run := j.StartSync()
	run.AwaitOutput("5m0s")
	j.Agent.Run("status").WantStdout("blocked")
	outage.Await(outage.Fired() + 3)
	outage.Remove()
	run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 3})
	j.WantMirrored()
}

func TestOnceGivesUpAfterOutageTimeoutWithItsWorkSaved(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 5, 10), "-D", "concurrency=1")
	hold := j.Proxy.On(s3op.PutObject).Where(hasBody).After(2).Hold()
	run := j.StartSync("-D", "outageTimeout=1s")
	hold.Await(1)
	j.Proxy.SetOutage(true)
	hold.Drop()
	run.Wait().WantExit(3).WantCounts(rig.Counts{OK: 2, Pending: 3}).WantStderr("outageTimeout")
	j.Agent.Run("status", "--json").WantStdout(`"backlog":3`, `"failed":0`)
	j.Proxy.SetOutage(false)
	j.WantSync(rig.Counts{OK: 3, Skip: 2})
	j.WantMirrored()
}

func TestOnceReloadsExpiredCredentials(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "in parts"}, "-D", "smallFileThreshold=1B")
	j.Agent.UseKey("temporary")
	j.Proxy.On(s3op.CompleteMultipartUpload).SignedBy("temporary").Do(rig.Fail(http.StatusBadRequest, "ExpiredToken"))
	j.Proxy.On().SignedBy("temporary").Do(rig.Resign())
	run := j.StartSync()
	run.AwaitOutput("ExpiredToken")
	j.Agent.UseKey(s3server.AccessKey)
	result := run.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
	rig.WantEqual(t, "the number of messages", strings.Count(result.Stderr, "ExpiredToken"), 1)
	j.WantRequests(1, s3op.UploadPart)
	j.WantMirrored()
}

func TestOnceSignsWithTheServersClock(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"f": "x"})
	const ahead = 20 * time.Minute
	j.Proxy.On().Where(func(r rig.Request) bool {
		signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		return time.Until(signed) < ahead/2
	}).Do(func(*rig.Exchange) *rig.Reply {
		reply := rig.ErrorReply(http.StatusForbidden, "RequestTimeTooSkewed")
		reply.Header.Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		return reply
	})
	j.Proxy.On().Do(rig.Resign())
	if stderr := j.WantSync(rig.Counts{OK: 1}).Stderr; !regexp.MustCompile(`clock is (19|20)m`).MatchString(stderr) {
		t.Fatal("the offset is not reported")
	}
}

func TestOnceSpeaksTLSAndChecksTheCertificate(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"f": rig.Random(1, 100*rig.KiB)})
	bucket := rig.NewTLSBucket(t)
	agent := rig.NewAgent(t, bucket).Setenv("AWS_CA_BUNDLE", "")
	agent.Sync(source.Root, bucket.URL("p")).WantExit(1).WantStderr("certificate", "caFile")
	host := strings.TrimPrefix(bucket.Endpoint(), "https://")
	agent.Sync(source.Root, bucket.URL("p"), "-D", "caFile="+rig.Certificate(t).File, "--endpoint", host).WantExit(0)
	bucket.WantTree("p", source)
}
