package restore

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// large takes three parts of a restore's own size, and two of an upload's.
var large = rig.Random(7, 11*rig.MiB)

// storings put large at p/f, each with another thing to check it against.
var storings = map[string]func(*testing.T, *rig.Bucket){
	"the catalog's digests":    byAgent("-D", "checksum=md5"),
	"the agent's checksum":     byAgent("-D", "catalog=false"),
	"a plain ETag":             func(_ *testing.T, b *rig.Bucket) { b.Put("p/f", large) },
	"an ETag of small parts":   func(_ *testing.T, b *rig.Bucket) { b.PutInParts("p/f", large, 5*rig.MiB, nil) },
	"an ETag of large parts":   func(_ *testing.T, b *rig.Bucket) { b.PutInParts("p/f", large, 10*rig.MiB, nil) },
	"an ETag of a single part": func(_ *testing.T, b *rig.Bucket) { b.PutInParts("p/f", large, len(large), nil) },
}

func byAgent(flags ...string) func(*testing.T, *rig.Bucket) {
	return func(t *testing.T, bucket *rig.Bucket) {
		source := rig.NewTree(t, rig.Files{"f": large})
		rig.NewAgent(t, bucket).Sync(append(flags, source.Root, bucket.URL("p"))...).WantExit(0)
	}
}

// readsFrom are the requests for a range of p/f that begins there.
func readsFrom(proxy *rig.Proxy, offset int) rig.Match {
	return proxy.On(s3op.GetObject).Key("p/f").Where(func(r rig.Request) bool {
		return strings.HasPrefix(r.Header.Get("Range"), fmt.Sprintf("bytes=%d-", offset))
	})
}

func TestAPartThatIsDamagedOnItsWayIsFetchedAgain(t *testing.T) {
	t.Parallel()
	for claim, store := range storings {
		t.Run(claim, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			store(t, bucket)
			proxy := rig.NewProxy(t, bucket)
			readsFrom(proxy, 0).Nth(1).Do(rig.FlipReplyByte())
			rig.Restore(t, proxy, bucket.URL("p")).WantFiles(0, rig.Files{"f": large})
		})
	}
}

func TestAFaultWhileAskingForThePartSizeDoesNotEndTheCheck(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.PutInParts("p/f", large, 7*rig.MiB, nil)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.HeadObject).Do(withoutChecksums)
	asksForPartSize(proxy).Times(7).Do(rig.Fail(http.StatusServiceUnavailable, "SlowDown"))
	readsFrom(proxy, 0).Nth(1).Do(rig.FlipReplyByte())
	rig.Restore(t, proxy, bucket.URL("p")).WantFiles(0, rig.Files{"f": large})
}

func TestAWrongGuessAtThePartSizeIsNoDamage(t *testing.T) {
	t.Parallel()
	files := rig.Files{"f": rig.Random(8, 13*rig.MiB)} // of the usual sizes, only 5 MiB gives three parts
	bucket := rig.NewBucket(t)
	source := rig.NewTree(t, files)
	rig.NewAgent(t, bucket).Sync("-D", "catalog=false", "-D", "checksum=md5", "-D", "partSize=6MiB", source.Root, bucket.URL("p")).WantExit(0)
	proxy := rig.NewProxy(t, bucket)
	asksForPartSize(proxy).Do(rig.Fail(http.StatusNotImplemented, "NotImplemented"))
	proxy.On(s3op.HeadObject).Do(withoutChecksums)
	rig.Restore(t, proxy, bucket.URL("p"), "--provider", "aws").WantFiles(0, files).Run.WantStderr("f could not be checked")
}

func asksForPartSize(proxy *rig.Proxy) rig.Match {
	return proxy.On(s3op.HeadObject, s3op.GetObject).Where(func(r rig.Request) bool { return r.Query.Has("partNumber") })
}

func TestRestoreRefusesBytesThatStayDamaged(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"small": "sound bytes", "large": large, "spared": "1"})
	j.WantSync(rig.Counts{OK: 3})
	for _, name := range []string{"small", "large"} {
		j.Proxy.On(s3op.GetObject).Key(rig.Key(name)).Do(rig.FlipReplyByte())
	}
	restored := rig.Restore(t, j.Proxy, j.Bucket.URL("p")).WantFiles(3, rig.Files{"spared": "1"})
	restored.Run.WantFailure("small", "damaged").WantFailure("large", "damaged")
}

// withoutChecksums acts out a server that states none of its own.
var withoutChecksums = rig.RewriteReply(func(r *rig.Reply) {
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Amz-Checksum-") })
})

func TestLastingDamageFailsWhereAnETagIsSureOrSeconded(t *testing.T) {
	t.Parallel()
	sum := md5.Sum([]byte(large))
	rclones := map[string]string{"md5chksum": base64.StdEncoding.EncodeToString(sum[:])}
	for name, c := range map[string]struct {
		provider string
		store    func(*testing.T, *rig.Bucket)
	}{
		"whole, on Amazon":            {"aws", storings["a plain ETag"]},
		"the agent's parts":           {"aws", byAgent("-D", "catalog=false", "-D", "checksum=md5")},
		"parts with an MD5 of rclone": {"generic", func(_ *testing.T, b *rig.Bucket) { b.PutInParts("p/f", large, 5*rig.MiB, rclones) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			c.store(t, bucket)
			proxy := rig.NewProxy(t, bucket)
			proxy.On(s3op.HeadObject).Do(withoutChecksums)
			readsFrom(proxy, 0).Do(rig.FlipReplyByte())
			restored := rig.Restore(t, proxy, bucket.URL("p"), "--provider", c.provider).WantFiles(3, nil)
			restored.Run.WantFailure("f", "damaged")
		})
	}
}

func TestDamageFromBeforeAKillIsFoundAfterIt(t *testing.T) {
	t.Parallel()
	for name, wasDamaged := range map[string]bool{"sound": false, "damaged": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			bucket.Put("p/f", large)
			proxy := rig.NewProxy(t, bucket)
			wantedReads := 1
			if wasDamaged {
				readsFrom(proxy, 0).Nth(1).Do(rig.FlipReplyByte())
				wantedReads += 3
			}
			target := rig.NewTree(t, nil)
			agent := rig.NewAgent(t, proxy)
			lastPart := readsFrom(proxy, 10*rig.MiB).Hold()
			process := agent.Start("sync", "--once", bucket.URL("p"), target.Root)
			process.Eventually("two parts are written", func() bool {
				return strings.Contains(agent.Run("status").Stdout, "10 MiB of 11 MiB")
			})
			process.KillAt(lastPart, 1)

			proxy.ClearLog()
			agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
			target.WantFiles(rig.Files{"f": large})
			rig.WantEqual(t, "the reads after the kill", proxy.Count(s3op.GetObject), wantedReads)
		})
	}
}

func TestETagsThatOnlyLookLikeMD5sCostAFewReadsAndAWarning(t *testing.T) {
	t.Parallel()
	const count = 12
	files := rig.RandomFiles(8, count, 100)
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", files)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.GetObject).Do(rig.IgnoreHeaders("If-Match"), rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("Etag", `"`+strings.Repeat("1", 32)+`"`)
	}))
	restored := rig.Restore(t, proxy, bucket.URL("p"), "-D", "concurrency=1").WantFiles(0, files)
	restored.Run.WantStderr("checks no more files")
	rig.WantEqual(t, "the files that are named", strings.Count(restored.Run.Stderr, "could not be checked"), 3)
	if reads := proxy.Count(s3op.GetObject); reads <= count || reads >= 2*count {
		t.Errorf("%d files took %d reads", count, reads)
	}
}
