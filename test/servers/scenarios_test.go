//go:build servers

package servers

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// lacks are the findings of agent check that say what a server does without, and how the job makes up for it.
var lacks = map[s3server.Kind]map[string]string{
	s3server.SeaweedFS: {"folders": "without its metadata", "names": "will fail by name"},
	s3server.Ceph:      {"copy": "looks at the original", "conditional-writes": "looks before it writes"},
	s3server.Garage:    {"conditional-writes": "looks before it writes", "versioning": "cannot keep old versions"},
	s3server.Moto:      {"copy": "looks at the original", "content-md5": "sends again what was damaged"},
}

func TestTheMainScenariosAtDefaults(t *testing.T) {
	t.Parallel()
	ways := map[string]func(*rig.Job, s3server.Kind){
		"with no profile": func(*rig.Job, s3server.Kind) {},
		"with its profile and any versioning": func(j *rig.Job, kind s3server.Kind) {
			j.Agent.Target = j.Proxy
			if kind != s3server.Garage {
				j.Bucket.KeepVersions()
			}
		},
		"as generic behind nginx": func(j *rig.Job, _ s3server.Kind) {
			j.Agent.Target = remote{profile: "generic"}
			putNginxInFront(j)
		},
	}
	for _, kind := range s3server.Kinds {
		for way, reach := range ways {
			t.Run(string(kind)+" "+way, func(t *testing.T) {
				t.Parallel()
				j := newJob(t, kind, rig.Files{
					"edited": "first", "empty": "", "a b+c%20#?é.html": "<html>odd</html>", "folder/empty/": "",
					"folder/renamed": rig.Random(1, 300*rig.KiB), "touched": rig.Random(2, 300*rig.KiB),
				})
				j.Must(os.Symlink("edited", j.Source.Path("link")))
				reach(j, kind)

				findings := wantCheckPasses(j)
				for name, text := range lacks[kind] {
					if !strings.Contains(findings[name].Detail, text) {
						t.Errorf("the finding on %s lacks %q: %+v", name, text, findings[name])
					}
				}
				j.WantSync(rig.Counts{OK: 6})
				editAndRename(j)
				killAndResume(j)
				editLargeFile(j)
				j.Run("verify", "--deep").WantExit(0)
				wantRestorable(j)
				stored := j.Source.Files()
				stored["folder/renamed"] = stored["new name"] // a view shows what is kept, too
				j.Agent.Mount(j.Bucket.URL(rig.Prefix)).WantFiles(stored)
			})
		}
	}
}

// editAndRename sends only the edited file's bytes.
func editAndRename(j *rig.Job) {
	j.T.Helper()
	j.Source.Write(rig.Files{"edited": "second"})
	j.Source.Rename("folder/renamed", "new name")
	j.Source.Chmod("touched", 0o600)
	run := j.WantSync(rig.Counts{OK: 3, Skip: 3})
	rig.WantEqual(j.T, "the bytes sent", run.Summary().Bytes, int64(len("second")))
}

// killAndResume sends no part twice.
func killAndResume(j *rig.Job) {
	j.T.Helper()
	j.Source.Write(rig.Files{"large": rig.Random(3, threeParts)})
	hold := j.Proxy.On(s3op.UploadPart).Part(3).Hold()
	run := j.StartSync()
	stored := j.Proxy.On(s3op.UploadPart).Where(func(r rig.Request) bool { return r.Status == http.StatusOK })
	run.Eventually("two parts are stored", func() bool { return len(stored.Requests()) == 2 })
	run.KillAt(hold, 1)

	j.WantSync(rig.Counts{OK: 1, Skip: 6})
	j.WantRequests(1, s3op.UploadPart, s3op.CreateMultipartUpload)
	j.Bucket.WantNoOpenUploads()
}

// editLargeFile has the server copy the parts that stay.
func editLargeFile(j *rig.Job) {
	j.T.Helper()
	j.Must(rig.Append(j.Source.Path("large"), "more"))
	j.WantSync(rig.Counts{OK: 1, Skip: 6})
	j.WantRequests(2, s3op.UploadPartCopy)
	j.WantRequests(1, s3op.UploadPart)
}
