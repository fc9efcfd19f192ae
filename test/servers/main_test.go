//go:build servers

// Package servers runs the main scenarios on every server that the rig can start, and shows how the agent
// makes up for what each lacks. make test-servers runs it.
package servers

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

func TestMain(m *testing.M) { rig.Main(m) }

// threeParts is the size of a file that has three under default settings.
const threeParts = 16*rig.MiB + 1

// remote is an endpoint with a profile, or with none.
type remote struct{ endpoint, profile string }

func (r remote) Endpoint() string { return r.endpoint }
func (r remote) Provider() string { return r.profile }

// newJob syncs to a server of that kind, of which the agent is told only the endpoint.
func newJob(t *testing.T, kind s3server.Kind, files rig.Files) *rig.Job {
	t.Helper()
	j := rig.NewJobOn(t, rig.NewBucketOn(t, kind), files)
	j.Agent.Target = remote{endpoint: j.Proxy.Endpoint()}
	return j
}

// putNginxInFront leaves the job's proxy behind it, to see what gets through.
func putNginxInFront(j *rig.Job, directives ...string) {
	nginx := rig.BehindNginx(j.T, j.Proxy, directives...)
	j.Agent.Target = remote{endpoint: nginx.Endpoint(), profile: j.Agent.Target.Provider()}
}

// wantRestorable restores on a new machine, by the same way as the job's.
func wantRestorable(j *rig.Job) {
	j.T.Helper()
	rig.Restore(j.T, j.Agent.Target, j.Bucket.URL(rig.Prefix)).WantExact(j.Source.Root)
}

type finding struct{ Check, Result, Detail, Cure string }

// wantCheckPasses requires that agent check finds no fault, asks for no setting, and leaves nothing behind.
func wantCheckPasses(j *rig.Job) (byName map[string]finding) {
	j.T.Helper()
	byName = map[string]finding{}
	for _, f := range rig.Lines[finding](j.Run("check", "--json").WantExit(0), "check") {
		byName[f.Check] = f
		if strings.Contains(f.Cure, "set ") {
			j.T.Errorf("it asks for a setting: %+v", f)
		}
	}
	rig.WantEqual(j.T, "the clean-up", byName["clean-up"].Result, "ok")
	j.Bucket.WantNoOpenUploads()
	return byName
}

// refusals counts the requests that the server has answered so since the last run began.
func refusals(j *rig.Job, status int) int {
	return len(j.Proxy.On().Where(func(r rig.Request) bool { return r.Status == status }).Requests())
}
