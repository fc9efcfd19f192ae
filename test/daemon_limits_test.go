package test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

func TestDaemonRecoversFromAnEventOverflow(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"noise0": "", "noise1": "", "a/x/f": "1", "edited": "2"}).start()
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	j.must(err)
	events, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	j.must(err)

	j.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "every thread has stopped", func() bool { return daemonIsStopped(j.PID()) })
	for i := range events + 10 {
		j.source.Chmod(fmt.Sprint("noise", i%2), 0o644) // in turn, as the kernel merges equal events
	}
	j.source.Write(rig.Files{"new/x/f": "3", "edited": "4"})
	j.source.Rename("a", "b")
	j.Signal(syscall.SIGCONT)

	j.awaitSource()
	if got := j.awaitIdle().Run.Watching.Overflows; got != 1 {
		t.Errorf("%d overflows are counted, want 1", got)
	}
	j.deliver(rig.Files{"new/x/g": "5", "b/x/g": "6"})
}

func daemonIsStopped(pid int) bool {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread.Name())); !strings.Contains(string(stat), ") T ") {
			return false
		}
	}
	return len(threads) > 0
}

func TestDaemonPollsWhenWatchesRunOut(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil)
	writeAll := func(name, content string) {
		for i := range 19 {
			j.source.Write(rig.Files{fmt.Sprintf("d%d/%s", i, name): content})
		}
	}
	writeAll("f", "before")

	// Each user namespace has a limit of its own, so the machine's is left alone.
	cmd := j.agent.Command(append([]string{"sync"}, j.args()...)...)
	limited := exec.Command("sh", append([]string{"-c", `echo 5 > /proc/sys/user/max_inotify_watches && exec "$@"`, "sh"}, cmd.Args...)...)
	var log child.Output
	limited.Env, limited.Stderr, limited.SysProcAttr = cmd.Env, &log, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	process, err := child.Start(limited)
	j.must(err)
	defer process.Kill()
	rig.Eventually(t, "the limit is logged", func() bool {
		if process.Exited() {
			t.Fatalf("the agent ended: %s", log.String())
		}
		return strings.Contains(log.String(), "fs.inotify.max_user_watches")
	})
	j.awaitMirror()
	j.command("status").WantExit(0).WantStdout("fs.inotify.max_user_watches", "15 directories are polled", "needs 20")

	writeAll("f", "after")
	writeAll("new/g", "new")
	j.awaitMirror()
}

func TestDaemonWaitsOutAFullStateDisk(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"old": "1"})
	disk := rig.NewTree(t, nil)
	rig.Tmpfs(t, disk.Root, 8*rig.MiB)
	j.agent.State = disk.Path("state")
	j.start()
	fill := func() {
		if os.WriteFile(disk.Path("filler"), make([]byte, 8*rig.MiB), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
	}

	fill()
	j.source.Write(rig.RandomFiles(1, 30, 10))
	j.awaitBlocked("no room")
	j.source.Write(rig.Files{"meanwhile/f": "2", "old": "3"})
	j.wantLogged(1, "no room")
	disk.Remove("filler")
	j.awaitMirror()
	j.awaitIdle()

	j.Stop().WantExit(0)
	j.start()
	fill()
	j.source.Write(rig.RandomFiles(2, 30, 10))
	j.awaitBlocked("no room")
	j.Stop().WantExit(0)
	disk.Remove("filler")
	j.once().WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}
