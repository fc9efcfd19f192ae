package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
)

// fakeJob keeps a history, on synctest's clock, which starts at midnight UTC.
type fakeJob struct {
	timing configs.TimingSettings
	takes  time.Duration
	fails  bool
	runs   []state.Run // newest first
}

func newFakeJob(t *testing.T, schedule string) *fakeJob {
	j := &fakeJob{takes: time.Minute}
	if err := j.timing.Schedule.UnmarshalText([]byte(schedule)); err != nil {
		t.Fatal(err)
	}
	if err := j.timing.TimeZone.UnmarshalText([]byte("Asia/Shanghai")); err != nil {
		t.Fatal(err)
	}
	return j
}

func (j *fakeJob) Runs(int) ([]state.Run, error) { return j.runs, nil }

func (j *fakeJob) Job() (job state.Job, _ error) {
	for _, run := range j.runs {
		if run.StartedBy == state.BySchedule {
			job.Executions++
		}
	}
	return job, nil
}

func (j *fakeJob) pass(_ context.Context, by state.Starter, _ bool) syncer.Summary {
	run := state.Run{StartedBy: by, Began: time.Now()}
	time.Sleep(j.takes)
	run.Ended = time.Now()
	if j.fails {
		run.Counts.Count(entry.Fail, 1)
	}
	j.runs = slices.Insert(j.runs, 0, run)
	return syncer.Summary{Run: run, Started: true}
}

// serve is one life of the agent, with manual runs asked for at the given times.
func (j *fakeJob) serve(t *testing.T, life time.Duration, requests ...time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), life)
	defer cancel()
	runner := New(Options{TimingSettings: j.timing, History: j, Pass: j.pass, Note: func(events.Note) {}})
	for _, after := range requests {
		time.AfterFunc(after, func() { runner.Request(false) })
	}
	if err := runner.Serve(ctx, func(*syncer.Summary) {}); err != nil {
		t.Fatal(err)
	}
}

func (j *fakeJob) wantStarts(t *testing.T, want string) {
	t.Helper()
	var starts []string
	for _, run := range slices.Backward(j.runs) {
		starts = append(starts, fmt.Sprint(run.StartedBy, " ", run.Began.UTC().Format("15:04")))
	}
	if got := strings.Join(starts, ", "); got != want {
		t.Errorf("the starts are\n%s, want\n%s", got, want)
	}
}

func TestAStartInsideARunIsSkipped(t *testing.T) {
	for schedule, want := range map[string]string{
		"*/10 8 * * *": "schedule 00:10, schedule 00:40",
		"@every 10m":   "schedule 00:00, schedule 00:30, schedule 01:00",
	} {
		synctest.Test(t, func(t *testing.T) {
			j := newFakeJob(t, schedule)
			j.takes = 25 * time.Minute
			j.serve(t, 89*time.Minute)
			j.wantStarts(t, want)
		})
	}
}

func TestTheIntervalAndTheCountOutlastRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newFakeJob(t, "@every 1h")
		j.timing.Executions = 3
		j.serve(t, 40*time.Minute)
		j.serve(t, 40*time.Minute)
		time.Sleep(3 * time.Hour)
		j.serve(t, 5*time.Hour, 4*time.Hour)
		j.wantStarts(t, "schedule 00:00, schedule 01:00, schedule 04:20, manual 08:20")
	})
}

func TestRequestsDuringARunShareOneAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newFakeJob(t, "@every 1h")
		j.serve(t, 90*time.Minute, 10*time.Second, 20*time.Second, 59*time.Minute+30*time.Second)
		j.wantStarts(t, "schedule 00:00, manual 00:01, manual 00:59")
	})
}

func TestRetriesBackOffAndKeepTheirLimitAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newFakeJob(t, "@every 30d")
		j.fails = true
		j.takes = 0
		j.timing.Retries = 6
		j.timing.RetryDelay = configs.Duration(time.Minute)
		j.serve(t, time.Second)
		j.serve(t, 24*time.Hour)
		j.serve(t, 24*time.Hour)
		if len(j.runs) != 7 {
			t.Fatalf("there were %d runs, want 7", len(j.runs))
		}
		first := j.runs[4].Began.Sub(j.runs[5].Ended)
		last := j.runs[0].Began.Sub(j.runs[1].Ended)
		if first > 90*time.Second || last < 8*time.Minute {
			t.Errorf("the delays went from %s to %s", first, last)
		}
	})
}

func TestMergeCountsEachFileOnce(t *testing.T) {
	summary := func(counts entry.Counts, err error) syncer.Summary {
		return syncer.Summary{Run: state.Run{Counts: counts}, Started: true, Err: err}
	}
	first := summary(entry.Counts{Found: 10, OK: 4, Skip: 3, Adopted: 1, Fail: 2, Pending: 1, Bytes: 40}, nil)
	for name, test := range map[string]struct {
		retry syncer.Summary
		want  entry.Counts
	}{
		"succeeds": {
			retry: summary(entry.Counts{Found: 10, OK: 3, Skip: 7, Bytes: 30}, nil),
			want:  entry.Counts{Found: 10, OK: 7, Skip: 3, Adopted: 1, Bytes: 70},
		},
		"ends early": {
			retry: summary(entry.Counts{Found: 3, OK: 2, Skip: 1, Bytes: 20}, errStopped),
			want:  entry.Counts{Found: 10, OK: 6, Skip: 3, Adopted: 1, Fail: 1, Bytes: 60},
		},
		"never begins": {retry: syncer.Summary{Err: errStopped}, want: first.Counts},
	} {
		got := Merge(first, test.retry)
		if got.Counts != test.want || !got.Started || !errors.Is(got.Err, test.retry.Err) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
