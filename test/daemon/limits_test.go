package daemon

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
	j := rig.NewDaemonJob(t, rig.Files{"noise0": "", "noise1": "", "a/x/f": "1", "edited": "2"}).Start()
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	j.Must(err)
	events, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	j.Must(err)

	j.Daemon.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "every thread has stopped", func() bool { return isStopped(j.Daemon.PID()) })
	for i := range events + 10 {
		j.Source.Chmod(fmt.Sprint("noise", i%2), 0o644) // in turn, as the kernel merges equal events
	}
	j.Source.Write(rig.Files{"new/x/f": "3", "edited": "4"})
	j.Source.Rename("a", "b")
	j.Daemon.Signal(syscall.SIGCONT)

	j.AwaitSource()
	if got := j.AwaitIdle().Run.Watching.Overflows; got != 1 {
		t.Errorf("%d overflows are counted, want 1", got)
	}
	j.Deliver(rig.Files{"new/x/g": "5", "b/x/g": "6"})
}

func isStopped(pid int) bool {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread.Name()))
		if !strings.Contains(string(stat), ") T ") {
			return false
		}
	}
	return len(threads) > 0
}

func TestDaemonPollsWhenWatchesRunOut(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil)
	writeAll := func(name, content string) {
		for i := range 19 {
			j.Source.Write(rig.Files{fmt.Sprintf("d%d/%s", i, name): content})
		}
	}
	writeAll("f", "before")

	// Each user namespace has a limit of its own, so the machine's is left alone.
	cmd := j.Agent.Command(append([]string{"sync"}, j.Args()...)...)
	const withFiveWatches = `echo 5 > /proc/sys/user/max_inotify_watches && exec "$@"`
	limited := exec.Command("sh", append([]string{"-c", withFiveWatches, "sh"}, cmd.Args...)...)
	var log child.Output
	limited.Env = cmd.Env
	limited.Stderr = &log
	limited.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	process, err := child.Start(limited)
	j.Must(err)
	defer process.Kill()
	rig.Eventually(t, "the limit is logged", func() bool {
		if process.Exited() {
			t.Fatalf("the agent ended: %s", log.String())
		}
		return strings.Contains(log.String(), "fs.inotify.max_user_watches")
	})
	j.AwaitMirrored()
	j.Run("status").WantExit(0).WantStdout("fs.inotify.max_user_watches", "15 directories are polled", "needs 20")

	writeAll("f", "after")
	writeAll("new/g", "new")
	j.AwaitMirrored()
}

func TestDaemonWaitsOutAFullStateDisk(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"old": "1"})
	disk := rig.NewTree(t, nil)
	rig.Tmpfs(t, disk.Root, 8*rig.MiB)
	j.Agent.State = disk.Path("state")
	j.Start()
	fill := func() {
		if os.WriteFile(disk.Path("filler"), make([]byte, 8*rig.MiB), 0o600) == nil {
			t.Fatal("the disk is not full")
		}
	}

	fill()
	j.Source.Write(rig.RandomFiles(1, 30, 10))
	j.AwaitBlocked("no room")
	j.Source.Write(rig.Files{"meanwhile/f": "2", "old": "3"})
	j.WantLogged(1, "no room")
	disk.Remove("filler")
	j.AwaitMirrored()
	j.AwaitIdle()

	j.Daemon.Stop().WantExit(0)
	j.Start()
	fill()
	j.Source.Write(rig.RandomFiles(2, 30, 10))
	j.AwaitBlocked("no room")
	j.Daemon.Stop().WantExit(0)
	disk.Remove("filler")
	j.Sync().WantExit(0)
	j.WantMirrored()
}
