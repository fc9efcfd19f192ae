package test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

func TestMountComesAndGoes(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{"file": "x"})
	crashed := j.syncAndMount(t)
	dir := crashed.Root
	crashed.wantFiles(rig.Files{"file": "x"})
	j.agent.Run(append(j.with("mount"), dir)...).WantExit(1).WantStderr("already")
	// A command that the agent starts must not hold the device, or a crashed view would hang.
	flags := mountShell(t, `cd /proc/$1; for fd in $(find fd -lname /dev/fuse -printf '%f\n' || true); do sed -n 's/^flags:\t//p' fdinfo/$fd; done`, strconv.Itoa(crashed.process.PID()))
	if bits, err := strconv.ParseUint(strings.TrimSpace(flags), 8, 32); err != nil || bits&unix.O_CLOEXEC == 0 {
		t.Errorf("/dev/fuse is open with the flags %q", flags)
	}
	crashed.process.Kill()

	busy := mountAt(t, j.agent, dir, j.with()...)
	open, err := os.Open(busy.Path("file"))
	mountMust(t, err)
	defer open.Close()
	busy.process.Signal(syscall.SIGINT)
	busy.process.Wait().WantExit(0).WantStderr("cleared the mount")
	if mountedOn(t, dir) {
		t.Fatal("a signal left it mounted")
	}

	replaced := mountAt(t, j.agent, dir, j.with()...)
	inside, err := os.Open(dir)
	mountMust(t, err, unix.Unmount(dir, unix.MNT_DETACH))
	defer inside.Close()
	mountMust(t, os.RemoveAll(j.source.Root)) // the view outlives the source
	byHand := mountAt(t, j.agent, dir, j.with()...)
	replaced.process.Stop().WantExit(0)
	byHand.wantFiles(rig.Files{"file": "x"})
	mountMust(t, unix.Unmount(dir, unix.MNT_DETACH))
	byHand.process.Wait().WantExit(0)
}

func TestMountRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	j := mountJobOf(t, rig.Files{"file": "x"})
	dir := mountPoint(t)
	mount := func(dir string) rig.Result { return j.agent.Run(append(j.with("mount"), dir)...) }
	mount(dir).WantExit(1).WantStderr("has not run yet", "agent sync")
	j.agent.Sync(j.with()...).WantExit(0)
	mount(j.source.Path("inside")).WantExit(1).WantStderr("would be synced too")
	mount(j.agent.State).WantExit(1).WantStderr("is not empty")
	mount(j.agent.WriteFile("plain", "x")).WantExit(1).WantStderr("name an empty folder")
	j.agent.Run("mount", j.bucket.URL("p")).WantExit(2).WantStderr("DIR")
	j.agent.Run("mount", dir).WantExit(2).WantStderr("--config")
	j.agent.Run("mount", j.source.Root, dir).WantExit(1).WantStderr("is not a bucket")
	j.agent.Run("mount", "s3://no-such-bucket", dir).WantExit(1).WantStderr("NoSuchBucket")
	config := j.agent.WriteFile("two.yaml", "jobs: [{name: one, source: /a, destination: 's3://b/1'}, {name: two, source: /b, destination: 's3://b/2'}]")
	j.agent.Run("mount", "--config", config, dir).WantExit(1).WantStderr("--job", "one, two")
}
