package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

func describeIntent(event *events.File, withReason bool) string {
	line := fmt.Sprintf("would %s %s", intent(event), event.Path)
	if withReason && event.Reason != "" {
		line += ": " + event.Reason
	}
	return line
}

func intent(event *events.File) string {
	switch {
	case event.Status == entry.Deleted:
		return "delete"
	case event.Replaces:
		return "replace"
	case event.Detail == events.Adopted:
		return "adopt"
	case event.Detail == events.Copied:
		return "copy"
	case event.Status == entry.OK:
		return "send"
	}
	return "leave"
}

// summarizeIntents ends a dry run. Its failures come last, where thousands of other lines cannot hide them.
func (r *Run) summarizeIntents(counts *entry.Counts) {
	c := r.Console
	job := entry.Printable(r.Job)
	r.printLeftOut(counts)
	replaced := r.replaced.Load()
	clauses := []string{fmt.Sprintf("would add %s, replace %s and delete %s, sending %s",
		Files(counts.OK-replaced), humanize.Comma(replaced), humanize.Comma(counts.Deleted), Bytes(counts.Bytes))}
	for _, other := range []subtotal{
		{counts.Skip - counts.Kept - counts.Adopted, "unchanged"},
		{counts.Adopted, "to adopt (" + Bytes(counts.AdoptedBytes) + ")"},
		{counts.Kept, "kept though different"},
		{counts.ConditionNotMatch - counts.TooYoung, "excluded"},
		{counts.TooYoung, "too young"},
		{counts.DeletesHeld, "held back from deletion"},
	} {
		if other.count > 0 {
			clauses = append(clauses, humanize.Comma(other.count)+" "+other.label)
		}
	}
	c.Printf("%s: dry run: %s", job, strings.Join(clauses, "; "))

	failures := max(counts.Fail, int64(len(r.problems))) // a path whose disk is away is only pending
	if failures == 0 {
		return
	}
	c.Printf("%s: %s would fail:", job, counted(failures, "path"))
	r.printProblems()
	if failures > problemsShown {
		c.Printf("... agent plan -v lists all of them, by cause")
	}
}
