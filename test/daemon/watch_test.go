package daemon

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonCatchesUpAndFollows(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"old": "1", "d/old": "2"}).Start()
	j.WantMirrored()

	j.Deliver(rig.Files{"new": "3", "d/old": "4", "d/link.rclonelink": "old", "empty": ""})
	j.Source.Chmod("old", 0o600)
	j.Daemon.Eventually("the mode has arrived", func() bool {
		return strings.HasSuffix(j.Bucket.Head(rig.Key("old")).Metadata["mode"], "600")
	})
	j.Source.Write(rig.Files{"hollow/": ""})
	j.Daemon.Eventually("the empty directory has a marker", func() bool { return len(j.Bucket.Keys(rig.Key("hollow/"))) == 1 })
}

func TestDaemonSendsFilesOfDirectoriesFilledAtOnce(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	for i := range 60 {
		j.Source.Write(rig.Files{fmt.Sprintf("n%d/x/y/f", i): fmt.Sprint(i)})
	}
	j.AwaitSource()
}

// After each move, a write deep inside shows that the watches follow the directories' new names.
func TestDaemonFollowsDirectories(t *testing.T) {
	t.Parallel()
	outside := func(j *rig.Job) *rig.Tree { return rig.NewTree(j.T, rig.Files{"in/x/y/f": "from outside"}) }
	for name, move := range map[string]func(*rig.Job){
		"moved in":   func(j *rig.Job) { j.Must(os.Rename(outside(j).Path("in"), j.Source.Path("c"))) },
		"renamed":    func(j *rig.Job) { j.Source.Rename("a", "c") },
		"moved down": func(j *rig.Job) { j.Source.Rename("a", "b/x/a") },
		"swapped":    func(j *rig.Job) { j.Source.Swap("a", "b") },
		"rotated": func(j *rig.Job) {
			j.Source.Rename("a", "c")
			j.Source.Rename("b", "a")
			j.Source.Rename("c", "b")
		},
		"there and back": func(j *rig.Job) {
			j.Source.Rename("a", "c")
			j.Source.Rename("c", "a")
		},
		"made anew": func(j *rig.Job) {
			j.Source.Remove("a")
			j.Source.Write(rig.Files{"a/x/y/f": "anew"})
		},
		"replaced from outside": func(j *rig.Job) {
			other := outside(j)
			j.Must(os.Rename(j.Source.Path("a"), other.Path("out")))
			j.Must(os.Rename(other.Path("in"), j.Source.Path("a")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, rig.Files{"a/x/y/f": "of a", "b/x/y/f": "of b"}).Start()
			move(j)
			j.AwaitSource()
			j.AwaitIdle()
			for name := range j.Source.Files() {
				j.Source.Write(rig.Files{name: "later in " + name, name + "-dir/new": "new"})
			}
			j.AwaitSource()
		})
	}
}

func TestDaemonDoesNotFollowADirectoryOutOfTheSource(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"a/x/f": "1"}).Start()
	outside := rig.NewTree(t, nil)
	j.Must(os.Rename(j.Source.Path("a"), outside.Path("a")))
	j.Source.Write(rig.Files{"a.rclonelink": outside.Path("a")})
	outside.Write(rig.Files{"a/x/f": "private", "a/x/g": "private"})
	j.Deliver(rig.Files{"last": "2"})
	j.AwaitIdle()
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a/x/f": "1", "a.rclonelink": outside.Path("a"), "last": "2"})
}

func TestDaemonSendsOnlyTheResultOfAnAtomicSave(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"doc": "version 0"}, "settle=1s").Start()
	for i := range 5 {
		j.Source.Write(rig.Files{"doc.part": fmt.Sprint("version ", i+1)})
		j.Source.Rename("doc.part", "doc")
	}
	j.AwaitSource()
	j.AwaitIdle()
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"doc": "version 5"})
	j.WantLogged(0, "doc.part")
}

func TestDaemonUpdatesEveryNameOfAHardLink(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a/f": "1", "b/": ""})
	j.Must(os.Link(j.Source.Path("a/f"), j.Source.Path("b/f")))
	j.Start()
	j.Must(rig.Append(j.Source.Path("a/f"), "2"))
	j.AwaitObjects(rig.Files{"a/f": "12", "b/f": "12"})
}

func TestDaemonRescanFindsWritesThatGaveNoEvent(t *testing.T) {
	t.Parallel()
	for name, interval := range map[string]string{"when asked": "0", "at its interval": "300ms"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, rig.Files{"f": "1"}, "rescanInterval="+interval)
			outside := rig.NewTree(t, nil).Path("f")
			j.Must(os.Link(j.Source.Path("f"), outside))
			j.Start()
			j.Must(rig.Append(outside, "2"))
			if interval == "0" {
				j.Run("rescan").WantExit(0)
			}
			j.AwaitObjects(rig.Files{"f": "12"})
		})
	}
}

func TestDaemonNeitherWatchesNorSendsWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"d/f": "1", "cache/x/y/f": "2"}, "excludes=cache/,tpyo").Start()
	j.Daemon.AwaitOutput("tpyo")
	j.Source.Write(rig.Files{"cache/x/g": "3", "d/cache/h": "4"})
	j.Deliver(rig.Files{"d/g": "5"})
	if got := j.AwaitIdle().Run.Watching.Watches; got != 2 {
		t.Errorf("%d watches, want those of the root and d", got)
	}
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"d/f": "1", "d/g": "5"})

	j.Source.Rename("cache", "kept")
	j.AwaitObjects(rig.Files{"kept/x/y/f": "2", "kept/x/g": "3"})
}

func TestDaemonMakesNoRequestForAnUnchangedFile(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"d/f": "1"}).Start()
	j.Proxy.ClearLog()
	j.Must(rig.Append(j.Source.Path("d/f"), "")) // opened for writing, and closed
	j.Run("status", "--wait").WantExit(0)
	j.Deliver(rig.Files{"g": "2"})
	j.AwaitIdle()
	j.WantRequests(1, s3op.PutObject)
	for _, request := range j.Proxy.Requests() {
		rig.WantEqual(t, "a request for the unchanged file", strings.HasSuffix(request.Key, "d/f"), false)
	}
}
