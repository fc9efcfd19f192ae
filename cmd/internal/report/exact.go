package report

import (
	"fmt"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/exact"
)

// Exact prints the two runs of an exact restore. Of the engine's own events it passes on only the troubles.
type Exact struct {
	Run *Run
	// Lists has every change printed.
	Lists bool

	told sync.Map // the texts of the notes
}

func (e *Exact) File(event events.File) {
	if event.Err != nil {
		e.Run.File(event)
	}
}

// Note leaves out what the second run only repeats of the first.
func (e *Exact) Note(note events.Note) {
	_, repeated := e.told.LoadOrStore(note.Text, nil)
	if !repeated || note.Kind == events.Trouble || note.Kind == events.Recovery {
		e.Run.Note(note)
	}
}

type changeLine struct {
	Type string `json:"type"`
	exact.Change
	DryRun bool `json:"dry_run,omitempty"`
}

var pastTense = map[exact.Action]string{exact.Add: "added", exact.Replace: "replaced", exact.Adjust: "adjusted", exact.Remove: "removed"}

func (e *Exact) Change(change exact.Change) {
	c := e.Run.Console
	verb := pastTense[change.Action]
	if e.Run.DryRun {
		verb = "would " + string(change.Action)
	}
	path := change.Path
	if path == entry.Root {
		path = "./"
	}
	switch {
	case !e.Lists:
	case c.JSON:
		Emit(c, changeLine{Type: "change", Change: change, DryRun: e.Run.DryRun})
	case change.SetAside:
		c.Printf("%s %s (set aside)", verb, path)
	default:
		c.Printf("%s %s", verb, path)
	}
}

type changesLine struct {
	Type string `json:"type"`
	exact.Counts
	Fail       int64  `json:"fail"`
	KeptFolder string `json:"kept_folder,omitempty"`
	DryRun     bool   `json:"dry_run,omitempty"`
}

// Summarize ends a run's output. KeptFolder is absolute.
func (e *Exact) Summarize(counts exact.Counts, failed int64, keptFolder string) {
	r := e.Run
	c := r.Console
	if counts.SetAside == 0 {
		keptFolder = ""
	}
	if c.JSON {
		Emit(c, changesLine{Type: "changes", Counts: counts, Fail: failed, KeptFolder: keptFolder, DryRun: r.DryRun})
		return
	}
	r.printProblems()
	say := func(format string, args ...any) {
		c.Printf("%s: %s", entry.Printable(r.Job), fmt.Sprintf(format, args...))
	}
	say("%s", e.describeCounts(counts))
	switch {
	case keptFolder != "" && r.DryRun:
		say("the bucket has no lasting copy of %s of those, which would be moved to %s", humanize.Comma(counts.SetAside), entry.Printable(keptFolder))
	case keptFolder != "":
		say("the bucket had no lasting copy of %s of those, now in %s", humanize.Comma(counts.SetAside), entry.Printable(keptFolder))
	}
	if failed > 0 {
		say("%s cannot be put back", Files(failed))
	}
}

func (e *Exact) describeCounts(counts exact.Counts) string {
	var parts []string
	for _, part := range []struct {
		action exact.Action
		count  int64
	}{{exact.Add, counts.Add}, {exact.Replace, counts.Replace}, {exact.Adjust, counts.Adjust}, {exact.Remove, counts.Remove}} {
		verb := pastTense[part.action]
		if e.Run.DryRun {
			verb = string(part.action)
		}
		if part.action == exact.Adjust {
			verb += " the attributes of"
		}
		if part.count > 0 {
			parts = append(parts, verb+" "+humanize.Comma(part.count))
		}
	}
	switch {
	case len(parts) == 0:
		return "nothing differs that can be put back"
	case e.Run.DryRun:
		return "files and folders: would " + strings.Join(parts, ", ")
	}
	return "files and folders: " + strings.Join(parts, ", ")
}
