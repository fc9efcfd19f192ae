package provider

import (
	"net/http"
	"sync"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestProviderWritesAnewAfterAConflictOfConditionalRequests(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "aws")
	source := rig.NewTree(t, rig.Files{"large": rig.Random(1, 4*rig.KiB), "small": "first"})
	agent := agentBehind(t, hosted.gateway)
	args := hosted.with(source.Root, hosted.location, "-D", "smallFileThreshold=1KiB")
	agent.Sync(args...).WantExit(0)

	// The upload that has met the conflict can never be completed. A whole object may just be sent again.
	conflict := rig.Fail(http.StatusConflict, "ConditionalRequestConflict")
	var spoiled string
	var first sync.Once
	hosted.proxy.On(s3op.CompleteMultipartUpload).Where(func(r rig.Request) bool {
		first.Do(func() { spoiled = r.UploadID })
		return r.UploadID == spoiled
	}).Do(conflict)
	hosted.proxy.On(s3op.PutObject).Times(2).Do(conflict)
	source.Write(rig.Files{"large": rig.Random(2, 4*rig.KiB), "small": "second"})
	agent.Sync(args...).WantExit(0).WantCounts(rig.Counts{OK: 2})
	hosted.bucket.WantTree("p", source)
	hosted.bucket.WantNoOpenUploads()
}

func TestProviderOSSNamesTheBucketsRegionAtOnce(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "oss")
	hosted.proxy.On().Do(refuseWith(http.StatusForbidden, "AccessDenied",
		"The bucket you are attempting to access must be addressed using the specified endpoint.",
		"<Endpoint>oss-cn-beijing.aliyuncs.com</Endpoint>"))
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
	agentBehind(t, hosted.gateway).Sync(hosted.with(source.Root, hosted.location)...).WantExit(1).WantStderr("region: cn-beijing")
	rig.WantEqual(t, "uploads", hosted.proxy.Count(s3op.PutObject), 0)
}

func TestProviderB2PastItsCapIsAnOutageAndAMirrorWaits(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "b2")
	source := rig.NewTree(t, rig.Files{"kept": "1", "removed": "ours"})
	agent := agentBehind(t, hosted.gateway)
	args := hosted.with(source.Root, hosted.location, "-D", "deletes=mirror", "-D", "outageTimeout=300ms", "-D", "catalog=false")
	agent.Sync(args...).WantExit(0)

	source.Remove("removed")
	hosted.bucket.Put("p/removed", "someone else's by now")
	capped := hosted.proxy.On(s3op.HeadObject, s3op.GetObject).Do(refuseWith(http.StatusForbidden, "AccessDenied",
		"Cannot download file, download bandwidth or transaction (Class B) cap exceeded. See the Caps &amp; Alerts page to increase your cap.", ""))
	agent.Sync(args...).WantExit(3).WantStdout("cap exceeded", "raise the account's cap")
	rig.WantEqual(t, "deletions", hosted.proxy.Count(s3op.DeleteObject, s3op.DeleteObjects), 0)

	capped.Remove()
	agent.Sync(args...)
	hosted.bucket.WantFiles("p", rig.Files{"kept": "1", "removed": "someone else's by now"})
}

func TestProviderPolicyThatAllowsOnlyListingsByFolder(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "aws")
	hosted.proxy.On(s3op.ListObjects, s3op.ListCatalog).Where(func(r rig.Request) bool { return r.Query.Get("delimiter") != "/" }).
		Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	source := rig.NewTree(t, rig.Files{"a": "1", "d/b": "2", "d/e/c": "3", "d/e/deleted": "4"})
	agent := agentBehind(t, hosted.gateway)
	args := hosted.with(source.Root, hosted.location)
	agent.Sync(args...).WantExit(0)
	source.Remove("d/e/deleted")
	agent.Sync(args...).WantExit(0)
	agent.Run(append([]string{"verify"}, args...)...).WantExit(0)

	restored, run := hosted.restore(t)
	run.WantExit(0)
	rig.WantRestored(t, source.Root, restored.Root)
}
