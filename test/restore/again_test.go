package restore

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

func TestRestoreAgainFollowsChangesOfOwnerAndType(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"team/a/b/f": "1", "team/own/c/f": "2", "up/link.rclonelink": "..", "file": "3"})
	source.Chmod("team/own", 0o700)
	bucket := rig.NewFakeBucket(t)
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	roundTrip := func() {
		agent.Sync(source.Root, bucket.URL("p")).WantExit(0)
		// One at a time, so that the new keys' turn comes before that of the old ones.
		agent.Sync("-D", "concurrency=1", bucket.URL("p"), target.Root).WantExit(0)
	}
	roundTrip()
	target.Write(rig.Files{"team/local/": ""})

	rig.Exec(t, "setfacl", "-m", "u:0:rx", source.Path("team"), source.Path("team/a"), source.Path("team/a/b"))
	for _, dir := range []string{"team", "team/a", "team/a/b"} {
		_ = os.Chown(source.Path(dir), 1234, 5678) // only root can
	}
	source.Remove("up/link")
	source.Remove("file")
	for name, body := range rig.RandomFiles(1, 10, 1) {
		source.Write(rig.Files{"up/link/" + name: body, "file/" + name: body})
	}
	roundTrip()
	rig.WantEqual(t, "the local folder's ACL", rig.Exec(t, "getfacl", "-sp", target.Path("team/local")), "")
	target.Remove("team/local")
	if differences := rig.RsyncChanges(t, source.Root, target.Root); differences != "" {
		t.Fatalf("rsync would change:\n%s", differences)
	}
}

func TestRestoreWritesNothingBeneathAnUnmountedDisk(t *testing.T) {
	t.Parallel()
	for name, at := range map[string]string{"above": "", "at the top": "out", "inside": "out/d"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := rig.NewTree(t, rig.Files{"d/f": "1"})
			parent := rig.NewTree(t, nil)
			disk := rig.Dir(t)
			agent := rig.NewAgent(t, nil)
			point := parent.Path(at)
			job := []string{"-D", "settle=10ms", source.Root, parent.Path("out")}
			unmount := rig.Bind(t, disk, point)
			arrived := func(name string) func() bool {
				return func() bool { return parent.Has("out/" + name) }
			}
			agent.Sync(job...).WantExit(0)
			daemon := agent.Start(append([]string{"sync"}, job...)...)
			source.Write(rig.Files{"d/before": "2"})
			daemon.Eventually("the agent is at work", arrived("d/before"))

			unmount()
			source.Write(rig.Files{"d/meanwhile": "3"})
			daemon.AwaitOutput("is not mounted")
			unmount = rig.Bind(t, disk, point)
			daemon.Eventually("it goes on by itself", arrived("d/meanwhile"))
			daemon.Stop().WantExit(0)

			unmount()
			agent.Sync(job...).WantExit(1).WantStderr("is not mounted", "acceptDestination")
			if left, err := os.ReadDir(point); len(left) > 0 || err != nil {
				t.Fatalf("the disk beneath has %v, %v", left, err)
			}
			agent.Sync(append(job, "-D", "acceptDestination=true")...).WantExit(0).WantCounts(rig.Counts{OK: 3})
			agent.Sync(job...).WantExit(0)
		})
	}
}
