package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/health"
)

const (
	transfersShown = 5
	overdueShown   = 10
	momentLayout   = "2006-01-02 15:04:05 MST"
)

// rows are lines of text, each with a label in front.
type rows []string

func (r *rows) add(label, text string) { *r = append(*r, fmt.Sprintf("  %-12s %s", label, text)) }

// Lines is the status as people read it.
func (s *Status) Lines(now time.Time) []string {
	lines := rows{fmt.Sprintf("%s: %s", entry.Printable(s.Job), s.State)}
	lines.add("source", entry.Printable(s.Source))
	lines.add("destination", entry.Printable(s.Destination))
	if setback := s.CannotRun; setback != nil {
		lines.add("cannot run", entry.Explain(entry.Refusal(setback.Cause, setback.Cure)))
		lines.add("last try", setback.Tried.Local().Format(momentLayout))
	}
	if s.State == NeverRun {
		return lines
	}
	lines.add("job ID", string(s.JobID))
	s.describeState(&lines, now)
	s.describeHealth(&lines)
	s.describeCatalog(&lines, now)
	s.describeBrake(&lines)
	s.describeSchedule(&lines)
	if s.Run != nil {
		s.describeRun(&lines)
	}
	return lines
}

func (s *Status) describeState(lines *rows, now time.Time) {
	stored := Files(s.Files) + ", " + Bytes(s.Bytes)
	if s.Orphans > 0 {
		stored += fmt.Sprintf(" (%d no longer in the source)", s.Orphans)
	}
	lines.add("stored", stored)
	lines.add("backlog", s.backlogText())
	if s.Busy > 0 {
		lines.add("busy", english.Plural(int(s.Busy), "file that keeps changing waits", "files that keep changing wait")+
			" on purpose; agent status --wait sends at once")
	}
	if s.Failed > 0 {
		lines.add("failed", fmt.Sprintf("%d; see agent status --failed", s.Failed))
	}
	if s.LastScan.IsZero() {
		lines.add("last scan", "none has finished")
	} else {
		lines.add("last scan", now.Sub(s.LastScan).Round(time.Second).String()+" ago")
	}
}

func (s *Status) describeHealth(lines *rows) {
	for _, fault := range s.Faults {
		if fault.Kind == health.FilesOverdue {
			fault.Text = "files are not arriving"
		}
		lines.add("unhealthy", fault.Text)
	}
	if s.Stalled != "" {
		lines.add("stalled", s.Stalled)
	}
	for _, file := range s.Overdue[:min(len(s.Overdue), overdueShown)] {
		lines.add("overdue", file.String())
	}
	if len(s.Overdue) > overdueShown {
		lines.add("overdue", fmt.Sprintf("and more; --json names up to %d", health.MostNamed))
	}
}

func (s *Status) describeCatalog(lines *rows, now time.Time) {
	if c := s.Catalog; c != nil {
		lines.add("catalog", catalogText(c, now))
	}
	if s.UnconfirmedAbsent > 0 {
		lines.add("unconfirmed", Files(s.UnconfirmedAbsent)+" of a catalog, not in the source; if deleted on purpose, run agent confirm-deletes")
	}
}

func (s *Status) describeBrake(lines *rows) {
	brake := &s.Brake
	if brake.Held > 0 {
		lines.add("held", brake.DescribeHold())
	}
	if brake.MassChange.Overwritten > 0 {
		lines.add("mass change", brake.DescribeMassOverwrite())
	}
	if brake.MassChange.Departures {
		lines.add("mass change", brake.DescribeMassDeparture())
	}
}

func catalogText(c *catalog.Status, now time.Time) string {
	if c.Written.IsZero() {
		return "not written yet"
	}
	text := "written " + max(now.Sub(c.Written), 0).Round(time.Second).String() + " ago"
	if c.Behind {
		return text + "; behind"
	}
	return text + "; up to date"
}

func (s *Status) backlogText() string {
	if s.Backlog == 0 {
		return "none"
	}
	text := Files(s.Backlog) + ", " + Bytes(s.BacklogBytes)
	if s.OldestSeconds > 0 {
		text += fmt.Sprintf("; the oldest has waited %s", time.Duration(s.OldestSeconds)*time.Second)
	}
	return text
}

func (s *Status) describeSchedule(lines *rows) {
	if !s.WindowOpens.IsZero() {
		lines.add("window", "closed; it opens at "+s.WindowOpens.Local().Format(momentLayout))
	}
	if !s.NextRun.IsZero() {
		lines.add("next run", s.NextRun.Local().Format(momentLayout))
	} else if s.Exhausted {
		lines.add("next run", "none: all executions are used; agent rescan starts another")
	}
	if s.LastRun != nil {
		lines.add("last run", s.LastRun.String())
	}
}

func (s *Status) describeRun(lines *rows) {
	lines.add("this run", Tally(&s.Run.Counts)+"; sent "+Bytes(s.Run.Counts.Bytes))
	if s.Rate != nil {
		lines.add("rate", fmt.Sprintf("%s/s, %s/s", Bytes(s.Rate.Bytes), Files(s.Rate.Files)))
	}
	for _, transfer := range s.Run.Transfers[:min(len(s.Run.Transfers), transfersShown)] {
		lines.add(string(entry.InProgress), fmt.Sprintf("%s, %s of %s", transfer.Path, Bytes(transfer.Done), Bytes(transfer.Size)))
	}
	if watching := s.Run.Watching; watching != nil {
		lines.add("watching", cmp.Or(watching.Advice, english.Plural(watching.Watches, "directory", "directories")))
	}
	for _, obstacle := range s.Obstacles() {
		lines.add("blocked", obstacle)
	}
}
