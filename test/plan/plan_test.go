package plan

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAPlanNeedsNoBucketAndLeavesNothing(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "docs/b": "22", "cache/x": "333", "cache/deep/y": "4444", "z.tmp": "55555"},
		"--exclude", "cache/", "--exclude", "*.tmp")
	j.Must(syscall.Mkfifo(j.Source.Path("pipe"), 0o600))
	j.Ends[1] = "s3://not-made-yet/p"
	temp := rig.Dir(t)
	j.Agent.Setenv("TMPDIR", temp)

	plan := planOf(j, 0, "--storage-price", "1024", "--write-price", "1000", "--min-billable-size", "1MiB")
	rig.WantEqual(t, "the destination", plan.Destination, "no_bucket")
	rig.WantEqual(t, "what is new", plan.New, amount{Files: 2, Bytes: 3})
	rig.WantEqual(t, "what is excluded", plan.Excluded, amount{Files: 3, Bytes: 12})
	rig.WantEqual(t, "what does not come back", plan.Losses[0].Examples[0].Path, "pipe")
	rig.WantEqual(t, "the cost of two objects of 1 MiB", plan.Cost.Monthly, 2)
	rig.WantEqual(t, "the cost of the requests", plan.Cost.Requests, float64(plan.Requests))
	rig.WantEqual(t, "the basis of the time", plan.Basis, "none")
	wantNoWrites(j)

	runPlan(j, "-v").WantExit(0).WantStdout("whose bucket does not exist yet", "give --rate", "a device, socket or pipe")
	runPlan(j, "--probe").WantExit(1).WantStderr("create the bucket")
	if _, err := os.Stat(j.Agent.State); err == nil {
		t.Error("the plan made a state")
	}
	left, err := os.ReadDir(temp)
	j.Must(err)
	rig.WantEqual(t, "the temporary files that are left", len(left), 0)
}

func TestAPlanCanDoWithoutAnyServer(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": rig.Random(1, 1_000_000)})
	j.Agent.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	runPlan(j).WantExit(1).WantStderr("--assume-empty")

	// The times are so long that the pass's own does not count.
	for _, flags := range [][]string{{"--rate", "10kB/s"}, {"-D", "bandwidth=10kB/s"}, {"--rate", "1GB/s", "-D", "totalBandwidth=10kB/s"}} {
		plan := planOf(j, 0, append(flags, "--assume-empty")...)
		rig.WantEqual(t, fmt.Sprint("the seconds with ", flags), math.Round(plan.Seconds), 100)
		j.WantRequests(0)
	}
	for _, flags := range [][]string{{"--rate", "100"}, {"--rate", "off"}, {"--write-price", "0,01"}, {"--read-price", "NaN"}, {"--probe", "--rate", "1MB/s"}} {
		runPlan(j, flags...).WantExit(2)
	}
}

func TestJobsShareTheTotalLimit(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": rig.Random(1, 1_000_000)})
	config := j.Agent.WriteFile("config.yaml", fmt.Sprintf("totalBandwidth: 10kB/s\njobs:\n  - {source: %q, destination: [%q, %q]}\n",
		j.Source.Root, j.Bucket.URL("one"), j.Bucket.URL("two")))
	total := lastLine(t, j.Agent.Run("plan", "--json", "--config", config).WantExit(0), "plan_total")
	rig.WantEqual(t, "the bytes", total.Bytes, 2_000_000)
	rig.WantEqual(t, "the tens of seconds", math.Round(total.Seconds/10), 20)
}

func TestFailuresComeLastAndByCause(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"fine": "1", "locked": "2"})
	for _, name := range []string{"a", "bb", "ccc", "dddd", "eeeee"} {
		j.Source.Write(rig.Files{tooLong(name): name})
	}
	j.Source.Chmod("locked", 0)
	j.Agent.Unprivileged()

	result := runPlan(j, "--json").WantExit(3).WantFailure("locked", "permission denied").WantFailure(tooLong("eeeee"), "limit")
	failures := lastLine(t, result, "plan").Failures
	rig.WantEqual(t, "the groups", len(failures), 2)
	rig.WantEqual(t, "the keys that are too long", failures[0].Count, 5)
	runPlan(j).WantExit(3).WantStdout("5 paths: ", "and 2 more, which -v lists", "1 path: open: permission denied")
	runPlan(j, "-v").WantExit(3).WantStdout("/a", "/bb", "/ccc", "/dddd", "/eeeee", "      locked\n")

	output := j.Agent.Run(j.OnceArgs("--dry-run")...).WantExit(3).Stdout
	_, ending, _ := strings.Cut(output, "6 paths would fail:\n")
	rig.WantEqual(t, "the failures that end a dry run", strings.Count(ending, "[fail] "), 6)
	rig.WantEqual(t, "the lines that end it", strings.Count(ending, "\n"), 6)
}

func TestAProbeLeavesNoVersion(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), rig.Files{"a": "1"}, "--provider", "generic", "-D", "storageClass=STANDARD_IA")
	plan := planOf(j, 0, "--probe")
	if plan.Basis != "probe" || plan.Link.Rate <= 0 {
		t.Errorf("nothing was measured: %+v", plan)
	}
	rig.WantEqual(t, "the requests that put, of a file and the catalog", plan.ByKind["put"], 2)
	puts := j.Proxy.Requests(s3op.PutObject)
	if len(puts) == 0 {
		t.Fatal("nothing was sent")
	}
	for _, put := range puts {
		rig.WantEqual(t, "the class of a test object", put.Header.Get("X-Amz-Storage-Class"), "")
		rig.WantEqual(t, "the versions of "+put.Key, len(j.Bucket.Versions(put.Key)), 0)
	}
	rig.WantEqual(t, "the keys that are left", len(j.Bucket.Keys("")), 0)
}

func TestAProbeThatCannotCleanUpStopsAtOneObject(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1"})
	j.Proxy.On(s3op.DeleteObject, s3op.DeleteObjects).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	runPlan(j, "--probe").WantExit(1).WantStderr("could not be removed", ".sync-agent-check-")
	j.WantRequests(1, s3op.PutObject)
}

func TestAPlanKnowsOfHeadersThatTheProviderCannotHold(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil, "--assume-empty")
	j.Bucket.PutWithMetadata("from/a", "1", map[string]string{"with_underscore": "x"})
	j.Agent.Target = nil
	j.Ends = []string{"--config", j.Agent.WriteFile("config.yaml", fmt.Sprintf(`
remotes:
  old: {endpoint: %[1]q}
  new: {endpoint: %[1]q, provider: cos, region: ap-beijing, addressing: path}
jobs: [{source: "old://%[2]s/from", destination: "new://to-1250000000/p"}]
`, j.Proxy.Endpoint(), j.Bucket.Name))}
	runPlan(j).WantExit(3).WantStdout("would fail", "underscore")
	runPlan(j, "-D", "dropLongHeaders=true").WantExit(0).WantStdout("would not come back as it is", "is stored without", "with_underscore")
}
