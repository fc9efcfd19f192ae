package test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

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
