package mirror

import (
	"net/http"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMirrorKeepsAFolderThatLeavesItsSourceForAMoment(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), nil, "deletes=mirror")
	target := rig.NewTree(t, nil)
	j.Ends = []string{j.Bucket.URL("p"), target.Root}
	j.Bucket.PutFiles(rig.Prefix, rig.Files{"stays": "1", "d/": "", "d/f": "2"})
	j.Sync().WantExit(0)
	j.Bucket.Delete("p/d/f")
	j.Proxy.On(s3op.HeadObject).Key("p/d/").Optional().Do(rig.Fail(http.StatusNotFound, "NoSuchKey"))
	j.Sync().WantExit(0)
	_, err := os.Stat(target.Path("d"))
	j.Must(err)
}

func TestMirrorMakesAFolderAnewThatReturnsAfterItsLastFileWasDeleted(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"stays": "1", "d/f": "2", "d/empty/": ""}, "deletes=mirror")
	target := rig.NewTree(t, nil)
	j.Ends[1] = target.Root
	j.Start()
	outside := rig.Dir(t) + "/d"
	j.Must(os.Rename(j.Source.Path("d"), outside))
	j.AwaitStatus("it has been missed", func(s rig.Status) bool { return s.Orphans == 1 && s.Backlog == 0 })
	target.Remove("d/empty") // as the deletion of a file in it would
	j.Must(os.Rename(outside, j.Source.Path("d")))
	j.Daemon.Eventually("the folder is back", func() bool { return target.Has("d/empty") })
}

func TestMirrorDeletesALinkWhoseSuccessorNeverArrives(t *testing.T) {
	t.Parallel()
	j, target := rig.NewRestoredJob(t, rig.Files{"stays": "1", "f.rclonelink": "target"})
	j.Bucket.Delete("p/f.rclonelink")
	j.Bucket.Put("p/f", rig.Random(1, 200*rig.KiB))
	hold := j.Proxy.On(s3op.GetObject).Key("p/f").Hold()
	j.Launch()
	hold.Await(1)
	j.AwaitStatus("the link has made way", func(s rig.Status) bool { return s.Orphans > 0 && !target.Has("f") })
	j.Run("confirm-deletes").WantExit(0)
	j.Bucket.Delete("p/f")
	hold.Release()
	j.Daemon.Eventually("the link is deleted", func() bool { return !target.Has("f") && len(target.SetAside()) == 0 })
}

func TestMirrorGivesAFileTheNameOfEmptyFolders(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"empty": "1", "used": "2", "excluded": "3"})
	target := rig.NewTree(t, rig.Files{"empty/a/b/": "", "used/a/theirs": "x", "excluded/cache/": ""})
	rig.NewAgent(t, nil).Sync("-D", "deletes=mirror", "-D", "smallFileThreshold=1B",
		"--exclude", "cache/", source.Root, target.Root).
		WantExit(3).WantCounts(rig.Counts{OK: 1, Fail: 2}).WantStdout("is where a directory must be")
	target.WantFiles(rig.Files{"empty": "1", "used/a/theirs": "x"})
}

func TestMirrorOfAListReplacesAFolderWithAFileInOneRun(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"small": "1", "large": "in parts"})
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, nil)
	sync := func(small, large string) {
		list := agent.WriteList(source.Path("small")+"\tstays", source.Path("small")+"\t"+small, source.Path("large")+"\t"+large)
		agent.Sync("-D", "deletes=mirror", "-D", "smallFileThreshold=2B", list, target.Root).WantExit(0)
		target.WantFiles(rig.Files{"stays": "1", small: "1", large: "in parts"})
	}
	sync("a", "b/f")
	sync("a/f", "b")
}
