package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
)

// problemsShown keeps the summary readable, and memory flat, when everything fails.
const problemsShown = 100

// Run tells of a one-off run: its events as they come, and then its summary.
type Run struct {
	Console *Console
	Job     string
	DryRun  bool

	mu       sync.Mutex
	problems []events.File
}

func (r *Run) File(event events.File) {
	c := r.Console
	if !r.DryRun && c.statusLine(&event) || routine(&event) && !c.Verbose {
		return
	}
	if event.Err != nil {
		r.mu.Lock()
		if len(r.problems) < problemsShown {
			r.problems = append(r.problems, event)
		}
		r.mu.Unlock()
	}
	switch {
	case c.JSON:
		Emit(c, NewFileLine(r.Job, &event))
	case r.DryRun && event.Err == nil && !routine(&event):
		c.Printf("would %s %s", intent(&event), event.Path)
	case c.Verbose || event.Detail == events.XattrsDropped:
		c.Logf("%s", describe(&event))
	}
}

// Retrying forgets the failures so far: those that remain will be told again.
func (r *Run) Retrying() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = nil
}

func intent(event *events.File) string {
	switch {
	case event.Status == entry.Deleted:
		return "delete"
	case event.Detail == events.Adopted:
		return "adopt"
	case event.Detail == events.Copied:
		return "copy"
	case event.Status == entry.OK:
		return "send"
	}
	return "leave"
}

func describe(event *events.File) string {
	line := fmt.Sprintf("[%s] %s", event.Status, event.Path)
	if event.Err != nil {
		return line + ": " + entry.Explain(event.Err)
	} else if event.Detail != "" {
		return line + " (" + string(event.Detail) + ")"
	}
	return line
}

// statusLine reports whether it has told of the event.
func (c *Console) statusLine(event *events.File) bool {
	if !c.StatusLines || c.JSON {
		return false
	}
	c.Printf("%s", describe(event))
	if !routine(event) {
		_ = c.Flush() // the last Flush reports a failure
	}
	return true
}

func (r *Run) Note(note events.Note) {
	r.Console.Logf("%s: %s", entry.Printable(r.Job), note.Text)
}

// SummaryLine is a run's summary in JSON.
type SummaryLine struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	entry.Counts
	Seconds   float64 `json:"seconds"`
	Execution int64   `json:"execution,omitempty"`
	DryRun    bool    `json:"dry_run,omitempty"`
	Error     string  `json:"error,omitempty"`
}

func NewSummaryLine(job string, summary *syncer.Summary) SummaryLine {
	seconds := math.Round(summary.Ended.Sub(summary.Began).Seconds()*1000) / 1000
	return SummaryLine{Type: "summary", Job: job, Counts: summary.Counts, Seconds: seconds, Execution: summary.ID, Error: summary.Error}
}

// Summarize ends the run's output.
func (r *Run) Summarize(summary *syncer.Summary) {
	c := r.Console
	if summary.Err != nil {
		c.Error(r.Job, summary.Err)
	}
	if !summary.Started {
		return
	}
	if c.JSON {
		line := NewSummaryLine(r.Job, summary)
		line.DryRun = r.DryRun
		Emit(c, line)
		return
	}
	counts := &summary.Counts
	for i := range r.problems {
		c.Printf("%s", describe(&r.problems[i]))
	}
	if len(r.problems) == problemsShown && counts.Fail > problemsShown {
		c.Printf("... agent status --failed lists all %s failures", humanize.Comma(counts.Fail))
	}
	took := summary.Ended.Sub(summary.Began)
	sent := fmt.Sprintf("sent %s in %s (%s/s)", Bytes(counts.Bytes), took.Round(time.Millisecond), Bytes(int64(float64(counts.Bytes)/took.Seconds())))
	if r.DryRun {
		sent = fmt.Sprintf("dry run: would send %s and adopt %s", Bytes(counts.Bytes), Bytes(counts.AdoptedBytes))
	}
	c.Printf("%s: %s; %s", entry.Printable(r.Job), Tally(counts), sent)
}

// Tally is the counts on one line.
func Tally(counts *entry.Counts) string {
	part := func(name entry.Status, count int64, ofWhich ...string) string {
		text := fmt.Sprintf("%s %d", name, count)
		if notes := slices.DeleteFunc(ofWhich, func(note string) bool { return note == "" }); len(notes) > 0 {
			text += " (" + strings.Join(notes, ", ") + ")"
		}
		return text
	}
	some := func(count int64, what string) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", count, what)
	}
	return strings.Join([]string{
		part("found", counts.Found),
		part(entry.OK, counts.OK, some(counts.Copied, "copied on the server"), some(counts.XattrsDropped, "without their extended attributes")),
		part(entry.Skip, counts.Skip, some(counts.Adopted, "adopted"), some(counts.Kept, "differ but were kept")),
		part(entry.ConditionNotMatch, counts.ConditionNotMatch, some(counts.TooYoung, "only too young")),
		part(entry.Vanished, counts.Vanished), part(entry.Fail, counts.Fail), part(entry.Pending, counts.Pending),
		part(entry.Deleted, counts.Deleted, some(counts.DeletesHeld, "held")),
	}, ", ")
}
