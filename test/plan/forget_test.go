package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func runForget(j *rig.Job, flags ...string) rig.Result {
	j.T.Helper()
	j.Proxy.ClearLog()
	return j.Run(append([]string{"forget"}, flags...)...)
}

func states(j *rig.Job) []string {
	dirs, err := filepath.Glob(filepath.Join(j.Agent.State, "*"))
	j.Must(err)
	return dirs
}

func TestForgetAsksAndRemovesOnlyTheState(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1", tooLong("b"): "fails"})
	j.Launch()
	j.AwaitStatus("a file has failed", func(s rig.Status) bool { return s.Failed > 0 && s.Files == 1 })
	runForget(j, "--yes").WantExit(1).WantStderr("another agent is running this job")
	j.Daemon.Stop()

	runForget(j).WantExit(1).WantStdout("the records of 1 file", "NOT reached the destination").WantStderr("--yes")
	runForget(j, "--dry-run", "--yes").WantExit(0)
	rig.WantEqual(t, "the states", len(states(j)), 1)
	runForget(j, "--yes").WantExit(0).WantStdout("forgotten")
	rig.WantEqual(t, "the states", len(states(j)), 0)
	j.WantRequests(0)
	runForget(j, "--yes").WantExit(1).WantStderr("has no state")
}

func TestForgetTakesOneJobEvenIfDamagedOrNoLongerConfigured(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1"})
	j.WantSync(rig.Counts{OK: 1})
	damaged := states(j)[0]
	other := rig.NewTree(t, rig.Files{"b": "2"})
	j.Agent.Sync(other.Root, j.Bucket.URL("other"), "-D", "name=ended").WantExit(0)
	j.Agent.Run("forget", "--yes").WantExit(1).WantStderr("several jobs")

	config := j.Agent.WriteFile("config.yaml", "jobs: [{name: current, source: /nowhere, destination: 's3://b/p'}]\n")
	j.Agent.Run("forget", "--yes", "--retire", "--config", config, "--job", "ended").WantExit(1).WantStderr("SOURCE and DEST")
	j.Agent.Run("forget", "--yes", "--config", config, "--job", "ended").WantExit(0)
	rig.WantEqual(t, "the state that is left", strings.Join(states(j), " "), damaged)

	j.Must(os.WriteFile(filepath.Join(damaged, "state.db"), []byte(rig.Random(1, 8192)), 0o600))
	runForget(j, "--yes").WantExit(0).WantStdout("is damaged")
	rig.WantEqual(t, "the states", len(states(j)), 0)
}

func TestForgetSaysThatAHoldGoesWithTheState(t *testing.T) {
	t.Parallel()
	const files = 110
	good := rig.RandomFiles(1, files, 10)
	j := rig.NewJob(t, good, "-D", "catalog=false")
	for name := range good {
		j.Source.SetModTime(name, rig.LongAgo)
	}
	j.WantSync(rig.Counts{OK: files})
	for name := range good {
		j.Source.Write(rig.Files{name: "encrypted by ransomware"})
	}
	j.Sync().WantExit(3)
	runForget(j, "--dry-run").WantExit(0).WantStdout("the hold on 110 files")
}

func TestARetiredJobIsRestoredAsBefore(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"dir/a": "1", "deleted": "2"})
	j.Must(os.Link(j.Source.Path("dir/a"), j.Source.Path("link")))
	j.WantSync(rig.Counts{OK: 3})
	j.Source.Remove("deleted")
	j.WantSync(rig.Counts{Skip: 2})
	runForget(j, "--retire", "--yes").WantExit(0).WantStdout("retired and forgotten")
	j.WantRequests(1, s3op.PutCatalog)
	j.WantRestorable()
}

func TestRetiringADropFolderKeepsItsFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "dropped": "2"})
	j.WantSync(rig.Counts{OK: 2}, "-D", "deletes=archive")
	j.Source.Remove("dropped")
	j.WantSync(rig.Counts{Skip: 1}, "-D", "deletes=archive")
	runForget(j, "--retire", "--yes").WantExit(0)
	j.Restore("").WantFiles(0, rig.Files{"a": "1", "dropped": "2"})
}

// successor is another job with the same destination and a state directory of its own.
func successor(old *rig.Job, files rig.Files, flags ...string) *rig.Job {
	return rig.NewJobOn(old.T, old.Bucket, files, flags...)
}

func TestARetiredJobClaimsNothing(t *testing.T) {
	t.Parallel()
	old := rig.NewJob(t, rig.Files{"edited": "old", "deleted": "both", "only old": "old"})
	old.Source.SetModTime("edited", rig.LongAgo)
	old.Source.SetModTime("deleted", rig.LongAgo)
	old.WantSync(rig.Counts{OK: 3})
	next := successor(old, rig.Files{"edited": "next", "deleted": "both"})
	next.Source.SetModTime("deleted", rig.LongAgo)
	next.WantSync(rig.Counts{Skip: 1, Fail: 1}).WantFailure("edited", "from the job with the ID")

	runForget(old, "--retire", "--yes").WantExit(0).WantStdout("old bytes are LOST", "is left out")
	next.Source.Remove("deleted")
	next.WantSync(rig.Counts{OK: 1})
	next.Restore("").WantFiles(0, rig.Files{"edited": "next", "only old": "old"})

	// A job that runs again has its claim back.
	old.Source.Remove("edited")
	old.Sync()
	next.Source.Write(rig.Files{"only old": "next"})
	next.Sync().WantExit(3).WantFailure("only old", "from the job with the ID")
}

func TestAJobThatGoesOnElsewhereIsNotRetired(t *testing.T) {
	t.Parallel()
	old := rig.NewJob(t, rig.Files{"a": "1"}, "-D", "jobId=share")
	old.WantSync(rig.Counts{OK: 1})
	successor(old, rig.Files{"b": "2"}, "-D", "jobId=share").Sync().WantExit(0)
	runForget(old, "--retire", "--yes").WantExit(1).WantStderr("without --retire")
	wantNoWrites(old)
	rig.WantEqual(t, "the states", len(states(old)), 1)
}

func TestANewPrefixForAKnownSourceGetsAHint(t *testing.T) {
	t.Parallel()
	const hint = `has been synced to the prefix "p/"`
	j := rig.NewJob(t, rig.Files{"a": "1"})
	j.WantSync(rig.Counts{OK: 1})
	wantHint := func(what string, result rig.Result, want bool) {
		t.Helper()
		rig.WantEqual(t, "the hint for "+what, strings.Contains(result.WantExit(0).Stderr, hint), want)
	}
	wantHint("a plan", j.Agent.Run("plan", j.Source.Root, j.Bucket.URL("typo")), true)
	wantHint("another source", j.Agent.Run("plan", rig.NewTree(t, rig.Files{"b": "2"}).Root, j.Bucket.URL("typo")), false)
	wantHint("another bucket", j.Agent.Run("plan", j.Source.Root, "s3://"+j.Bucket.Name+"-2/typo"), false)
	config := j.Agent.WriteFile("config.yaml",
		"jobs: [{source: "+j.Source.Root+", destination: ['"+j.Bucket.URL("p")+"', '"+j.Bucket.URL("second")+"']}]\n")
	wantHint("a config that has both", j.Agent.Run("plan", "--config", config), false)
	wantHint("a first run", j.Agent.Sync(j.Source.Root, j.Bucket.URL("typo")), true)
	wantHint("a second run", j.Agent.Sync(j.Source.Root, j.Bucket.URL("typo")), false)
}
