// Package explain finds the jobs in whose sources a path lies, and prints what each says of it.
// The judgement itself is standing.Explainer's, which takes no lock and makes no request.
package explain

import (
	"strings"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/standing"
)

type explainLine struct {
	Type     string            `json:"type"`
	Job      string            `json:"job"`
	Path     entry.Path        `json:"path"`
	State    standing.Standing `json:"state"`
	Why      string            `json:"why"`
	Key      entry.Path        `json:"key,omitempty"`
	Size     int64             `json:"size,omitempty"`
	Checksum string            `json:"checksum,omitempty"`
	Uploaded time.Time         `json:"uploaded,omitzero"`
}

// Path takes the path as the user has written it.
func Path(console *report.Console, jobs []job.Known, written string, asLastRun bool) error {
	var elsewhere []string
	for _, known := range jobs {
		if known.Err != nil {
			return known.Err
		}
		path, inside := job.PathIn(known.Identity.Source, written, jobs)
		if !inside {
			elsewhere = append(elsewhere, known.Identity.Source)
			continue
		}
		explanation, err := known.Explain(path, asLastRun)
		if err != nil {
			return err
		}
		printExplanation(console, known.Name, path, &explanation)
	}
	if len(elsewhere) == len(jobs) {
		return entry.Refusal(written+" is in no job's source", "give a path under "+strings.Join(elsewhere, " or "))
	}
	return nil
}

func printExplanation(console *report.Console, name string, path entry.Path, explanation *standing.Explanation) {
	line := explainLine{Type: "explain", Job: name, Path: path, State: explanation.Standing, Why: explanation.Why}
	if record := explanation.Record; record.HasObject() {
		line.Key = entry.Path(record.Key)
		line.Size = record.Size
		line.Checksum = record.Checksum.String()
		line.Uploaded = record.Uploaded
	}
	if console.JSON {
		report.Emit(console, line)
		return
	}
	console.Printf("%s: %s: %s: %s", entry.Printable(name), path, line.State, entry.Printable(line.Why))
	if !line.Uploaded.IsZero() {
		console.Printf("  the destination has %s as %s since %s %s",
			report.Bytes(line.Size), line.Key, line.Uploaded.Format(time.DateTime), line.Checksum)
	}
}
