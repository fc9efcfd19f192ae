package report

import (
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Checklist prints the findings about one job as they come.
type Checklist struct {
	console *Console
	job     string
	counts  map[store.Grade]int
	fatal   bool
}

type checkLine struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	store.Finding
}

type checklistSummary struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	OK   int    `json:"ok"`
	Note int    `json:"note"`
	Warn int    `json:"warn"`
	Fail int    `json:"fail"`
}

func NewChecklist(console *Console, job string) *Checklist {
	if !console.JSON {
		console.Printf("%s:", entry.Printable(job))
	}
	return &Checklist{console: console, job: job, counts: map[store.Grade]int{}}
}

func (c *Checklist) Add(finding store.Finding) {
	c.counts[finding.Grade]++
	if c.console.JSON {
		Emit(c.console, checkLine{Type: "check", Job: c.job, Finding: finding})
	} else {
		c.console.Printf("  %-4s  %-18s  %s", finding.Grade, finding.Name, entry.Printable(finding.Detail))
		if finding.Cure != "" {
			c.console.Printf("%28s-> %s", "", entry.Printable(finding.Cure))
		}
	}
	_ = c.console.Flush() // the last Flush reports a failed write
}

// Fatal adds a finding that would keep the job from running at all.
func (c *Checklist) Fatal(name string, err error) {
	c.fatal = true
	c.Add(store.Finding{Name: name, Grade: store.Broken, Detail: err.Error(), Cure: entry.CureOf(err)})
}

func (c *Checklist) verdict() (Exit, string) {
	switch {
	case c.fatal:
		return CouldNotRun, "cannot run"
	case c.counts[store.Broken] > 0:
		return Incomplete, "not ready"
	}
	return Done, "ready"
}

func (c *Checklist) Summarize() Exit {
	summary := checklistSummary{
		Type: "summary",
		Job:  c.job,
		OK:   c.counts[store.Good],
		Note: c.counts[store.Notable],
		Warn: c.counts[store.Risky],
		Fail: c.counts[store.Broken],
	}
	code, verdict := c.verdict()
	if c.console.JSON {
		Emit(c.console, summary)
	} else {
		c.console.Printf("%s: %s (ok %d, note %d, warn %d, fail %d)",
			entry.Printable(c.job), verdict, summary.OK, summary.Note, summary.Warn, summary.Fail)
	}
	return code
}
