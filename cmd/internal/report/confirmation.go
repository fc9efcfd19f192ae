package report

import (
	"cmp"

	"sync-agent/cmd/internal/control"
	"sync-agent/state"
	"sync-agent/state/entry"
)

// Confirmation is what came of agent confirm-deletes or confirm-overwrites, and its form in JSON.
type Confirmation struct {
	Type   control.Command `json:"type"`
	Job    string          `json:"job"`
	Count  int64           `json:"count"`
	DryRun bool            `json:"dry_run,omitempty"`

	// Before is the job's mass change as it was before.
	Before       state.MassChange `json:"-"`
	KeepsCatalog bool             `json:"-"`
	// WaitsForRun is set unless an agent watches the job, and so acts on it at once.
	WaitsForRun bool `json:"-"`
}

type unconfirmedLine struct {
	Type string     `json:"type"`
	Job  string     `json:"job"`
	Path entry.Path `json:"path"`
}

// AddPath prints and counts a file that a dry run has found.
func (c *Confirmation) AddPath(console *Console, path entry.Path) {
	c.Count++
	if console.JSON {
		Emit(console, unconfirmedLine{Type: "unconfirmed", Job: c.Job, Path: path})
	} else {
		console.Printf("%s", path)
	}
}

func (c *Confirmation) Print(console *Console) {
	if c.DryRun && c.Type == control.ConfirmOverwrites {
		c.Count = cmp.Or(c.Count, c.Before.Overwritten) // those are stored already, so none is listed
	}
	if console.JSON {
		Emit(console, c)
	} else {
		console.Printf("%s: %s", entry.Printable(c.Job), c.text())
	}
}

func (c *Confirmation) text() string {
	change, restoresAsk := "deletion", c.Before.Departures
	if c.Type == control.ConfirmOverwrites {
		change, restoresAsk = "replacement", c.Before.Overwritten > 0 && c.KeepsCatalog
	}
	what := "the " + change + " of " + Files(c.Count)
	switch {
	case c.Count == 0:
		return "no " + change + "s of files are waiting, so none was confirmed"
	case c.DryRun:
		return "dry run: would confirm " + what
	case c.WaitsForRun && restoresAsk:
		return "confirmed " + what + "; restores keep asking which tree is wanted until the job's next run"
	case c.WaitsForRun:
		return "confirmed " + what + "; that takes effect with the job's next run"
	}
	return "confirmed " + what
}
