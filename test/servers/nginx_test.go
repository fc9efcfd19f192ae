//go:build servers

package servers

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

const learntLimit = "so files go in parts of 5.0 MiB"

func TestPartsShrinkToWhatNginxLetsThrough(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Versity, rig.Files{"whole": rig.Random(1, 7*rig.MiB), "large": rig.Random(2, threeParts)})
	putNginxInFront(j, "client_max_body_size 6m")
	found := wantCheckPasses(j)["multipart"]
	if !strings.Contains(found.Detail, "refuses a request of 8.0 MiB as too large (413), so the job sends parts of 5.0 MiB") {
		t.Errorf("check has found %+v", found)
	}
	j.Agent.Run(j.OnceArgs()...).WantExit(0).WantStderr(learntLimit)
	j.Bucket.WantNoOpenUploads()

	j.Source.Write(rig.Files{"later": rig.Random(3, 7*rig.MiB)})
	if run := j.Agent.Run(j.OnceArgs()...).WantExit(0); strings.Contains(run.Stderr, learntLimit) {
		t.Errorf("the limit was not remembered:\n%s", run.Stderr)
	}
	wantRestorable(j)
}

func TestANewPartSizeIsTriedOnceTheLimitIsRaised(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Versity, rig.Files{"first": rig.Random(1, 7*rig.MiB)})
	limit := j.Proxy.On().Where(func(r rig.Request) bool { return r.Size > 6*rig.MiB }).Do(rig.Fail(413, "EntityTooLarge"))
	j.WantSync(rig.Counts{OK: 1}).WantStderr(learntLimit)
	limit.Remove()
	j.Source.Write(rig.Files{"second": rig.Random(2, 7*rig.MiB)})
	j.WantSync(rig.Counts{OK: 1, Skip: 1}, "-D", "partSize=16MiB")
	j.WantRequests(0, s3op.UploadPart)
}

func TestNginxsOwnLimitIsExplained(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Versity, rig.Files{"small": "fits", "large": rig.Random(1, 9*rig.MiB)})
	putNginxInFront(j, "client_max_body_size 1m")
	const cure = "client_max_body_size) to over 5 MiB"
	j.Run("check").WantExit(3).WantStdout("fail  multipart", "413", cure)
	j.WantSync(rig.Counts{OK: 1, Fail: 1}).WantFailure("large", "is more than the endpoint takes").WantStdout(cure)
}

func TestACatalogLargerThanNginxsLimitGoesInParts(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Versity, nil)
	// Of the file systems at hand, this one holds large attributes, which are the cheapest way to a large catalog.
	rig.XFS(t)(j.Source.Root)
	for i := range 50 {
		name := fmt.Sprint("f", i)
		j.Source.Write(rig.Files{name: name})
		j.Must(unix.Setxattr(j.Source.Path(name), "user.noise", []byte(rig.Random(uint64(i), 64*rig.KiB)), 0))
	}
	putNginxInFront(j, "client_max_body_size 6m")
	j.Agent.Run(j.OnceArgs()...).WantExit(0).WantStderr(learntLimit)
	restored := rig.Dir(t)
	rig.XFS(t)(restored)
	rig.NewAgent(t, j.Agent.Target).Run("restore", j.Bucket.URL(rig.Prefix), restored).WantExit(0)
	rig.WantSameTree(t, j.Source.Root, restored)
}

func TestAnOpenUploadFollowsALowerPartSize(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Versity, rig.Files{"large": rig.Random(1, threeParts)})
	// A gateway that does not say why.
	j.Proxy.On(s3op.UploadPart).Where(func(r rig.Request) bool { return r.Size > 6*rig.MiB }).Do(rig.Fail(400, "InvalidRequest"))
	j.WantSync(rig.Counts{Fail: 1})
	j.WantSync(rig.Counts{OK: 1}, "-D", "partSize=5MiB")
	j.WantMirrored()
	j.Bucket.WantNoOpenUploads()
}

// nginx replaces the Server header, by which the agent knows some servers.
func TestSeaweedFSIsKnownBehindNginx(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.SeaweedFS, rig.Files{"a.versions/f": "would be hidden"})
	putNginxInFront(j)
	j.Sync().WantExit(3).WantFailure("a.versions/f", "SeaweedFS cannot hold this key")
}
