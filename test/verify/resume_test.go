package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// awaitSaved waits until a running verification has written these names to its progress.
func awaitSaved(j *rig.Job, names ...string) {
	j.T.Helper()
	rig.Eventually(j.T, "the progress is saved", func() bool {
		logs, _ := filepath.Glob(filepath.Join(j.Agent.State, "verify-*", "*-wal"))
		if len(logs) == 0 {
			return false
		}
		saved, _ := os.ReadFile(logs[0])
		return !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(string(saved), name) })
	})
}

// ranges are those that were read of each file since the proxy's log was cleared.
func ranges(j *rig.Job) string {
	var read []string
	for _, request := range j.Proxy.Requests(s3op.GetObject) {
		if !strings.Contains(request.Key, ".sync-agent/") {
			start, _, _ := strings.Cut(strings.TrimPrefix(request.Header.Get("Range"), "bytes="), "-")
			read = append(read, strings.TrimPrefix(request.Key, rig.Prefix)+"@"+start)
		}
	}
	slices.Sort(read)
	return strings.Join(read, " ")
}

func holdRange(j *rig.Job, name string, start int) *rig.Hold {
	return j.Proxy.On(s3op.GetObject).Key(rig.Key(name)).Where(func(r rig.Request) bool {
		return strings.HasPrefix(r.Header.Get("Range"), fmt.Sprintf("bytes=%d-", start))
	}).Hold()
}

func TestAKilledVerificationGoesOnWithWhatHasNotChanged(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"untouched": "1", "touched": "2", "large": rig.Random(1, 2*rig.MiB)})
	j.Sync().WantExit(0)
	args := verifyArgs(j, "--deep", "--report", "proof", "--manifest", "sums")
	manifest := filepath.Join(j.Agent.Home, "sums")
	tail := holdRange(j, "large", rig.MiB)
	run := j.Agent.Start(args...)
	awaitSaved(j, "untouched", "large")
	run.AwaitOutput("2/3 files, 1.0 MiB/2.0 MiB")
	run.AwaitOutput(" left")
	run.KillAt(tail, 1)
	killed := time.Now()
	wantNoFile(t, manifest)

	j.Source.Write(rig.Files{"touched": "3", "new": "4"})
	j.Sync().WantExit(0)
	j.Proxy.ClearLog()
	j.Agent.Run(args...).WantExit(0).WantStderr("resuming")
	rig.WantEqual(t, "what the second run read", ranges(j), "large@1048576 new@0 touched@0")
	rig.WantEqual(t, "the files that are right in a restore", checkSums(t, manifest, j.WantRestorable().Tree.Root), 4)
	report := readReport(t, filepath.Join(j.Agent.Home, "proof"))
	for path, resumed := range map[string]bool{"untouched": true, "large": true, "touched": false, "new": false} {
		line := report.files[path]
		if line.Resumed != resumed || line.Compared.Before(killed) != resumed || line.SHA256 != sumOf(j.Source.Files()[path]) {
			t.Errorf("%+v, after a kill at %v", line, killed)
		}
	}
	if summary := report.summary; summary.Resumed != 2 || summary.ResumedFrom.IsZero() || summary.ResumedFrom.After(killed) {
		t.Errorf("%+v, after a kill at %v", summary, killed)
	}
	if drafts, _ := filepath.Glob(filepath.Join(j.Agent.Home, ".sync-agent-*")); len(drafts) > 0 {
		t.Errorf("the killed run's drafts are still there: %q", drafts)
	}

	j.Proxy.ClearLog()
	j.Agent.Run(args...).WantExit(0)
	rig.WantEqual(t, "what the next verification read", ranges(j), "large@0 large@1048576 new@0 touched@0 untouched@0")
}

// interrupt stops a deep verification when it has compared these files, and waits for the one named "last".
func interrupt(j *rig.Job, names ...string) {
	j.T.Helper()
	last := holdRange(j, "last", 0)
	run := j.Agent.Start(verifyArgs(j, "--deep")...)
	awaitSaved(j, names...)
	last.Await(1)
	run.Stop().WantExit(130).WantStderr("run the same command again")
	last.Drop()
	j.Proxy.ClearLog()
}

func TestAResumedVerificationTrustsNothingThatHasChanged(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"edited": "1", "chmodded": "2", "overwritten": "3", "relabelled": "4", "deleted": "5", "stays": "6", "last": "7"})
	j.Sync().WantExit(0)
	interrupt(j, "edited", "chmodded", "overwritten", "relabelled", "deleted", "stays")

	editUnnoticeably(t, j.Source, "edited")
	j.Source.Chmod("chmodded", 0o600)
	j.Bucket.PutWithMetadata(rig.Key("overwritten"), "X", j.Metadata("overwritten"))
	metadata := j.Metadata("relabelled")
	metadata["mode"] = "0100777"
	j.Bucket.PutWithMetadata(rig.Key("relabelled"), "4", metadata)
	j.Bucket.Delete(rig.Key("deleted"))
	want := statuses{"edited": "different", "chmodded": "different", "overwritten": "different", "relabelled": "different", "deleted": "missing"}
	wantVerify(t, j.Agent, 3, want, j.Args("--deep")...).WantStdout(`"same":2`, `"resumed":1`)

	// It has finished, though it failed.
	j.Proxy.ClearLog()
	j.Agent.Run(verifyArgs(j, "--deep")...).WantExit(3)
	rig.WantEqual(t, "what the next verification read", ranges(j), "chmodded@0 edited@0 last@0 overwritten@0 relabelled@0 stays@0")
}

func TestAVerificationBeginsAnewWhereItsProgressWillNotDo(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"first": "1", "last": "2"})
	j.Sync().WantExit(0)
	readsAll := func(why string, flags ...string) {
		j.Agent.Run(verifyArgs(j, append(flags, "--deep")...)...).WantExit(0)
		rig.WantEqual(t, "what was read "+why, ranges(j), "first@0 last@0")
	}
	interrupt(j, "first")
	readsAll("when asked to", "--restart")
	interrupt(j, "first")
	readsAll("for sums that the first run did not take", "--manifest", "sums")
	interrupt(j, "first")
	saved, _ := filepath.Glob(filepath.Join(j.Agent.State, "verify-*", "*.db"))
	j.Must(os.WriteFile(saved[0], []byte(rig.Random(1, 8*rig.KiB)), 0o600))
	readsAll("after damage")
	wantNoFile(t, saved[0])
	interrupt(j, "first")
	j.Run("forget", "--yes").WantExit(0)
	readsAll("once the job was forgotten")
}

func TestAnInterruptionLosesNoEarlierJobAndAFinishedJobIsNotReusedAlone(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"first": "1", "last": "2"})
	other := rig.NewTree(t, rig.Files{"other": "3"})
	config := j.Agent.WriteFile("jobs.yaml", fmt.Sprintf(
		"jobs:\n  - {name: a, source: %q, destination: %q}\n  - {name: b, source: %q, destination: %q}\n",
		other.Root, j.Bucket.URL("q"), j.Source.Root, j.Bucket.URL(rig.Prefix)))
	j.Agent.Sync("--config", config).WantExit(0)
	j.Agent.Run("verify", "--deep", "--manifest", "sums", "--config", config).WantExit(1).WantStderr("--job")
	last := holdRange(j, "last", 0)
	run := j.Agent.Start("verify", "--deep", "--config", config)
	last.Await(1)
	run.Stop().WantExit(130)
	last.Drop()

	for _, c := range []struct {
		flags []string
		reads int
	}{{[]string{"--job", "a"}, 1}, {nil, 0}, {nil, 1}} {
		j.Proxy.ClearLog()
		j.Agent.Run(append([]string{"verify", "--deep", "--config", config}, c.flags...)...).WantExit(0)
		rig.WantEqual(t, "the reads of the first job's file", len(j.Proxy.On(s3op.GetObject).Key("q/other").Requests()), c.reads)
	}
}

func TestAReportThatDoesNotFitCostsNoProgressAndVerifiesNothing(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	j.Sync().WantExit(0)
	failed := j.Agent.Run(verifyArgs(j, "--deep", "--report", "/dev/full", "--manifest", "sums")...).WantExit(1).WantStderr("no space")
	rig.WantEqual(t, "the summary", failed.Stdout, "")
	wantNoFile(t, filepath.Join(j.Agent.Home, "sums"))
	j.Agent.Run(verifyArgs(j, "--deep", "--report", "proof")...).WantExit(0).WantStdout("1 resumed")
}

func TestACommandThatIsStartedTwiceByMistakeKeepsItsEvidence(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	j.Sync().WantExit(0)
	args := verifyArgs(j, "--deep", "--report", "proof", "--manifest", "sums")
	reads := holdRange(j, "f", 0)
	first := j.Agent.Start(args...)
	reads.Await(1)
	second := j.Agent.Start(args...)
	reads.Await(2)
	second.Kill()
	reads.Release()
	first.Wait().WantExit(0)
}
