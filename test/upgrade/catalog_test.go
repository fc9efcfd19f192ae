//go:build upgrade

package upgrade

import (
	"encoding/hex"
	"fmt"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// newKeepingJob is newJob under the default, deletes: keep.
func newKeepingJob(t *testing.T, released string, target rig.Target, source, destination string) *job {
	j := newJob(t, released, target, source, destination)
	j.agent.Setenv("SYNCAGENT_DELETES", "")
	return j
}

func writesACatalogFromTheState(t *testing.T, released string) {
	source := newTree(t)
	source.Write(rig.Files{"deleted/early": "1", "late": "2"})
	rig.Must(t, os.Link(source.Path("stays"), source.Path("all/second name")))
	label := "0x" + hex.EncodeToString([]byte(rig.Random(2, 3000)))
	rig.Exec(t, "setfattr", "-n", "user.label", "-v", label, source.Path("all/large"))
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	j := newKeepingJob(t, released, proxy, source.Root, bucket.URL("p"))
	j.sync(rig.Counts{OK: treeFiles + 3})
	source.Remove("deleted")
	j.sync(rig.Counts{Skip: treeFiles + 2})
	source.Remove("late")

	// Until there is a catalog, the verdicts are the released ones.
	type finding struct{ Path, Status, Cause, Restore string }
	findings := func(exit int, flags ...string) map[finding]bool {
		found := map[finding]bool{}
		for _, line := range rig.Lines[finding](j.agent.Run(append(j.args("verify", "--json"), flags...)...).WantExit(exit), "file") {
			found[line] = true
		}
		return found
	}
	before := fmt.Sprint(findings(0), findings(3, "--deep"))
	j.upgrade()
	rig.WantEqual(t, "the list of findings", fmt.Sprint(findings(0), findings(3, "--deep")), before)

	proxy.ClearLog()
	j.sync(rig.Counts{Skip: treeFiles + 1})
	if sent := proxy.Requests(s3op.PutObject, s3op.UploadPart, s3op.CopyObject, s3op.UploadPartCopy); len(sent) > 0 {
		t.Errorf("sent again: %+v", sent)
	}
	j.verify()
	restored := rig.Dir(t)
	rig.NewAgent(t, bucket).Run("restore", bucket.URL("p"), restored).WantExit(0)
	rig.WantEqual(t, "what rsync would change", rig.Exec(t, "rsync", "-ancHAXJi", "--delete", source.Root+"/", restored+"/"), "")
}

func asksAboutADropFolder(t *testing.T, released string) {
	dropped := rig.EmptyFiles("in", 101)
	source := rig.NewTree(t, dropped)
	bucket := rig.NewBucket(t)
	j := newKeepingJob(t, released, bucket, source.Root, bucket.URL("p"))
	j.sync(rig.Counts{OK: len(dropped)})
	source.Remove("in")
	source.Write(rig.Files{"latest": "1"})
	j.sync(rig.Counts{OK: 1})

	j.upgrade()
	j.agent.Sync(j.ends...).WantExit(3).WantStderr("101 files left the source")
	restored := rig.NewTree(t, nil)
	rig.NewAgent(t, bucket).Run("restore", bucket.URL("p"), restored.Root).WantStderr("nobody has confirmed")
	restored.WantFiles(rig.Files{})

	j.agent.Setenv("SYNCAGENT_DELETES", "archive")
	j.sync(rig.Counts{Skip: 1})
	rig.NewAgent(t, bucket).Run("restore", bucket.URL("p"), restored.Root).WantExit(0)
	dropped["latest"] = "1"
	restored.WantFiles(dropped)
}

func downloadsMeetTheirFirstCatalog(t *testing.T, released string) {
	source := newTree(t)
	source.Write(rig.Files{"deleted": "1"})
	rig.Must(t, os.Link(source.Path("stays"), source.Path("all/second name")))
	label := "0x" + hex.EncodeToString([]byte(rig.Random(2, 3000)))
	rig.Exec(t, "setfattr", "-n", "user.label", "-v", label, source.Path("all/large"))
	const live = treeFiles + 1
	bucket := rig.NewBucket(t)
	upload := newKeepingJob(t, released, bucket, source.Root, bucket.URL("p"))
	upload.sync(rig.Counts{OK: live + 1})
	source.Remove("deleted")
	proxy := rig.NewProxy(t, bucket)
	kept := rig.NewTree(t, nil)
	mirrored := rig.NewTree(t, nil)
	keeping := newKeepingJob(t, released, proxy, bucket.URL("p"), kept.Root)
	mirroring := newJob(t, released, proxy, bucket.URL("p"), mirrored.Root)
	for _, download := range []*job{keeping, mirroring} {
		download.sync(rig.Counts{OK: live + 1})
		download.upgrade()
	}
	upload.upgrade()
	upload.sync(rig.Counts{Skip: live})

	proxy.ClearLog()
	keeping.agent.Sync(keeping.ends...).WantExit(0)
	mirroring.agent.Sync(mirroring.ends...).WantExit(3).WantStdout(`"deletes_held":1`)
	// The exception is the file that the released agent had to store without its extended attributes.
	for _, request := range proxy.Requests(s3op.GetObject) {
		rig.WantEqual(t, "the key that is fetched again", request.Key, "p/all/large")
	}
	rig.Exec(t, "getfattr", "-n", "user.label", kept.Path("all/large"))
	if !kept.Has("deleted") || !mirrored.Has("deleted") {
		t.Fatal("the file that the catalog calls deleted is gone without a confirmation")
	}
	mirroring.agent.Run("status", "--json").WantStdout(`"unconfirmed_absent":1`)
	mirroring.agent.Run("confirm-deletes").WantExit(0)
	mirroring.agent.Sync(mirroring.ends...).WantExit(0)
	mirrored.WantFiles(source.Files())
}
