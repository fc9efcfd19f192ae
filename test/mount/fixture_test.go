package mount

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

// syncAndMount leaves in the proxy's log only the requests of the view.
func syncAndMount(j *rig.Job, flags ...string) rig.View {
	j.T.Helper()
	j.Sync().WantExit(0)
	j.Proxy.ClearLog()
	return j.Agent.Mount(j.Args(flags...)...)
}

// shell runs a script that must succeed, with the arguments as $1 and on.
func shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	return rig.Exec(t, "sh", append([]string{"-ec", script, "sh"}, args...)...)
}

// runAs runs a program as another user, whose group has the same number.
func runAs(id uint32, args ...string) (output string, ok bool) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	text, err := cmd.CombinedOutput()
	return string(text), err == nil
}

func isMounted(t *testing.T, dir string) bool {
	table, err := os.ReadFile("/proc/self/mountinfo")
	rig.Must(t, err)
	return strings.Contains(string(table), " "+strings.ReplaceAll(dir, " ", `\040`)+" ")
}
