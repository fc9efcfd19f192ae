//go:build servers

package servers

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestWhatCephMakesOfIfMatchIsFoundOutOnce(t *testing.T) {
	t.Parallel()
	// Without versions it takes one spelling, and with them neither.
	for versioned, refusedAtFirst := range map[bool]int{false: 1, true: 2} {
		t.Run(fmt.Sprint("versioned ", versioned), func(t *testing.T) {
			t.Parallel()
			j := newJob(t, s3server.Ceph, rig.Files{"f": "first"})
			if versioned {
				j.Bucket.KeepVersions()
			}
			j.WantSync(rig.Counts{OK: 1})
			for i, refused := range []int{refusedAtFirst, 0} {
				j.Source.Write(rig.Files{"f": fmt.Sprint("edit ", i)})
				j.WantSync(rig.Counts{OK: 1})
				rig.WantEqual(t, "refused writes", refusals(j, http.StatusPreconditionFailed), refused)
				j.WantMirrored()
			}
		})
	}
}

func TestFindingThatOutReplacesNothingThatAnotherWroteMeanwhile(t *testing.T) {
	t.Parallel()
	for name, nth := range map[string]int{"before the first spelling": 1, "before the second": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, s3server.Ceph, rig.Files{"f": "first"})
			j.WantSync(rig.Counts{OK: 1})
			j.Source.Write(rig.Files{"f": "the second"})
			j.Source.SetModTime("f", rig.LongAgo)
			j.Puts("f").Nth(nth).Do(rig.Call(func(rig.Request) { j.Bucket.Put(rig.Key("f"), "theirs") }))
			j.Sync().WantExit(3).WantFailure("f", "conflict")
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "theirs"})
		})
	}
}

func TestOnlyCephIsWrittenToAgainstItsRefusal(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Garage, rig.Files{"f": "first"})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Write(rig.Files{"f": "the second"})
	j.Puts("f").WithHeader("If-Match").Do(rig.Fail(http.StatusPreconditionFailed, "PreconditionFailed"))
	j.WantSync(rig.Counts{Fail: 1})
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "first"})
}

func TestGaragesRegionIsFoundOutOnce(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Garage, rig.Files{"f": "first"})
	j.Agent.Setenv("AWS_REGION", "elsewhere")
	wantCheckPasses(j)
	j.WantSync(rig.Counts{OK: 1})
	rig.WantEqual(t, "refusals in the first run", refusals(j, http.StatusBadRequest), 1)
	j.Source.Write(rig.Files{"f": "the second"})
	j.WantSync(rig.Counts{OK: 1})
	rig.WantEqual(t, "refusals in the second run", refusals(j, http.StatusBadRequest), 0)
}

func TestGarageIsLookedAtInPlaceOfAConditionalWrite(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Garage, rig.Files{"f": "first"})
	before := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "the second"})
	j.WantSync(rig.Counts{OK: 1})
	j.Restore("", "--at", before.At()).Run.WantExit(3).WantFailure("f", "did not keep that version")

	j.Source.Write(rig.Files{"f": "and the third"})
	j.Source.SetModTime("f", rig.LongAgo)
	// After the spot check of the run's start.
	j.Proxy.On(s3op.HeadObject).Key(rig.Key("f")).Nth(2).Do(rig.Call(func(rig.Request) { j.Bucket.Put(rig.Key("f"), "theirs") }))
	j.Sync().WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "theirs"})
}

func TestBytesThatMotoStoresDamagedAreSentAgain(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Moto, rig.Files{"small": "some bytes", "large": rig.Random(1, threeParts)})
	j.Puts("small").Times(1).Do(rig.FlipRequestByte())
	j.Proxy.On(s3op.UploadPart).Part(2).Times(1).Do(rig.FlipRequestByte())
	j.WantSync(rig.Counts{OK: 2})
	wantRestorable(j)

	// Damage that lasts is a failure, and what it has left is not taken for the file.
	j.Source.Write(rig.Files{"new": "more bytes"})
	damage := j.Puts("new").Do(rig.FlipRequestByte())
	j.Sync().WantExit(3).WantStdout("other bytes than were sent")
	damage.Remove()
	j.WantSync(rig.Counts{OK: 1, Skip: 2})
	wantRestorable(j)
}

func TestAnUploadThatTheServerHasLostBeginsAnew(t *testing.T) {
	t.Parallel()
	for kind, op := range map[s3server.Kind]s3op.Op{s3server.Ceph: s3op.CompleteMultipartUpload, s3server.Moto: s3op.UploadPart} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			j := newJob(t, kind, rig.Files{"f": "one part"})
			j.Proxy.On(op).Times(1).Do(rig.Call(func(r rig.Request) {
				j.Bucket.Abort(rig.Upload{Key: r.Key, ID: r.Query.Get("uploadId")})
			}))
			j.WantSync(rig.Counts{OK: 1}, "-D", "smallFileThreshold=1B")
			j.WantMirrored()
		})
	}
}

func TestCephTakesAnotherTenantsBucketByItsFullName(t *testing.T) {
	t.Parallel()
	own := rig.NewBucketOn(t, s3server.Ceph)
	asTenant := func(o *s3.Options) {
		o.Credentials = credentials.NewStaticCredentialsProvider(s3server.TenantAccessKey, s3server.SecretKey, "")
	}
	// The tenant's bucket has the same name as one of the agent's own.
	_, err := own.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &own.Name}, asTenant)
	rig.Must(t, err)
	policy := strings.NewReplacer("TENANT", s3server.Tenant, "BUCKET", own.Name).Replace(`{"Version": "2012-10-17", "Statement": [{
		"Effect": "Allow", "Principal": {"AWS": ["arn:aws:iam:::user/test"]}, "Action": "s3:*",
		"Resource": ["arn:aws:s3::TENANT:BUCKET", "arn:aws:s3::TENANT:BUCKET/*"]}]}`)
	_, err = own.Client.PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: &own.Name, Policy: &policy}, asTenant)
	rig.Must(t, err)

	location := "s3://" + s3server.Tenant + ":" + own.Name + "/p"
	source := rig.NewTree(t, rig.Files{"edited": "first", "large": rig.Random(1, threeParts)})
	agent := rig.NewAgent(t, own)
	agent.Run("check", source.Root, location).WantExit(0)
	agent.Sync(source.Root, location).WantExit(0)
	source.Write(rig.Files{"edited": "second"})
	source.Rename("large", "renamed")
	run := agent.Sync(source.Root, location).WantExit(0)
	rig.WantEqual(t, "the bytes sent", run.Summary().Bytes, int64(len("second")))
	rig.Restore(t, own, location).WantExact(source.Root)
	rig.WantEqual(t, "the objects in the agent's own bucket", len(own.Keys("")), 0)
}
