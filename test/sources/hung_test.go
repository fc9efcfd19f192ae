package sources

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const (
	// impatient gives a mount two seconds.
	impatient = "stallTimeout=6s"
	// patient never gives up on a mount, so whatever arrives has not waited for that.
	patient  = "stallTimeout=0"
	noAnswer = "does not answer"
)

// mountNAS mounts the files at nas in the job's source, and returns the tree behind the mount too.
func mountNAS(j *rig.Job, files rig.Files) (*rig.FUSE, *rig.Tree) {
	backing := rig.NewTree(j.T, files)
	return rig.MountFUSE(j.T, backing.Root, j.Source.Path("nas")), backing
}

func TestOneOffRunEndsByItselfAndDeletesNothingOfAHungMount(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"a": "1", "z/b": "2"})
	nas, _ := mountNAS(j, rig.Files{"d/f": "3"})
	j.WantSync(rig.Counts{OK: 3})

	nas.Hang()
	j.Source.Write(rig.Files{"z/new": "4"})
	j.WantSync(rig.Counts{OK: 1, Skip: 2, Fail: 1}, "-D", impatient).WantFailure("nas/", noAnswer)
	j.Restore("").Tree.WantFiles(rig.Files{"a": "1", "z/b": "2", "z/new": "4", "nas/d/f": "3"})

	nas.Resume()
	j.WantSync(rig.Counts{Skip: 4})
	j.WantRestorable()
	j.WantNoDeletes()
}

func TestExcludedMountIsNotTouched(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, patient)
	j.Flags = append(j.Flags, "--exclude", "nas/")
	nas, _ := mountNAS(j, rig.Files{"f": "2"})
	nas.Hang()
	j.Sync().WantExit(0)
	j.Start().Deliver(rig.Files{"b": "3"})
	j.Run("status", "--wait").WantExit(0)
}

func TestOneOffRunEndsWhenAMountHangsInTheMiddleOfAFile(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, "partSize=5MiB", "smallFileThreshold=1MiB")
	nas, _ := mountNAS(j, rig.Files{"large": rig.Random(1, 6*rig.MiB)})
	hold := j.Proxy.On(s3op.CreateMultipartUpload).Hold()
	run := j.StartSync("-D", impatient)
	hold.Await(1)
	run.Eventually("the rest has arrived", func() bool {
		_, found := j.Bucket.Lookup(rig.Key("a"))
		return found
	})
	nas.Hang()
	hold.Release()
	run.Wait().WantExit(3).WantStdout(noAnswer)

	nas.Resume()
	j.Sync().WantExit(0)
	j.WantRestorable()
}

func TestDaemonNamesAHungMountAndRecovers(t *testing.T) {
	t.Parallel()
	for when, trigger := range map[string]string{
		"before the start": "",
		"during a scan":    "d/" + rig.HangsOnce + "/f",
		"at a file":        "d/" + rig.HangsOnce,
	} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			j := rig.NewMirrorJob(t, rig.Files{"a": "1"}, impatient)
			nas, backing := mountNAS(j, rig.Files{"d/old": "2"})
			j.Sync("-D", patient).WantExit(0)
			if trigger == "" {
				nas.Hang()
			} else {
				backing.Write(rig.Files{trigger: "3"})
			}
			j.Launch()
			nas.AwaitHung()
			j.AwaitBlocked("the mount at " + j.Source.Path("nas") + " " + noAnswer)
			j.Deliver(rig.Files{"b": "4"})

			backing.Write(rig.Files{"meanwhile": "5"})
			nas.Resume()
			j.AwaitMirrored()
			j.AwaitStatus("all is well", func(s rig.Status) bool { return s.State == "idle" && s.Failed == 0 })
			j.WantNoDeletes()
		})
	}
}

func TestHealthFailsWhileAMountHangs(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, impatient)
	nas, _ := mountNAS(j, nil)
	nas.Hang()
	monitor := j.Agent.StartMonitored(j.Args()...)
	monitor.AwaitHealth(http.StatusServiceUnavailable, "stuck (blocked); a mount does not answer")
	nas.Resume()
	monitor.AwaitHealth(http.StatusOK, "idle")
}

func TestOtherFilesDoNotWaitUntilAMountIsGivenUp(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, patient)
	nas, _ := mountNAS(j, nil)
	j.Start()
	j.Run("pause").WantExit(0)
	const moreThanTheWorkers = 300
	j.Source.Write(rig.EmptyFiles("nas", moreThanTheWorkers))
	j.AwaitBacklog(moreThanTheWorkers)
	nas.Hang()
	j.Run("resume").WantExit(0)
	j.Deliver(rig.Files{"b": "2", "new/c": "3"})
	j.Deliver(rig.Files{"b": "4"})
	j.Daemon.Stop().WantExit(0)
}

func TestSignalEndsARunThatWaitsForAMount(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, patient)
	nas, _ := mountNAS(j, nil)
	nas.Hang()
	j.Daemon = j.StartSync()
	j.AwaitObjects(rig.Files{"a": "1"})
	j.Daemon.Stop().WantExit(130)
}

func TestHungEndHoldsUpNoOtherJob(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"})
	hungSource, target := rig.NewTree(t, nil), rig.NewTree(t, nil)
	source := rig.MountFUSE(t, rig.NewTree(t, rig.Files{"share/f": "2"}).Root, hungSource.Root)
	destination := rig.MountFUSE(t, rig.Dir(t), target.Path("nas"))
	j.Bucket.Put("down/nas/g", "3")
	config := j.Agent.WriteFile("agent.yaml", fmt.Sprintf(`jobs:
  - {name: up, source: %q, destination: %q, stallTimeout: 0}
  - {name: down, source: %q, destination: %q, stallTimeout: 0}
  - {name: other, source: %q, destination: %q, settle: 100ms}
`, hungSource.Path("share"), j.Bucket.URL("up"), j.Bucket.URL("down"), target.Root, j.Source.Root, j.Bucket.URL(rig.Prefix)))
	source.Hang()
	destination.Hang()
	j.Daemon = j.Agent.Start("sync", "--config", config)
	j.Deliver(rig.Files{"b": "4"})
	j.Daemon.Stop().WantExit(0)
}

func TestStatusNamesWorkThatWaitsForAHungDestination(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}, impatient)
	target := rig.NewTree(t, nil)
	nas := rig.MountFUSE(t, rig.Dir(t), target.Root)
	j.Ends = []string{j.Source.Root, target.Path("copy")}
	j.Start()
	nas.Hang()
	j.Source.Write(rig.Files{"b": "2"})
	isNamed := func() bool { return strings.Contains(j.Agent.Run("status").Stdout, "has not advanced") }
	j.Daemon.Eventually("status names the work", isNamed)

	nas.Resume()
	j.Run("status", "--wait").WantExit(0)
	j.Daemon.Eventually("status names none", func() bool { return !isNamed() })
}

func TestNewJobWaitsForItsHungSource(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, impatient)
	nas := rig.MountFUSE(t, rig.NewTree(t, rig.Files{"f": "1"}).Root, j.Source.Root)
	nas.Hang()
	if result := j.Sync().WantExit(1); !strings.Contains(result.Stdout+result.Stderr, noAnswer) {
		t.Errorf("the cause is not named: %s", result.Stderr)
	}
	j.Launch()
	j.AwaitBlocked(noAnswer)
	nas.Resume()
	j.AwaitMirrored()
}
