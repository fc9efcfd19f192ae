package provider

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const (
	ownerID     = "111122223333"
	aclHeader   = "X-Amz-Acl"
	payerHeader = "X-Amz-Request-Payer"
	ownerHeader = "X-Amz-Expected-Bucket-Owner"
	sourceOwner = "X-Amz-Source-Expected-Bucket-Owner"
	copySource  = "X-Amz-Copy-Source"
)

// ignoreAccountHeaders keeps from the real server what only the gateway is to judge.
func ignoreAccountHeaders(g *gateway) {
	g.proxy.On().Optional().Do(rig.IgnoreHeaders(aclHeader, payerHeader, ownerHeader, sourceOwner))
}

// denyOtherOwners is what a server does that knows the header.
func denyOtherOwners(g *gateway) {
	g.proxy.On().WithHeader(ownerHeader).Where(func(r rig.Request) bool { return r.Header.Get(ownerHeader) != ownerID }).
		Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
}

func TestProviderEveryRequestStatesTheAccountsTerms(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "aws")
	ignoreAccountHeaders(hosted.gateway)
	source := rig.NewTree(t, rig.Files{"small": "1", "large": rig.Random(1, 4*rig.KiB)})
	agent := agentBehind(t, hosted.gateway).Setenv("SYNCAGENT_REQUESTER_PAYS", "true")
	args := hosted.with(source.Root, hosted.location,
		"-D", "acl=public-read", "-D", "expectedBucketOwner=1111-2222-3333", "-D", "smallFileThreshold=1KiB")
	agent.Sync(args...).WantExit(0)
	source.Rename("large", "renamed")
	agent.Sync(args...).WantExit(0)
	agent.Run(append([]string{"verify", "--deep"}, args...)...).WantExit(0)

	createsObject := []s3op.Op{s3op.PutObject, s3op.CopyObject, s3op.CreateMultipartUpload}
	for _, r := range hosted.proxy.Requests() {
		want := map[string]string{payerHeader: "requester", ownerHeader: ownerID, sourceOwner: "", aclHeader: ""}
		if r.Header.Get(copySource) != "" {
			want[sourceOwner] = ownerID
		}
		if slices.Contains(createsObject, r.Op) && !rig.IsReserved(r.Key) {
			want[aclHeader] = "public-read"
		}
		for name, value := range want {
			if got := r.Header.Get(name); got != value {
				t.Errorf("%s %s has %s: %q, want %q", r.Op, r.Key, name, got, value)
			}
		}
	}
	for _, op := range append(createsObject, s3op.UploadPart, s3op.PutCatalog, s3op.HeadObject, s3op.GetObject) {
		if hosted.proxy.Count(op) == 0 {
			t.Errorf("no %s was sent", op)
		}
	}
}

func TestProviderBucketWithoutACLsStopsTheRun(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "aws")
	hosted.proxy.On().WithHeader(aclHeader).
		Do(refuseWith(http.StatusBadRequest, "AccessControlListNotSupported", "The bucket does not allow ACLs", ""))
	source := rig.NewTree(t, rig.Files{"a": "1"})
	agentBehind(t, hosted.gateway).Sync(hosted.with(source.Root, hosted.location, "-D", "acl=public-read")...).
		WantExit(1).WantStdout("AccessControlListNotSupported", "remove acl")
}

func TestProviderExpectedOwnerIsEnforcedOrTheRunEnds(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	sync := func(hosted hostedBucket, owner string) rig.Result {
		return agentBehind(t, hosted.gateway).Sync(hosted.with(source.Root, hosted.location, "-D", "expectedBucketOwner="+owner)...)
	}
	ignoring := newHostedBucket(t, "generic")
	ignoreAccountHeaders(ignoring.gateway)
	sync(ignoring, ownerID).WantExit(1).WantStderr("ignores expectedBucketOwner")
	wantNothingLeft(t, ignoring.bucket)

	enforcing := newHostedBucket(t, "generic")
	denyOtherOwners(enforcing.gateway)
	ignoreAccountHeaders(enforcing.gateway)
	sync(enforcing, "444455556666").WantExit(1).WantStderr("belongs to another account than expectedBucketOwner")
	if sent := enforcing.proxy.Count(s3op.PutObject); sent > 0 {
		t.Errorf("%d uploads were tried", sent)
	}
	wantNothingLeft(t, enforcing.bucket)
	sync(enforcing, ownerID).WantExit(0)
	enforcing.bucket.WantTree("p", source)
}

func TestProviderAccessPointStandsForTheBucket(t *testing.T) {
	t.Parallel()
	const arn = "arn:aws:s3:eu-west-3:" + ownerID + ":accesspoint/backup"
	bucket := rig.NewBucket(t)
	hosted := hostedBucket{
		gateway:  newGateway(t, bucket, "backup-"+ownerID+".s3-accesspoint.eu-west-3.amazonaws.com", "eu-west-3"),
		location: "s3://" + arn + "/p",
	}
	hosted.proxy.On(s3op.CopyObject).Do(rig.RewriteRequest(func(r *http.Request) {
		named, _ := url.PathUnescape(r.Header.Get(copySource))
		key, isOfAccessPoint := strings.CutPrefix(named, arn+"/object/")
		if !isOfAccessPoint {
			t.Errorf("a copy's source is %q", named)
		}
		r.Header.Set(copySource, bucket.Name+"/"+key)
	}))
	source := rig.NewTree(t, rig.Files{"small": "1", "d/large": rig.Random(1, 4*rig.KiB)})
	agent := agentBehind(t, hosted.gateway).Setenv("AWS_REGION", "us-west-2")
	args := []string{source.Root, hosted.location, "-D", "smallFileThreshold=1KiB"}
	agent.Sync(args...).WantExit(0)
	source.Rename("d/large", "renamed")
	agent.Sync(args...).WantExit(0)
	restored, run := hosted.restore(t)
	run.WantExit(0)
	rig.WantRestored(t, source.Root, restored.Root)

	listed := rig.NewTree(t, nil)
	agent.Sync("urls:"+agent.WriteFile("list", hosted.location+"/small\n"), listed.Root).WantExit(0)
	listed.WantFiles(rig.Files{"p/small": "1"})
}
