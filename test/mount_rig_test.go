package test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

// mountedView is a running view, as a tree.
type mountedView struct {
	*rig.Tree
	process *rig.Process
	t       *testing.T
}

// mountPoint is unmounted at the end of the test, whatever became of its agent.
func mountPoint(t *testing.T) string {
	dir := filepath.Join(rig.Dir(t), "the view")
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

func mountAt(t *testing.T, agent *rig.Agent, dir string, args ...string) mountedView {
	t.Helper()
	process := agent.Start(append(append([]string{"mount"}, args...), dir)...)
	process.AwaitOutput("msg=mounted")
	return mountedView{Tree: rig.TreeAt(t, dir), process: process, t: t}
}

func mountView(t *testing.T, agent *rig.Agent, args ...string) mountedView {
	t.Helper()
	return mountAt(t, agent, mountPoint(t), args...)
}

// mountedJob is a tree that has been synced to the prefix "p".
type mountedJob struct {
	source *rig.Tree
	bucket *rig.Bucket
	proxy  *rig.Proxy
	agent  *rig.Agent
}

func mountJobOf(t *testing.T, files rig.Files) mountedJob {
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	return mountedJob{source: rig.NewTree(t, files), bucket: bucket, proxy: proxy, agent: rig.NewAgent(t, proxy)}
}

func (j mountedJob) with(args ...string) []string {
	return append(args, j.source.Root, j.bucket.URL("p"))
}

func (j mountedJob) syncAndMount(t *testing.T, flags ...string) mountedView {
	t.Helper()
	j.agent.Sync(j.with()...).WantExit(0)
	j.proxy.ClearLog()
	return mountView(t, j.agent, j.with(flags...)...)
}

// holds reports whether the file reads as that content just now.
func (v mountedView) holds(name, content string) bool {
	got, err := os.ReadFile(v.Path(name))
	return err == nil && string(got) == content
}

func (v mountedView) wantFiles(want rig.Files) {
	v.t.Helper()
	if diff := want.Diff(v.Files()); diff != "" {
		v.t.Errorf("the view differs:\n%s", diff)
	}
}

func (v mountedView) wantReadError(name string, want syscall.Errno) {
	v.t.Helper()
	if _, err := os.ReadFile(v.Path(name)); !errors.Is(err, want) {
		v.t.Errorf("reading %s: got %v, want %v", name, err, want)
	}
}

// xattr is empty if there is none.
func (v mountedView) xattr(name, attribute string) string {
	value := make([]byte, 1024)
	n, _ := unix.Getxattr(v.Path(name), attribute, value)
	return string(value[:max(n, 0)])
}

func mountMust(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// mountShell runs a script that must succeed, with the arguments as $1 and on.
func mountShell(t *testing.T, script string, args ...string) string {
	t.Helper()
	output, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// mountRunAs runs a program as another user, whose group has the same number.
func mountRunAs(id uint32, args ...string) (output string, ok bool) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	text, err := cmd.CombinedOutput()
	return string(text), err == nil
}

func mountedOn(t *testing.T, dir string) bool {
	table, err := os.ReadFile("/proc/self/mountinfo")
	mountMust(t, err)
	return strings.Contains(string(table), " "+strings.ReplaceAll(dir, " ", `\040`)+" ")
}
