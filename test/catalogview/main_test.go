// Package catalogview tests, on real mounts, what the views make of a catalog and of deleted files.
package catalogview

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const otherUser = 4001

// mountBucket mounts a prefix on a new machine, which has no state.
func mountBucket(j *rig.Job, prefix string, flags ...string) rig.View {
	j.T.Helper()
	return rig.NewAgent(j.T, j.Proxy).Mount(slices.Concat([]string{j.Bucket.URL(prefix)}, flags)...)
}

// inBothViews runs a check on the job's view and on its bucket's.
func inBothViews(t *testing.T, j *rig.Job, flags []string, check func(t *testing.T, view rig.View)) {
	jobView := j.Agent.Mount(j.Args(flags...)...)
	bucketView := mountBucket(j, rig.Prefix, flags...)
	t.Run("the job's view", func(t *testing.T) { check(t, jobView) })
	t.Run("the bucket's view", func(t *testing.T) { check(t, bucketView) })
}

// shell runs a script that must succeed, in a directory.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	return rig.Exec(t, "sh", "-ec", `cd "$1"; `+script, "sh", dir)
}

// inventory has all that a view promises to show of each name.
func inventory(t *testing.T, dir string) string {
	t.Helper()
	return shell(t, dir, `find . \( -type d -printf '%p %m %U %G %T@\n' \) -o -printf '%p %y %m %U %G %s %T@ %n %l\n' | sort`)
}

// otherCanRead tries the file as a user who is not the mounting one.
func otherCanRead(path string) bool {
	cmd := exec.Command("cat", path)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: otherUser, Gid: otherUser}}
	return cmd.Run() == nil
}
