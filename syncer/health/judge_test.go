package health

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
)

var now = time.Unix(1e9, 0)

func ago(span time.Duration) time.Time { return now.Add(-span) }

const late = 61 * time.Minute

func queued(f *Facts) *state.Task {
	f.Tasks = []state.Task{{Notice: state.Notice{Path: "f"}, Since: ago(late)}}
	return &f.Tasks[0]
}

func putOff(f *Facts, reason string, overdue time.Time) *state.Task {
	task := queued(f)
	task.Due = now.Add(time.Second)
	task.Delay.Reason = reason
	task.Delay.Overdue = overdue
	return task
}

func begun(f *Facts, kind events.ActivityKind, advanced time.Time) {
	f.Run.Underway = append(f.Run.Underway, events.Underway{Kind: kind, Path: "f", Began: ago(late), Advanced: advanced})
}

func TestWhatIsAFault(t *testing.T) {
	files := []Kind{FilesOverdue}
	scan := []Kind{ScanStuck}
	for name, test := range map[string]struct {
		given  func(*Facts)
		faults []Kind
		named  string // the reason, if the file is named
	}{
		"nothing to do":       {func(*Facts) {}, nil, ""},
		"a recent change":     {func(f *Facts) { queued(f).Since = ago(59 * time.Minute) }, nil, ""},
		"always too young":    {func(f *Facts) { putOff(f, "young", now) }, files, "young"},
		"within a longer lag": {func(f *Facts) { putOff(f, "busy", now.Add(time.Hour)) }, nil, ""},
		"failing":             {func(f *Facts) { queued(f).Cause = "denied" }, files, "denied"},
		"in a moving backlog": {func(f *Facts) { queued(f) }, nil, reasonInLine},
		"a waiting deletion":  {func(f *Facts) { queued(f).Reason = state.Missing }, nil, ""},
		"put off long ago":    {func(f *Facts) { putOff(f, "busy", now).Due = ago(late) }, nil, reasonInLine},
		"rewritten, and being read again": {func(f *Facts) {
			putOff(f, "rewritten", now).Attempts = 3
			begun(f, events.Working, now)
		}, files, "rewritten"},
		"in a backlog that nobody serves": {func(f *Facts) {
			queued(f)
			f.Run.LastWorkEnded = ago(late)
		}, files, reasonNoTurn},
		"a long upload": {func(f *Facts) {
			putOff(f, "busy", now)
			begun(f, events.Working, now)
		}, nil, reasonSending},
		"a stuck worker, while others work": {func(f *Facts) {
			queued(f)
			begun(f, events.Working, ago(late))
		}, []Kind{FilesOverdue, WorkStuck}, reasonStuck},
		"a part under a low bandwidth": {func(f *Facts) {
			begun(f, events.Working, ago(late))
			f.Run.Crawling = true
		}, nil, ""},
		"paused": {func(f *Facts) {
			queued(f)
			begun(f, events.Working, ago(late))
			f.Hold = "paused"
		}, nil, "paused"},
		"just resumed": {func(f *Facts) {
			putOff(f, "busy", now)
			f.Released = ago(time.Second)
		}, nil, "busy"},
		"left by one scheduled run": {func(f *Facts) {
			putOff(f, "young", time.Time{})
			f.Run = nil
		}, nil, ""},
		"left by two": {func(f *Facts) {
			putOff(f, "young", now)
			f.Run = nil
		}, files, "young"},
		"a long scan": {func(f *Facts) {
			begun(f, events.Listing, now)
			f.Run.ScannedUntil = ago(late)
		}, nil, ""},
		"an endless scan": {func(f *Facts) {
			begun(f, events.Listing, now)
			f.Run.ScannedUntil = ago(25 * time.Hour)
		}, scan, ""},
		"a scan that hangs":        {func(f *Facts) { begun(f, events.Listing, ago(late)) }, scan, ""},
		"a scan that never begins": {func(f *Facts) { f.Run.ScannedUntil = ago(late) }, scan, ""},
		"a catalog just behind":    {func(f *Facts) { f.CatalogBehind = ago(time.Minute) }, nil, ""},
		"a catalog never written":  {func(f *Facts) { f.CatalogBehind = ago(late) }, []Kind{CatalogBehind}, ""},
	} {
		facts := &Facts{Limit: time.Hour, Run: &Run{Began: ago(48 * time.Hour), Continuous: true, ScannedUntil: now}}
		facts.Run.LastWorkEnded = now
		test.given(facts)
		report := Judge(facts, now)
		var faults []Kind
		for _, fault := range report.Faults {
			faults = append(faults, fault.Kind)
		}
		var named string
		for _, file := range report.Overdue {
			named += file.Reason
		}
		if !slices.Equal(faults, test.faults) || named != test.named {
			t.Errorf("%s: the faults are %v and the file is named as %q, want %v and %q", name, faults, named, test.faults, test.named)
		}
	}
}

func TestEachDelayIsToldOnce(t *testing.T) {
	stuck := []Fault{{ScanStuck, "the scan"}}
	var told warnings
	for i, step := range []struct {
		report Report
		want   string
	}{
		{Report{Overdue: []File{{Path: "a"}}}, "a has had"},
		{Report{Overdue: []File{{Path: "b"}}}, ""},
		{Report{Overdue: []File{{Path: "b", Fault: true}}}, "b has had"},
		{Report{Overdue: []File{{Path: "b"}}, Faults: stuck}, "the scan"},
		{Report{Overdue: []File{{Path: "b", Fault: true}}, Faults: stuck}, ""},
		{Report{}, ""},
		{Report{Faults: stuck}, "the scan"},
	} {
		got := strings.Join(told.news(&step.report), "\n")
		if !strings.HasPrefix(got, step.want) || step.want == "" && got != "" {
			t.Errorf("step %d tells %q, want %q", i, got, step.want)
		}
	}
}
