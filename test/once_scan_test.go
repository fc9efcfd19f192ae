package test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestOnceUploadsWhileItStillScans(t *testing.T) {
	t.Parallel()
	// After the top directory, this rate leaves the scan ten seconds or so to go.
	files := rig.RandomFiles(1, 500, 1)
	j := newOnceJob(t, files, "-D", "scanRate=51")
	hold := j.proxy.On(s3op.PutObject).Hold()
	run := j.start()
	hold.Await(1)
	run.Signal(os.Interrupt)
	if found := run.Wait().WantExit(130).Summary().Found; found == 0 || found == len(files) {
		t.Fatalf("the scan had found %d of %d files at the first upload", found, len(files))
	}
}

func TestOnceFitsALowLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.RandomFiles(1, 200, 10))
	command := j.agent.Command(j.args()...)
	limited := exec.Command("sh", append([]string{"-c", `ulimit -n 128 && exec "$@"`, "sh"}, command.Args...)...)
	limited.Env = command.Env
	if output, err := limited.CombinedOutput(); err != nil || strings.Contains(string(output), "paused") {
		t.Fatalf("%v\n%s", err, output)
	}
	j.wantMirrored()
}

// A user of the server keeps swapping a directory with a link to a place that is not theirs.
func TestOnceReadsNothingOutsideWhileADirectoryIsSwapped(t *testing.T) {
	t.Parallel()
	own, secrets := rig.Files{}, rig.Files{"only-outside": "a secret"}
	for i := range 20 {
		own[fmt.Sprint("d/sub/f", i)], secrets[fmt.Sprint("sub/f", i)] = "mine", "a secret"
	}
	own["l.rclonelink"] = rig.NewTree(t, secrets).Root
	j := newOnceJob(t, own)
	var stop atomic.Bool
	swapped := make(chan error)
	go func() {
		var err error
		for err == nil && !stop.Load() {
			err = unix.Renameat2(unix.AT_FDCWD, j.source.Path("d"), unix.AT_FDCWD, j.source.Path("l"), unix.RENAME_EXCHANGE)
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil) // an early end does no harm
		}
		swapped <- err
	}()
	sent := 0
	for pass := 0; pass < 5 || sent == 0; pass++ {
		sent += j.sync().Summary().OK
		for name, content := range j.bucket.Files(oncePrefix) {
			if strings.Contains(content, "secret") {
				t.Errorf("%s was read from outside the source", name)
			}
		}
	}
	stop.Store(true)
	onceCheck(t, <-swapped)
}

func TestOnceLeavesNoStateForAJobThatNeverStarted(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "1"})
	j.agent.Sync(j.source.Path("typo"), j.bucket.URL(oncePrefix)).WantExit(1)
	j.agent.Run("status").WantExit(1).WantStderr("no job")
}

func TestOnceWithLostStateKnowsItsOwnPartsAndOldTypes(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"big": rig.Random(1, 15*rig.MiB), "f": "a file"}, "-D", "partSize=7MiB", "-D", "checksum=md5")
	j.want(rig.Counts{OK: 2})
	onceCheck(t, os.RemoveAll(j.agent.State))
	j.source.Remove("f")
	j.source.Write(rig.Files{"f.rclonelink": "big"})
	j.want(rig.Counts{OK: 1, Skip: 1})
	j.wantMirrored()
}

func TestOnceAdoptsNothingOnAStaleMD5(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "right"}, "-D", "checksum=md5")
	j.want(rig.Counts{OK: 1})
	j.bucket.PutWithMetadata("p/f", "wrong", j.bucket.Head("p/f").Metadata)
	onceCheck(t, os.RemoveAll(j.agent.State))
	j.want(rig.Counts{OK: 1})
	j.wantMirrored()
}
