package test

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
	j := newDaemonJob(t, rig.Files{"old": "1", "d/old": "2"}).start()
	j.bucket.WantTree(daemonPrefix, j.source)

	j.deliver(rig.Files{"new": "3", "d/old": "4", "d/link.rclonelink": "old", "empty": ""})
	j.source.Chmod("old", 0o600)
	j.Eventually("the mode has arrived", func() bool { return strings.HasSuffix(j.bucket.Head(daemonKey("old")).Metadata["mode"], "600") })
	j.source.Write(rig.Files{"hollow/": ""})
	j.Eventually("the empty directory has a marker", func() bool { return len(j.bucket.Keys(daemonKey("hollow/"))) == 1 })
}

func TestDaemonSendsFilesOfDirectoriesFilledAtOnce(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	for i := range 60 {
		j.source.Write(rig.Files{fmt.Sprintf("n%d/x/y/f", i): fmt.Sprint(i)})
	}
	j.awaitSource()
}

// After each move, a write deep inside shows that the watches follow the directories' new names.
func TestDaemonFollowsDirectories(t *testing.T) {
	t.Parallel()
	outside := func(j *daemonJob) *rig.Tree { return rig.NewTree(j.t, rig.Files{"in/x/y/f": "from outside"}) }
	for name, move := range map[string]func(*daemonJob){
		"moved in":   func(j *daemonJob) { j.must(os.Rename(outside(j).Path("in"), j.source.Path("c"))) },
		"renamed":    func(j *daemonJob) { j.source.Rename("a", "c") },
		"moved down": func(j *daemonJob) { j.source.Rename("a", "b/x/a") },
		"swapped":    func(j *daemonJob) { j.swapAAndB() },
		"rotated": func(j *daemonJob) {
			j.source.Rename("a", "c")
			j.source.Rename("b", "a")
			j.source.Rename("c", "b")
		},
		"there and back": func(j *daemonJob) {
			j.source.Rename("a", "c")
			j.source.Rename("c", "a")
		},
		"made anew": func(j *daemonJob) {
			j.source.Remove("a")
			j.source.Write(rig.Files{"a/x/y/f": "anew"})
		},
		"replaced from outside": func(j *daemonJob) {
			other := outside(j)
			j.must(os.Rename(j.source.Path("a"), other.Path("out")))
			j.must(os.Rename(other.Path("in"), j.source.Path("a")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJob(t, rig.Files{"a/x/y/f": "of a", "b/x/y/f": "of b"}).start()
			move(j)
			j.awaitSource()
			j.awaitIdle()
			for name := range j.source.Files() {
				j.source.Write(rig.Files{name: "later in " + name, name + "-dir/new": "new"})
			}
			j.awaitSource()
		})
	}
}

func TestDaemonDoesNotFollowADirectoryOutOfTheSource(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"a/x/f": "1"}).start()
	outside := rig.NewTree(t, nil)
	j.must(os.Rename(j.source.Path("a"), outside.Path("a")))
	j.source.Write(rig.Files{"a.rclonelink": outside.Path("a")})
	outside.Write(rig.Files{"a/x/f": "private", "a/x/g": "private"})
	j.deliver(rig.Files{"last": "2"})
	j.awaitIdle()
	j.bucket.WantFiles(daemonPrefix, rig.Files{"a/x/f": "1", "a.rclonelink": outside.Path("a"), "last": "2"})
}

func TestDaemonSendsOnlyTheResultOfAnAtomicSave(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"doc": "version 0"}, "settle=1s").start()
	for i := range 5 {
		j.source.Write(rig.Files{"doc.part": fmt.Sprint("version ", i+1)})
		j.source.Rename("doc.part", "doc")
	}
	j.awaitSource()
	j.awaitIdle()
	j.bucket.WantFiles(daemonPrefix, rig.Files{"doc": "version 5"})
	j.wantLogged(0, "doc.part")
}

func TestDaemonUpdatesEveryNameOfAHardLink(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"a/f": "1", "b/": ""})
	j.must(os.Link(j.source.Path("a/f"), j.source.Path("b/f")))
	j.start()
	j.must(daemonAppend(j.source.Path("a/f"), "2"))
	j.awaitObjects(rig.Files{"a/f": "12", "b/f": "12"})
}

func TestDaemonRescanFindsWritesThatGaveNoEvent(t *testing.T) {
	t.Parallel()
	for name, interval := range map[string]string{"when asked": "0", "at its interval": "300ms"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJob(t, rig.Files{"f": "1"}, "rescanInterval="+interval)
			outside := rig.NewTree(t, nil).Path("f")
			j.must(os.Link(j.source.Path("f"), outside))
			j.start()
			j.must(daemonAppend(outside, "2"))
			if interval == "0" {
				j.command("rescan").WantExit(0)
			}
			j.awaitObjects(rig.Files{"f": "12"})
		})
	}
}

func TestDaemonNeitherWatchesNorSendsWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"d/f": "1", "cache/x/y/f": "2"}, "excludes=cache/").start()
	j.source.Write(rig.Files{"cache/x/g": "3", "d/cache/h": "4"})
	j.deliver(rig.Files{"d/g": "5"})
	if got := j.awaitIdle().Run.Watching.Watches; got != 2 {
		t.Errorf("%d watches, want those of the root and d", got)
	}
	j.bucket.WantFiles(daemonPrefix, rig.Files{"d/f": "1", "d/g": "5"})

	j.source.Rename("cache", "kept")
	j.awaitObjects(rig.Files{"kept/x/y/f": "2", "kept/x/g": "3"})
}

func TestDaemonMakesNoRequestForAnUnchangedFile(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"d/f": "1"}).start()
	j.proxy.ClearLog()
	j.must(daemonAppend(j.source.Path("d/f"), "")) // opened for writing, and closed
	j.command("status", "--wait").WantExit(0)
	j.deliver(rig.Files{"g": "2"})
	j.awaitIdle()
	j.wantRequests(1, s3op.PutObject)
	j.wantRequests(1)
}
