//go:build servers

package servers

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

const blindWrites = "may replace what someone else has written"

// Garage ignores a write's condition, and so does Ceph in a bucket with versions.
func TestCredentialsThatMayListButNotReadReplaceNothingOfAnothers(t *testing.T) {
	t.Parallel()
	for _, kind := range []s3server.Kind{s3server.Garage, s3server.Ceph} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			j := newJob(t, kind, rig.Files{"edited": "first", "replaced": "first"})
			if kind == s3server.Ceph {
				j.Bucket.KeepVersions()
			}
			j.Proxy.On(s3op.HeadObject, s3op.GetObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
			j.WantSync(rig.Counts{OK: 2})

			j.Bucket.Put(rig.Key("replaced"), "theirs")
			j.Bucket.Put(rig.Key("taken"), "theirs")
			j.Source.Write(rig.Files{"edited": "the second", "replaced": "the second", "taken": "ours"})
			run := j.WantSync(rig.Counts{OK: 1, Fail: 2}).WantFailure("replaced", "conflict").WantFailure("taken", "conflict")
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"edited": "the second", "replaced": "theirs", "taken": "theirs"})
			rig.WantEqual(t, "the warnings", strings.Count(run.Stderr, blindWrites), 0)
		})
	}
}

func TestAFirstRunThatMayNotListLooksAtEachKey(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Garage, rig.Files{"new": "ours", "taken": "ours"})
	j.Source.SetModTime("taken", rig.LongAgo)
	j.Bucket.Put(rig.Key("taken"), "theirs")
	j.Proxy.On(s3op.ListObjects).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	j.WantSync(rig.Counts{OK: 1, Fail: 1}).WantFailure("taken", "conflict")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"new": "ours", "taken": "theirs"})
}

func TestARunThatCannotLookSaysSoOnce(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Garage, rig.Files{"a": "1", "b": "2"})
	j.DenyReads()
	run := j.WantSync(rig.Counts{OK: 2})
	rig.WantEqual(t, "the warnings", strings.Count(run.Stderr, blindWrites), 1)
}
