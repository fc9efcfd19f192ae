package untrusted

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

// keepSwapping keeps exchanging two names, as any user of their directory can, until stop is called.
func keepSwapping(t *testing.T, a, b string) (stop func()) {
	var stopped atomic.Bool
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for !stopped.Load() {
			if err := rig.Swap(a, b); err != nil {
				t.Error(err)
				return
			}
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil) // an early end does no harm
		}
	})
	stop = func() {
		stopped.Store(true)
		swapper.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestUntrustedSwapsLeadNoRunOutsideTheSource(t *testing.T) {
	t.Parallel()
	own := rig.Files{}
	secrets := rig.Files{"only-outside": "a secret"}
	for i := range 20 {
		own[fmt.Sprint("d/sub/f", i)] = "mine"
		secrets[fmt.Sprint("sub/f", i)] = "a secret"
	}
	own["l.rclonelink"] = rig.NewTree(t, secrets).Root
	j := rig.NewJob(t, own)
	keepSwapping(t, j.Source.Path("d"), j.Source.Path("l"))
	for pass, sent := 0, 0; pass < 5 || sent == 0; pass++ {
		sent += j.Sync().Summary().OK
		for name, content := range j.Bucket.Files(rig.Prefix) {
			if strings.Contains(content, "secret") {
				t.Errorf("%s was read from outside the source", name)
			}
		}
		output := j.Agent.Run("verify", "--deep", "-v", j.Source.Root, j.Bucket.URL(rig.Prefix)).Stdout
		if strings.Contains(output, "only-outside") || strings.Contains(output, "it has 8 bytes") {
			t.Errorf("verify looked outside the source:\n%s", output)
		}
	}
}

func TestUntrustedSwapsLeadNoRestoreOutsideItsDirectory(t *testing.T) {
	t.Parallel()
	files := rig.Files{"d/sub/link.rclonelink": "f0", "d/new/": "", "rest": "arrives"}
	for i := range 20 {
		files[fmt.Sprint("d/sub/f", i)] = "restored"
	}
	theirs := rig.Files{"sub/f0": "untouched"}
	source := rig.NewTree(t, files)
	outside := rig.NewTree(t, theirs)
	source.Chmod("d/sub", 0o777)
	target := rig.NewTree(t, rig.Files{"d/": "", "l.rclonelink": outside.Root})
	stop := keepSwapping(t, target.Path("d"), target.Path("l"))
	rig.NewAgent(t, nil).Sync("-D", "overwrite=always", source.Root, target.Root)
	stop()
	if names, _ := os.ReadDir(outside.Root); len(names) != 1 || theirs.Diff(outside.Files()) != "" {
		t.Errorf("outside the destination there is now %v: %v", names, outside.Files())
	}
	rig.WantMode(t, outside.Path("sub"), 0o755)
	rig.WantEqual(t, "the file beside them", target.Files()["rest"], "arrives")
}

// nestDirectories makes directories inside each other. It puts a file in the one at the level fileAt, and returns
// that one as a handle, since its path is too long for a system call.
func nestDirectories(t *testing.T, tree *rig.Tree, name string, levels, fileAt int) *os.Root {
	var holder *os.Root
	dir, err := os.OpenRoot(tree.Root)
	rig.Must(t, err)
	for level := range levels {
		rig.Must(t, dir.Mkdir(name, 0o755))
		inner, err := dir.OpenRoot(name)
		rig.Must(t, err)
		if level == fileAt {
			holder = dir
			t.Cleanup(func() { holder.Close() })
		} else {
			dir.Close()
		}
		dir = inner
	}
	dir.Close()
	rig.Must(t, holder.WriteFile(strings.Repeat("f", 255), []byte("deep"), 0o644))
	return holder
}

func TestUntrustedDepthIsRefusedPastTheLimitAndStopsNothingElse(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("n", 255)
	for _, links := range []string{"keep", "follow"} {
		source := rig.NewTree(t, rig.Files{"plain": "1"})
		agent := rig.NewAgent(t, nil)
		job := []string{"-D", "symlinks=" + links, source.Root, rig.Dir(t)}
		last := map[string]*os.Root{long: nestDirectories(t, source, long, 20, 16)}
		want := rig.Counts{OK: 2, Fail: 1}
		if links == "keep" {
			last["d"] = nestDirectories(t, source, "d", 2500, 256)
			want = rig.Counts{OK: 3, Fail: 2}
		}
		result := agent.Sync(job...).WantExit(3).WantCounts(want)
		result.WantFailure(strings.Repeat(long+"/", 17), "more than 4096 bytes")
		if links == "keep" {
			result.WantFailure(strings.Repeat("d/", 257), "more than 256 folders deep")
		}
		agent.Run(append([]string{"verify"}, job...)...).
			WantExit(3).WantStdout(fmt.Sprint("same ", want.OK), fmt.Sprint("unverified ", want.Fail))

		for name, holder := range last {
			rig.Must(t, holder.RemoveAll(name))
		}
		agent.Sync(job...).WantExit(0)
		agent.Run("status").WantExit(0)
	}
	bucket := rig.NewFakeBucket(t)
	bucket.Put("p/"+strings.Repeat("d/", 257)+"f", "1")
	rig.NewAgent(t, bucket).Sync(bucket.URL("p"), rig.Dir(t)).WantExit(3).WantStdout("more than 256 folders deep")
}

func TestUntrustedNamesAreCopiedExactlyAndSteerNoTerminal(t *testing.T) {
	t.Parallel()
	const forged = "\x1b[2J\u009b\u202e\r\nFORGED\xff"
	files := rig.Files{
		"-rf": "1", "--/-": "2", ".../...": "3", strings.Repeat("n", 255): "4", strings.Repeat("l", 255) + ".rclonelink": forged,
		forged + "/" + forged: "5", "blocked" + forged + "/f": "6",
	}
	source := rig.NewTree(t, files)
	target := rig.NewTree(t, rig.Files{"blocked" + forged + "/f/in the way": "", "extra" + forged: ""})
	rig.Must(t, unix.Mkfifo(source.Path("pipe"+forged), 0o644))
	agent := rig.NewAgent(t, nil)
	for _, args := range [][]string{
		{"sync", "--once", "-v", "--dry-run", source.Root, target.Root},
		{"sync", "--once", "-v", source.Root, target.Root},
		{"status", "--failed"},
		{"explain", source.Path("blocked" + forged + "/f")},
		{"verify", "--deep", "-v", source.Root, target.Root},
		{"sync", "--once", "-D", "symlinks=follow", source.Path(forged + "/" + forged), target.Root},
	} {
		result := agent.Run(args...)
		output := result.Stdout + result.Stderr
		forgesLine := strings.Contains(output, "\nFORGED")
		escaped := utf8.ValidString(output) && !strings.ContainsAny(output, "\x1b\u009b\u202e\r")
		if !strings.Contains(output, "FORGED") || forgesLine || !escaped {
			t.Errorf("%s prints %q", args[0], output)
		}
	}
	blocked := "blocked" + forged + "/f"
	if diff := files.Without(blocked).Diff(target.Files().Without(blocked+"/in the way", "extra"+forged)); diff != "" {
		t.Error(diff)
	}
}

func TestUntrustedSparseFileFillsNeitherDiskNorMemory(t *testing.T) {
	t.Parallel()
	const size = 512 * rig.MiB
	source := rig.NewTree(t, rig.Files{"sparse": "head"})
	target := rig.Dir(t)
	rig.Must(t, os.Truncate(source.Path("sparse"), size))
	rig.Tmpfs(t, target, 4*rig.MiB)
	agent := rig.NewAgent(t, nil)
	daemon := agent.Start("sync", "-D", "settle=10ms", source.Root, target)
	daemon.Eventually("it has arrived", func() bool {
		_, err := os.Stat(target + "/sparse")
		return err == nil
	})
	if peak := daemon.PeakMemory(); peak > size*3/4 {
		t.Errorf("the agent has had %d bytes in memory", peak)
	}
	daemon.Stop()
	rig.Exec(t, "cmp", source.Path("sparse"), target+"/sparse")
}

// Samba and the NFS server take leases for their clients, and so can any user.
func TestUntrustedLeaseOnAFileIsWaitedFor(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	var held *os.File
	rig.Eventually(t, "the lease is granted", func() bool { // not while a child that is being started shares the file
		var err error
		held, err = os.Open(j.Source.Path("f"))
		j.Must(err)
		if _, err = unix.FcntlInt(held.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
			held.Close()
		}
		return err == nil
	})
	defer held.Close()
	run := j.StartSync()
	run.Eventually("the lease is asked back", func() bool {
		lease, _ := unix.FcntlInt(held.Fd(), unix.F_GETLEASE, 0)
		return lease != unix.F_WRLCK
	})
	_, err := unix.FcntlInt(held.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	j.Must(err)
	run.Wait().WantExit(0)
	j.WantMirrored()
}
