package schedule

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// windowBetween is a window, in the zone of windowZone, between so many hours from now.
func windowBetween(from, to time.Duration) string {
	now := time.Now().In(time.FixedZone("", 8*60*60))
	return now.Add(from*time.Hour).Format("15:04") + "-" + now.Add(to*time.Hour).Format("15:04")
}

const windowZone = "Asia/Shanghai"

func TestLimitsWindowRecordsChangesAndSendsThemWhenOpen(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	configure := func(window string) string {
		return agent.WriteFile("config.yaml",
			fmt.Sprintf("jobs: [{source: %q, destination: %q, window: %s, timeZone: %s, settle: 10ms}]",
				source.Root, bucket.URL("p"), window, windowZone))
	}
	config := configure(windowBetween(2, -2))
	agent.Sync("--config", config, "--dry-run").WantExit(0).WantCounts(rig.Counts{OK: 1})

	daemon := agent.Start("sync", "--config", config)
	daemon.AwaitOutput("waiting for the window")
	source.Write(rig.Files{"b": "two"})
	daemon.Eventually("both files wait", func() bool {
		return rig.Lines[struct{ Backlog int }](agent.Run("status", "--json"), "status")[0].Backlog >= 2
	})
	agent.Run("status").WantExit(0).WantStdout("window")
	if puts := proxy.Count(s3op.PutObject); puts > 0 {
		t.Errorf("%d objects were sent outside the window", puts)
	}

	configure(windowBetween(-2, 2))
	daemon.Signal(syscall.SIGHUP)
	bucket.AwaitTree("p", source)
}

func TestLimitsWindowHoldsAOneOffRunButNoVerification(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	job := []string{source.Root, bucket.URL("p"), "-D", "window=" + windowBetween(2, 4), "-D", "timeZone=" + windowZone}
	run := agent.Start(append([]string{"sync", "--once"}, job...)...)
	run.AwaitOutput("waiting for the window")
	run.Stop().WantExit(130)
	bucket.WantFiles("p", rig.Files{})
	agent.Run(append([]string{"verify"}, job...)...).WantExit(3)
}

// The backlog would take half an hour, so the fresh file arrives in time only if it overtakes.
func TestLimitsLetAFreshChangeOvertakeTheBacklog(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"bandwidth=20kB/s", "totalBandwidth=20kB/s"} {
		source := rig.NewTree(t, rig.RandomFiles(1, 8, 4*rig.MiB))
		bucket := rig.NewBucket(t)
		proxy := rig.NewProxy(t, bucket)
		daemon := rig.NewAgent(t, proxy).Start("sync", source.Root, bucket.URL("p"), "-D", limit, "-D", "settle=50ms")
		daemon.Eventually("the backlog is under way", func() bool {
			return len(proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Size > rig.MiB }).Requests()) > 0
		})
		source.Write(rig.Files{"fresh": "news"})
		bucket.AwaitFiles("p", rig.Files{"fresh": "news"})
		daemon.Stop().WantExit(0)
	}
}

func TestLimitsKeepEveryKindOfCopyWhole(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.RandomFiles(2, 10, 20*rig.KiB))
	bucket := rig.NewBucket(t)
	other := rig.NewTree(t, nil)
	source.Write(rig.Files{"large": rig.Random(3, 9*rig.MiB)})
	restored := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	for _, ends := range [][2]string{
		{source.Root, bucket.URL("p")}, {bucket.URL("p"), restored.Root}, {restored.Root, other.Root},
	} {
		agent.Sync(ends[0], ends[1], "-D", "bandwidth=20MiB/s", "-D", "requestsPerSecond=50",
			"-D", "totalBandwidth=200Mbit/s", "-D", "totalRequestsPerSecond=60").
			WantExit(0).WantCounts(rig.Counts{OK: 11})
	}
	other.WantFiles(source.Files())
}
