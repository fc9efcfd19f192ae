package schedule

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// distantSchedule never comes while a test runs.
func distantSchedule() string {
	return fmt.Sprintf("schedule=0 0 1 %d *", time.Now().AddDate(0, 6, 0).Month())
}

// runHistory is the job's runs, oldest first, as "ID STARTER RESULT".
func runHistory(agent *rig.Agent, args ...string) (history []string) {
	type run struct {
		Execution int
		StartedBy string `json:"started_by"`
		Result    string
	}
	status := agent.Run(append([]string{"status", "--runs", "--json"}, args...)...).WantExit(0)
	for _, r := range slices.Backward(rig.Lines[run](status, "run")) {
		history = append(history, fmt.Sprint(r.Execution, " ", r.StartedBy, " ", r.Result))
	}
	return history
}

func wantHistory(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the runs are %q, want %q", got, want)
	}
}

func TestScheduleStopsAfterItsExecutionsAndStillRunsByHand(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	args := []string{"sync", source.Root, bucket.URL("p"), "-D", "schedule=* * * * * ?", "-D", "executions=2"}
	daemon := agent.Start(args...)
	daemon.AwaitOutput("all 2 scheduled runs have been made")
	daemon.Stop().WantExit(0)
	bucket.WantTree("p", source)

	source.Write(rig.Files{"b": "two"})
	daemon = agent.Start(args...)
	daemon.AwaitOutput("all 2 scheduled runs have been made")
	bucket.WantFiles("p", rig.Files{"a": "one"})
	agent.Run("rescan").WantExit(0)
	daemon.AwaitOutput("execution=3")
	bucket.WantTree("p", source)

	source.Write(rig.Files{"c": "three"})
	agent.Run("status", "--wait").WantExit(0)
	bucket.WantTree("p", source)
	wantHistory(t, runHistory(agent), "1 schedule complete", "2 schedule complete", "3 manual complete", "4 manual complete")
}

func TestScheduleFinishesARunThatWasCutShort(t *testing.T) {
	t.Parallel()
	for signal, result := range map[syscall.Signal]string{syscall.SIGKILL: "killed", syscall.SIGTERM: "incomplete"} {
		source := rig.NewTree(t, rig.Files{"a": "one"})
		bucket := rig.NewBucket(t)
		proxy := rig.NewProxy(t, bucket)
		agent := rig.NewAgent(t, proxy)
		hold := proxy.On(s3op.PutObject).Key("p/a").Hold()
		args := []string{"sync", source.Root, bucket.URL("p"), "-D", "schedule=@every 7d", "-D", "executions=1"}
		daemon := agent.Start(args...)
		hold.Await(1)
		daemon.Signal(signal)
		daemon.Wait()
		hold.Drop()

		agent.Start(args...).AwaitOutput("all 1 scheduled runs have been made")
		bucket.WantTree("p", source)
		wantHistory(t, runHistory(agent), "1 schedule "+result, "2 retry complete")
	}
}

func TestScheduleWaitDoesNotVouchForWhatIsLeft(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"young": "one"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	agent.Start("sync", source.Root, bucket.URL("p"), "-D", distantSchedule(), "-D", "ignoreModifiedTimeLessThanSeconds=3600").
		AwaitOutput("the next run is at")
	agent.Run("status").WantExit(0).WantStdout("next run")
	agent.Run("status", "--wait").WantExit(3)
}

func TestScheduleRetriesOnlyWhatFailed(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"good": "1", "bad": "22"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("second/bad").Times(2).Do(rig.Fail(400, "EntityTooLarge"))
	agent := rig.NewAgent(t, proxy)
	config := agent.WriteFile("config.yaml",
		fmt.Sprintf("jobs: [{name: j, source: %q, destination: [%q, %q], retries: 5, retryDelay: 10ms}]",
			source.Root, bucket.URL("first"), bucket.URL("second")))

	result := agent.Sync("--config", config).WantExit(0).WantStderr("j.2: retry 2 of 5")
	summaries := rig.Lines[rig.Summary](result, "summary")
	if len(summaries) != 2 {
		t.Fatalf("got %d summaries, want one for each job", len(summaries))
	}
	for _, summary := range summaries {
		if summary.Counts != (rig.Counts{OK: 2}) || summary.Found != 2 || summary.Bytes != 3 {
			t.Errorf("the summary is %+v, want both files as ok", summary)
		}
	}
	bucket.WantTree("second", source)
	if puts := len(proxy.On(s3op.PutObject).Key("second/good").Requests()); puts != 1 {
		t.Errorf("the good file was sent %d times", puts)
	}
	wantHistory(t, runHistory(agent, "--job", "j.1"), "1 manual complete")
	wantHistory(t, runHistory(agent, "--job", "j.2"), "1 manual incomplete", "2 retry incomplete", "3 retry complete")
}

func TestScheduleRetriesUpToTheLimit(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"good": "1", "bad": "2"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	refusal := proxy.On(s3op.PutObject).Key("p/bad").Do(rig.Fail(400, "EntityTooLarge"))
	agent := rig.NewAgent(t, proxy)
	args := []string{"sync", source.Root, bucket.URL("p"), "-D", "retries=2", "-D", "retryDelay=10ms"}

	result := agent.Run(append(args, "--once")...).WantExit(3).WantStdout("found 2, ok 1, skip 0", "fail 1")
	if refusal.Fired() != 3 || strings.Count(result.Stdout, "[fail] bad") != 1 {
		t.Errorf("the file was tried %d times, want 3, and should be listed once in:\n%s", refusal.Fired(), result.Stdout)
	}

	daemon := agent.Start(append(args, "-D", "schedule=@every 7d")...)
	daemon.AwaitOutput("the run is incomplete")
	refusal.Remove()
	agent.Run("retry").WantExit(0).WantStdout("1 failed")
	daemon.AwaitOutput("the run is complete")
	wantHistory(t, runHistory(agent)[3:], "4 schedule incomplete", "5 retry incomplete", "6 retry incomplete", "7 manual complete")

	source.Write(rig.Files{"bad": "changed"})
	daemon.Stop()
	proxy.On(s3op.PutObject).Key("p/bad").Do(rig.Fail(400, "EntityTooLarge"))
	waiting := agent.Start(append(args, "--once", "-D", "retryDelay=1h")...)
	waiting.AwaitOutput("retry 1 of 2")
	waiting.Stop().WantExit(130)
}
