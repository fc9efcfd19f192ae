package health

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// Watch follows one job. It is safe for concurrent use.
type Watch struct {
	State           *state.Reader
	Limit, Patience time.Duration
	// Run and Hold give the Facts of those names.
	Run  func() *Run
	Hold func() string

	mu             sync.Mutex
	released       time.Time
	catalogBehind  time.Time
	catalogWritten time.Time
}

// Check judges the job as it is now.
func (w *Watch) Check() (Report, error) {
	now := time.Now()
	facts := Facts{Limit: w.Limit, Patience: w.Patience, Hold: w.Hold(), Run: w.Run()}
	var err error
	facts.Tasks, err = w.State.LongestWaiting(now, MostNamed)
	if err != nil {
		return Report{}, err
	}
	var status *catalog.Status
	if facts.Run != nil && facts.Run.Continuous { // any other run writes it when it ends
		status, err = catalog.StatusOf(w.State)
	}
	w.remember(&facts, status, now)
	return Judge(&facts, now), err
}

// remember adds the facts that take more than one look. The status may be nil.
func (w *Watch) remember(facts *Facts, status *catalog.Status, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if facts.Hold != "" {
		w.released = now
	}
	switch {
	case status == nil || !status.Behind:
		w.catalogBehind = time.Time{}
	case w.catalogBehind.IsZero() || !status.Written.Equal(w.catalogWritten):
		w.catalogBehind = now
		w.catalogWritten = status.Written
	}
	facts.Released = w.released
	facts.CatalogBehind = w.catalogBehind
}

// Warn tells once of each fault and each overdue file, until ctx ends.
func (w *Watch) Warn(ctx context.Context, note func(events.Note)) {
	var told warnings
	for pace.Sleep(ctx, min(max(w.Limit/60, 250*time.Millisecond), time.Minute)) == nil {
		report, err := w.Check()
		if err != nil {
			continue // the run meets that error too, and tells of it
		}
		for _, text := range told.news(&report) {
			note(events.Note{Kind: events.Warning, Text: text})
		}
	}
}

// warnings are what has been told, and is not over.
type warnings struct {
	faults []Fault
	// files says for each whether it was told of as a fault.
	files map[entry.Path]bool
}

const filesInAWarning = 5

func (told *warnings) news(report *Report) (texts []string) {
	for _, fault := range report.Faults {
		isKnown := slices.ContainsFunc(told.faults, func(known Fault) bool { return known.Kind == fault.Kind })
		if !isKnown && fault.Kind != FilesOverdue {
			texts = append(texts, fault.Text)
		}
	}
	var named []string
	files := map[entry.Path]bool{}
	for _, file := range report.Overdue {
		files[file.Path] = file.Fault || told.files[file.Path]
		// A backlog has other files at its head all the time, and is told of when it begins to be late.
		if file.Fault && !told.files[file.Path] || len(told.files) == 0 {
			named = append(named, file.String())
		}
	}
	if len(named) > filesInAWarning {
		named = append(named[:filesInAWarning], "agent status names more")
	}
	if len(named) > 0 {
		texts = append(texts, strings.Join(named, "; "))
	}
	*told = warnings{faults: report.Faults, files: files}
	return texts
}

// OverdueAtRest is for a job that no agent runs. It names the files that the last run put off, and whose time is over.
func OverdueAtRest(reader *state.Reader, now time.Time) ([]File, error) {
	tasks, err := reader.LongestWaiting(now, MostNamed)
	tasks = slices.DeleteFunc(tasks, func(task state.Task) bool { return task.Failed() }) // status has those apart
	return Judge(&Facts{Tasks: tasks}, now).Overdue, err
}
