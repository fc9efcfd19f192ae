package process

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

// configOf has a job from the source to each destination. They are named job0, job1 and so on.
func configOf(agent *rig.Agent, source *rig.Tree, destinations ...string) string {
	text := "jobs:\n"
	for i, destination := range destinations {
		text += fmt.Sprintf("- {name: job%d, source: %s, destination: '%s', settle: 50ms}\n", i, source.Root, destination)
	}
	return agent.WriteFile("config.yaml", text)
}

func TestAJobStartsByItselfOnceItsBucketIsMade(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	early, late := rig.NewBucket(t), rig.NewBucket(t)
	proxy := rig.NewProxy(t, early)
	missing := proxy.On().Where(func(r rig.Request) bool { return r.Bucket == late.Name }).Do(rig.Fail(404, "NoSuchBucket"))
	agent := rig.NewAgent(t, proxy)
	m := agent.StartMonitored("--config", configOf(agent, source, early.URL("p"), late.URL("p")))
	m.AwaitHealth(http.StatusServiceUnavailable, "job0: ok (idle)\njob1: stuck (stopped)")
	missing.Await(2)

	// A job that is still trying is no reason to refuse a config.
	m.Daemon.Signal(syscall.SIGHUP)
	m.Daemon.AwaitOutput("reloaded")
	missing.Await(missing.Fired() + 1)
	missing.Remove()
	late.AwaitTree("p", source)
	m.AwaitHealth(http.StatusOK, "job1: ok (idle)")
	if told := strings.Count(m.Daemon.Stop().WantExit(0).Stderr, "create the bucket"); told == 0 || told > 2 {
		t.Errorf("the cause is logged %d times, want once for each config", told)
	}
}

func TestStatusSaysWhyAJobCannotRun(t *testing.T) {
	t.Parallel()
	source, bucket := rig.NewTree(t, rig.Files{"a": "1"}), rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	config := configOf(agent, source, bucket.URL("p"), "s3://no-such-bucket/p")
	daemon := agent.Start("sync", "--config", config)
	daemon.AwaitOutput("the job cannot run")
	bucket.AwaitTree("p", source)
	status := func(flags ...string) rig.Result {
		return agent.Run(append([]string{"status", "--config", config, "--job", "job1"}, flags...)...)
	}
	// A request may meet the socket of a try that is just ending.
	daemon.Eventually("status has the cause", func() bool { return strings.Contains(status().Stdout, "cannot run") })
	daemon.Eventually("its JSON has the cure", func() bool {
		_, cause, _ := strings.Cut(status("--json").Stdout, `"cannot_run"`)
		return strings.Contains(cause, "create the bucket")
	})

	daemon.Stop().WantExit(0)
	if shown := status().WantExit(0).Stdout; strings.Contains(shown, "cannot run") {
		t.Errorf("no agent tries the job, and status says:\n%s", shown)
	}
}

func TestTheAgentExitsIfNoJobCanStart(t *testing.T) {
	t.Parallel()
	agent := rig.NewAgent(t, rig.NewBucket(t))
	config := configOf(agent, rig.NewTree(t, nil), "s3://no-such-bucket/a", "s3://no-such-bucket/b")
	agent.Run("sync", "--config", config).WantExit(1).WantStderr("job0", "job1", "create the bucket")
}

func TestALockedJobWaitsForItsLockWhileTheOthersRun(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}).Start()
	second := j.Agent.Start("sync", "--config", configOf(j.Agent, j.Source, j.Bucket.URL(rig.Prefix), j.Bucket.URL("other")))
	second.AwaitOutput("another agent is running this job")
	j.Bucket.AwaitTree("other", j.Source)
	j.Daemon.Stop().WantExit(0)
	j.Daemon = second
	j.Deliver(rig.Files{"b": "2"})
}

func TestAJobOutlastsAnErrorOfItsStatesDisk(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}).Start()
	// SQLite reports a write past this limit as an I/O error.
	limitFileSize := func(size uint64) {
		j.Must(unix.Prlimit(j.Daemon.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limitFileSize(0)
	j.Source.Write(rig.Files{"b": "2"})
	j.Daemon.AwaitOutput("disk I/O error")
	j.Source.Write(rig.Files{"c": "3"})
	limitFileSize(unix.RLIM_INFINITY)
	j.AwaitIdle()
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()
}

// work keeps each of many jobs busy enough to need its descriptors.
var work = rig.RandomFiles(1, 40, 10)

// manyJobs gives an agent whose limits on open files are "SOFT:HARD", and the arguments for its jobs.
func manyJobs(t *testing.T, jobs int, limits string) (*rig.Agent, *rig.Bucket, []string) {
	bucket := rig.NewFakeBucket(t)
	agent := rig.NewAgent(t, bucket)
	agent.Program = agent.WriteFile("limited", fmt.Sprintf("#!/bin/sh\nexec prlimit --nofile=%s %s \"$@\"\n", limits, rig.Binary(t)))
	rig.Must(t, os.Chmod(agent.Program, 0o755))
	var destinations []string
	for i := range jobs {
		destinations = append(destinations, bucket.URL(fmt.Sprint(i)))
	}
	return agent, bucket, []string{"sync", "--config", configOf(agent, rig.NewTree(t, work), destinations...)}
}

func TestJobsPastTheLimitOnOpenFilesSaySoAndTheOthersRun(t *testing.T) {
	t.Parallel()
	const jobs = 200
	agent, bucket, args := manyJobs(t, jobs, "1024:1024")
	daemon := agent.Start(args...)
	var running int
	daemon.Eventually("each job runs or says why not", func() bool {
		running = strings.Count(daemon.Stderr(), "msg=started")
		return running+strings.Count(daemon.Stderr(), "ulimit -n") == jobs
	})
	for i := range running {
		bucket.AwaitFiles(fmt.Sprint(i), work)
	}
	if log := daemon.Stop().WantExit(0).Stderr; running != 16 || strings.Contains(log, "too many open files") {
		t.Errorf("%d jobs ran, or they ran out of descriptors", running)
	}
}

func TestOnlyTheHardLimitOnOpenFilesCounts(t *testing.T) {
	t.Parallel()
	agent, bucket, args := manyJobs(t, 10, "64:1024")
	agent.Start(args...)
	bucket.AwaitFiles("9", work)
}

func TestAOneOffRunTakesJobsThatDoNotFitInTurns(t *testing.T) {
	t.Parallel()
	const jobs = 16
	agent, bucket, args := manyJobs(t, jobs, "256:256")
	agent.Run(append(args, "--once")...).WantExit(0)
	for i := range jobs {
		bucket.WantFiles(fmt.Sprint(i), work)
	}
}
