package snapshot

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestTheJobStaysTheSameWithAndWithoutSnapshots(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one", "dir/b": "two"})
	s.Must(os.Link(s.Source.Path("a"), s.Source.Path("dir/a")))
	s.Must(os.Symlink("../a", s.Source.Path("dir/link")))
	s.WantSync(rig.Counts{OK: 4})
	live := s.Metadata("dir/b")

	for _, flags := range [][]string{commands(take, release), commands(take, release), nil} {
		s.WantSync(rig.Counts{Skip: 4}, flags...)
		s.WantRequests(0, s3op.PutObject, s3op.CopyObject)
		s.wantSnapshots(0)
	}

	s.takeSnapshots()
	s.Source.Write(rig.Files{"dir/b": "changed"})
	s.Source.Remove("dir/link")
	s.WantSync(rig.Counts{OK: 1, Skip: 2})
	rig.WantEqual(t, "sync-home", s.Metadata("dir/b")["sync-home"], live["sync-home"])
	rig.WantEqual(t, "whether there is a sync-home", live["sync-home"] != "", true)
	s.WantRestorable()
}

func TestAPassReadsTheSnapshotAndNotTheLiveTree(t *testing.T) {
	t.Parallel()
	files := rig.Files{"edited": "before", "dir/removed": "here"}
	s := newScene(t, files)
	thenChange := take + `; cd "$SNAPSHOT_SOURCE"; echo after >edited; echo new >added; rm -r dir`
	s.WantSync(rig.Counts{OK: 2}, commands(thenChange, "true")...)
	s.Restore("").WantExact(s.wantSnapshots(1)[0]).WantFiles(0, files)
}

// opensOfA makes a pass, and returns 1 if that opens the file a. Its command waits until the file is watched in the snapshot.
func (s *scene) opensOfA() int {
	s.T.Helper()
	home := rig.TreeAt(s.T, s.Agent.Home)
	gate := home.Path("gate")
	s.Must(unix.Mkfifo(gate, 0o600))
	defer home.Remove("gate")
	run := s.StartSync(commands(take+"; echo ready >&2; read go <gate", release)...)
	run.AwaitOutput("ready\n")
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	s.Must(err)
	defer unix.Close(watch)
	_, err = unix.InotifyAddWatch(watch, s.wantSnapshots(1)[0]+"/a", unix.IN_OPEN|unix.IN_ONESHOT)
	s.Must(err)
	s.Must(os.WriteFile(gate, []byte("\n"), 0))
	run.Wait().WantExit(0)
	event := make([]byte, 4096)
	_, err = unix.Read(watch, event)
	if errors.Is(err, unix.EAGAIN) || event[4]&unix.IN_OPEN == 0 { // the mask follows the watch's number
		return 0
	}
	return 1
}

func TestAnUnchangedFileIsNotOpenedAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	written := time.Now()
	rig.Eventually(t, "the file's stat can be relied on", func() bool { return time.Since(written) > 100*time.Millisecond })
	rig.WantEqual(t, "the opens of the first pass", s.opensOfA(), 1)
	rig.WantEqual(t, "the opens of the second pass", s.opensOfA(), 0)
}

// A second write in the same tick of the clock would leave the stat as it is, however late the snapshot is read.
func TestAFileWrittenJustBeforeTheSnapshotIsReadOnceMore(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.WantSync(rig.Counts{OK: 1}, commands(`echo one >"$SNAPSHOT_SOURCE/a"; `+take+"; sleep 0.2", release)...)
	rig.WantEqual(t, "the opens of the second pass", s.opensOfA(), 1)
	rig.WantEqual(t, "the opens of the third pass", s.opensOfA(), 0)
}

func TestACopyServesAsASnapshot(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "one", "dir/b": "two"})
	j.Flags = commands(`cp -a "$SNAPSHOT_SOURCE" "$HOME/$SNAPSHOT_NAME"; echo "$HOME/$SNAPSHOT_NAME"`, `rm -r "$SNAPSHOT_FOLDER"`)
	j.WantSync(rig.Counts{OK: 2})
	j.WantSync(rig.Counts{Skip: 2})
	rig.WantEqual(t, "the uploads of a", len(j.Puts("a").Requests()), 0)
	j.WantRestorable()
}

func TestEachRetryTakesANewSnapshot(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	s.Puts("a").Times(1).Do(rig.Call(func(rig.Request) { s.Source.Write(rig.Files{"b": "two"}) }), rig.Fail(http.StatusBadRequest, "InvalidArgument"))
	s.takeSnapshots().Set("retries=1", "retryDelay=1ms")
	s.WantSync(rig.Counts{OK: 2})
	s.wantSnapshots(0)
	s.WantRestorable()
}

func TestAScheduleTakesASnapshotForEachRun(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	s.Flags = commands(take+`; echo "$SNAPSHOT_NAME" >>taken`, release)
	s.Set("schedule=@every 24h")
	s.Launch()
	s.Daemon.AwaitOutput("the run is complete")
	s.Source.Write(rig.Files{"a": "changed"})
	s.Run("status", "--wait").WantExit(0)
	s.wantSnapshots(0)
	s.WantRestorable()
	taken := strings.Fields(rig.Exec(t, "cat", s.Agent.Home+"/taken"))
	rig.WantEqual(t, "the number of names", len(slices.Compact(taken)), 2)
}

func TestOnlyWhatWritesTakesASnapshot(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one", "b": "two"})
	s.takeSnapshots().WantSync(rig.Counts{OK: 2})
	s.Flags = nil
	never := commands("exit 1", "exit 1")
	s.WantSync(rig.Counts{Skip: 2}, append(never, "--dry-run")...).WantStderr("the live source is read")
	s.Run(append(never, "verify")...).WantExit(0).WantStderr("the live source is read")
	s.Restore("", never...).WantExact(s.Source.Root)

	stored := maps.Clone(s.Source.Files())
	s.Bucket.Delete(rig.Key("a"))
	thenChange := take + `; echo later >"$SNAPSHOT_SOURCE/a"`
	s.Run(append(commands(thenChange, release), "verify", "--repair")...).WantExit(0)
	s.wantSnapshots(0)
	s.Restore("").WantFiles(0, stored)
}

func TestJobsThatCannotUseSnapshotsAreRefused(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "one"})
	j.Flags = commands("touch ran", "touch ran")
	j.Launch()
	wantSaid(t, j.Daemon.Wait().WantExit(1), "set a schedule")
	wantSaid(t, j.Sync("-D", "symlinks=follow").WantExit(1), "set symlinks: keep")
	slices.Reverse(j.Ends)
	wantSaid(t, j.Sync().WantExit(1), "is for a source that is a directory")
	slices.Reverse(j.Ends)
	j.Flags = script("snapshotReleaseCommand", "touch ran")
	wantSaid(t, j.Sync().WantExit(1), "set snapshotCommand too")
	rig.WantEqual(t, "whether a command ran", rig.TreeAt(t, j.Agent.Home).Has("ran"), false)
	j.WantRequests(0, s3op.PutObject)
}
