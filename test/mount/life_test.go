package mount

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

// runMount is for a mount that is expected to fail, since it waits for the agent to end.
func runMount(j *rig.Job, dir string) rig.Result {
	j.T.Helper()
	return j.Agent.Run(slices.Concat([]string{"mount"}, j.Ends, []string{dir})...)
}

func TestMountComesAndGoes(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "x"})
	crashed := syncAndMount(j)
	dir := crashed.Root
	crashed.WantFiles(rig.Files{"file": "x"})
	runMount(j, dir).WantExit(1).WantStderr("already")
	// A command that the agent starts must not hold the device, or a crashed view would hang.
	const deviceFlags = `cd /proc/$1
		for fd in $(find fd -lname /dev/fuse -printf '%f\n' || true); do sed -n 's/^flags:\t//p' fdinfo/$fd; done`
	flags := shell(t, deviceFlags, strconv.Itoa(crashed.Process.PID()))
	if bits, err := strconv.ParseUint(strings.TrimSpace(flags), 8, 32); err != nil || bits&unix.O_CLOEXEC == 0 {
		t.Errorf("/dev/fuse is open with the flags %q", flags)
	}
	crashed.Process.Kill()

	busy := j.Agent.MountAt(dir, j.Args()...)
	open, err := os.Open(busy.Path("file"))
	rig.Must(t, err)
	defer open.Close()
	busy.Process.Signal(syscall.SIGINT)
	busy.Process.Wait().WantExit(0).WantStderr("cleared the mount")
	if isMounted(t, dir) {
		t.Fatal("a signal left it mounted")
	}

	replaced := j.Agent.MountAt(dir, j.Args()...)
	inside, err := os.Open(dir)
	rig.Must(t, err)
	rig.Must(t, unix.Unmount(dir, unix.MNT_DETACH))
	defer inside.Close()
	rig.Must(t, os.RemoveAll(j.Source.Root)) // the view outlives the source
	byHand := j.Agent.MountAt(dir, j.Args()...)
	replaced.Process.Stop().WantExit(0)
	byHand.WantFiles(rig.Files{"file": "x"})
	rig.Must(t, unix.Unmount(dir, unix.MNT_DETACH))
	byHand.Process.Wait().WantExit(0)
}

func TestMountRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "x"})
	dir := rig.MountPoint(t)
	runMount(j, dir).WantExit(1).WantStderr("has not run yet", "agent sync")
	j.Sync().WantExit(0)
	runMount(j, j.Source.Path("inside")).WantExit(1).WantStderr("would be synced too")
	runMount(j, j.Agent.State).WantExit(1).WantStderr("is not empty")
	runMount(j, j.Agent.WriteFile("plain", "x")).WantExit(1).WantStderr("name an empty folder")
	j.Agent.Run("mount", j.Bucket.URL("p")).WantExit(2).WantStderr("DIR")
	j.Agent.Run("mount", dir).WantExit(2).WantStderr("--config")
	j.Agent.Run("mount", j.Source.Root, dir).WantExit(1).WantStderr("is not a bucket")
	j.Agent.Run("mount", "s3://no-such-bucket", dir).WantExit(1).WantStderr("NoSuchBucket")
	config := j.Agent.WriteFile("two.yaml", `jobs:
- {name: one, source: /a, destination: 's3://b/1'}
- {name: two, source: /b, destination: 's3://b/2'}`)
	j.Agent.Run("mount", "--config", config, dir).WantExit(1).WantStderr("--job", "one, two")
}
