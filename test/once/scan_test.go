package once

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
	j := rig.NewJob(t, files, "-D", "scanRate=51")
	hold := j.Proxy.On(s3op.PutObject).Hold()
	run := j.StartSync()
	hold.Await(1)
	run.Signal(os.Interrupt)
	if found := run.Wait().WantExit(130).Summary().Found; found == 0 || found == len(files) {
		t.Fatalf("the scan had found %d of %d files at the first upload", found, len(files))
	}
}

func TestOnceFitsALowLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 200, 10))
	command := j.Agent.Command(j.OnceArgs()...)
	limited := exec.Command("sh", append([]string{"-c", `ulimit -n 128 && exec "$@"`, "sh"}, command.Args...)...)
	limited.Env = command.Env
	if output, err := limited.CombinedOutput(); err != nil || strings.Contains(string(output), "paused") {
		t.Fatalf("%v\n%s", err, output)
	}
	j.WantMirrored()
}

func TestOnceLeavesNoStateForAJobThatNeverStarted(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	j.Agent.Sync(j.Source.Path("typo"), j.Bucket.URL(rig.Prefix)).WantExit(1)
	j.Agent.Run("status").WantExit(1).WantStderr("no job")
}

func TestOnceWithLostStateKnowsItsOwnPartsAndOldTypes(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"big": rig.Random(1, 15*rig.MiB), "f": "a file"}, "-D", "partSize=7MiB", "-D", "checksum=md5")
	j.WantSync(rig.Counts{OK: 2})
	j.LoseState()
	j.Source.Remove("f")
	j.Source.Write(rig.Files{"f.rclonelink": "big"})
	j.WantSync(rig.Counts{OK: 1, Skip: 1})
	j.WantMirrored()
}

func TestOnceAdoptsNothingOnAStaleMD5(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "right"}, "-D", "checksum=md5")
	j.WantSync(rig.Counts{OK: 1})
	j.Bucket.PutWithMetadata("p/f", "wrong", j.Bucket.Head("p/f").Metadata)
	j.LoseState()
	j.WantSync(rig.Counts{Fail: 1}).WantFailure("f", "conflict")
	j.WantSync(rig.Counts{OK: 1}, "-D", "overwrite=always")
	j.WantMirrored()
}
