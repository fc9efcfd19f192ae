// Package pastview tests, on real mounts, the views of past moments.
package pastview

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	mirror  = "--set=deletes=mirror"
	inParts = "--set=smallFileThreshold=100KiB"

	nameLayout = "@GMT-2006.01.02-15.04.05"
	otherUser  = 4001
)

func newJob(t *testing.T, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	return rig.NewJobOn(t, rig.NewVersionedBucket(t), files, flags...)
}

// storeNamedMoment returns a moment whose time is a whole second that has passed, so that a name in .history stands for it.
func storeNamedMoment(j *rig.Job) rig.Moment {
	j.T.Helper()
	moment := j.StoreMoment()
	moment.Time = nextSecond(j.T)
	return moment
}

func nextSecond(t testing.TB) time.Time {
	t.Helper()
	next := time.Now().Truncate(time.Second).Add(time.Second)
	rig.Eventually(t, "the second has passed", func() bool { return time.Now().After(next) })
	return next
}

func nameOf(at time.Time) string { return at.UTC().Format(nameLayout) }

// folderOf is a moment's path in a view.
func folderOf(moment rig.Moment) string { return ".history/" + nameOf(moment.Time) }

// mountBucket mounts the job's prefix on a new machine, which has no state.
func mountBucket(j *rig.Job, flags ...string) rig.View {
	j.T.Helper()
	return rig.NewAgent(j.T, j.Proxy).Mount(slices.Concat([]string{j.Bucket.URL(rig.Prefix)}, flags)...)
}

func bothViews(j *rig.Job, flags ...string) []rig.View {
	j.T.Helper()
	return []rig.View{j.Agent.Mount(j.Args(flags...)...), mountBucket(j, flags...)}
}

// change runs a script that must succeed, in the job's source.
func change(j *rig.Job, script string) {
	j.T.Helper()
	rig.Exec(j.T, "sh", "-ec", `cd "$1"; `+script, "sh", j.Source.Root)
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	rig.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantAbsent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s: got %v, want no such file", path, err)
	}
}

// otherCanRead tries the file as a user who is not the mounting one.
func otherCanRead(path string) bool {
	cmd := exec.Command("cat", path)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: otherUser, Gid: otherUser}}
	return cmd.Run() == nil
}
