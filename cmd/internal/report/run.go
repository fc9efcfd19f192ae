package report

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
)

// problemsShown keeps the summary readable, and memory flat, when everything fails.
const problemsShown = 100

// Run prints a one-off run: its events as they come, and then its summary.
type Run struct {
	Console *Console
	Job     string
	DryRun  bool

	mu       sync.Mutex
	problems []events.File
	replaced atomic.Int64 // files, in a dry run
}

func (r *Run) File(event events.File) {
	c := r.Console
	if c.printsStatusLines() && !r.DryRun {
		c.printStatusLine(&event)
		return
	}
	if Routine(&event) && !c.Verbose {
		return
	}
	if event.Err != nil {
		r.addProblem(event)
	}
	if r.DryRun && event.Replaces {
		r.replaced.Add(1)
	}
	switch {
	case c.JSON:
		Emit(c, NewFileLine(r.Job, &event))
	case r.DryRun && event.Err == nil && !Routine(&event):
		c.Printf("%s", describeIntent(&event, c.Verbose))
	case c.Verbose || event.IsIncomplete():
		c.Logf("%s", describe(&event))
	}
}

func (r *Run) addProblem(event events.File) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.problems) < problemsShown {
		r.problems = append(r.problems, event)
	}
}

// Retrying forgets the failures so far: those that remain will be reported again.
func (r *Run) Retrying() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = nil
}

func describe(event *events.File) string {
	line := fmt.Sprintf("[%s] %s", event.Status, event.Path)
	if event.Err != nil {
		return line + ": " + entry.Explain(event.Err)
	}
	if event.Detail != "" {
		line += " (" + string(event.Detail) + ")"
	}
	if len(event.Dropped) > 0 {
		line += ": stored without " + entry.Printable(strings.Join(event.Dropped, ", "))
	}
	return line
}

func (c *Console) printsStatusLines() bool { return c.StatusLines && !c.JSON }

func (c *Console) printStatusLine(event *events.File) {
	c.Printf("%s", describe(event))
	if !Routine(event) {
		_ = c.Flush() // the last Flush reports a failure
	}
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
	return SummaryLine{
		Type:      "summary",
		Job:       job,
		Counts:    summary.Counts,
		Seconds:   seconds,
		Execution: summary.ID,
		Error:     summary.Error,
	}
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
	if r.DryRun {
		r.summarizeIntents(counts)
		return
	}
	r.printProblems()
	if len(r.problems) == problemsShown && counts.Fail > problemsShown {
		c.Printf("... agent status --failed lists all %s failures", humanize.Comma(counts.Fail))
	}
	r.printLeftOut(counts)
	took := summary.Ended.Sub(summary.Began)
	rate := int64(float64(counts.Bytes) / took.Seconds())
	sent := fmt.Sprintf("sent %s in %s (%s/s)", Bytes(counts.Bytes), took.Round(time.Millisecond), Bytes(rate))
	c.Printf("%s: %s; %s", entry.Printable(r.Job), Tally(counts), sent)
}

func (r *Run) printLeftOut(counts *entry.Counts) {
	if counts.LeftOut > 0 {
		r.Console.Printf("%s: left out %s that had been deleted; agent restore --deleted includes those",
			entry.Printable(r.Job), Files(counts.LeftOut))
	}
}

func (r *Run) printProblems() {
	for i := range r.problems {
		r.Console.Printf("%s", describe(&r.problems[i]))
	}
}

// Tally is the counts on one line.
func Tally(counts *entry.Counts) string {
	return strings.Join([]string{
		tallyPart("found", counts.Found),
		tallyPart(entry.OK, counts.OK,
			subtotal{counts.Copied, "copied on the server"}, subtotal{counts.XattrsDropped, "without their extended attributes"},
			subtotal{counts.HeadersDropped, "without some of their headers or tags"}),
		tallyPart(entry.Skip, counts.Skip, subtotal{counts.Adopted, "adopted"}, subtotal{counts.Kept, "differ but were kept"}),
		tallyPart(entry.ConditionNotMatch, counts.ConditionNotMatch, subtotal{counts.TooYoung, "only too young"}),
		tallyPart(entry.Vanished, counts.Vanished),
		tallyPart(entry.Fail, counts.Fail, subtotal{counts.OverwritesHeld, "held"}),
		tallyPart(entry.Pending, counts.Pending),
		tallyPart(entry.Deleted, counts.Deleted, subtotal{counts.DeletesHeld, "held"}),
	}, ", ")
}

// subtotal is shown in brackets after a count, unless it is zero.
type subtotal struct {
	count int64
	label string
}

func tallyPart(status entry.Status, count int64, subtotals ...subtotal) string {
	var notes []string
	for _, s := range subtotals {
		if s.count != 0 {
			notes = append(notes, fmt.Sprintf("%d %s", s.count, s.label))
		}
	}
	if len(notes) == 0 {
		return fmt.Sprintf("%s %d", status, count)
	}
	return fmt.Sprintf("%s %d (%s)", status, count, strings.Join(notes, ", "))
}
