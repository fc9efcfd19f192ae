package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/verify"
)

// Verification prints one job's comparison: its findings as they come, and then its summary.
type Verification struct {
	Console *Console
	Saved   *Draft // gets what --json prints; may be nil
	Job     string

	checked atomic.Int64
}

type findingLine struct {
	Type    string         `json:"type"`
	Job     string         `json:"job"`
	Status  verify.Result  `json:"status"`
	Path    entry.Path     `json:"path"`
	Key     entry.Path     `json:"key,omitempty"`
	Size    int64          `json:"size"`
	Proof   identity.Proof `json:"proof,omitempty"`
	Restore verify.Restore `json:"restore,omitempty"`
	Cause   string         `json:"cause,omitempty"`
	Cure    string         `json:"cure,omitempty"`
}

// Repaired is the status of a path that was wrong, and was the same once it had been sent again.
const Repaired verify.Result = "repaired"

// Noteworthy findings are shown without -v.
func Noteworthy(f *verify.Finding) bool {
	return f.Result != verify.Same && f.Result != verify.Excluded
}

func (v *Verification) Found(f *verify.Finding) {
	v.checked.Add(1)
	c := v.Console
	if !c.Verbose && !Noteworthy(f) {
		return
	}
	line := findingLine{
		Type:    "file",
		Job:     v.Job,
		Status:  f.Result,
		Path:    f.Path,
		Key:     entry.Path(f.Key),
		Size:    f.Size,
		Proof:   f.Proof,
		Restore: f.Restore,
	}
	text := fmt.Sprintf("[%s] %s", f.Result, f.Path)
	if f.Err != nil {
		line.Cause = f.Err.Error()
		line.Cure = entry.CureOf(f.Err)
		text += ": " + entry.Explain(f.Err)
	} else if f.Proof != "" {
		text += " (by " + string(f.Proof) + ")"
	}
	printAndSave(v, line, text)
}

func printAndSave[T any](v *Verification, line T, text string) {
	if v.Saved != nil {
		Emit(v.Saved.Console, line)
	}
	if v.Console.JSON {
		Emit(v.Console, line)
	} else {
		v.Console.Printf("%s", text)
	}
}

// ShowProgress writes a line now and then, until stop is called.
func (v *Verification) ShowProgress() (stop func()) {
	return every(plainInterval, func() {
		v.Console.Logf("%s: %s looked at", entry.Printable(v.Job), Files(v.checked.Load()))
		_ = v.Console.Flush() // the last Flush reports a failure
	})
}

// Warn prints what is no fault, but must be known before a restore.
func (v *Verification) Warn(err error) {
	v.Console.Logf("%s: %s", entry.Printable(v.Job), entry.Explain(err))
}

// Refuse prints why a comparison could not begin, or go on.
func (v *Verification) Refuse(err error) {
	v.Console.Error(v.Job, err)
	if v.Saved != nil {
		Emit(v.Saved.Console, errorLine{Type: "error", Job: v.Job, Cause: err.Error(), Cure: entry.CureOf(err)})
	}
}

// Verdict is the outcome of a job's comparison.
type Verdict struct {
	Type        string    `json:"type"`
	Job         string    `json:"job"`
	Source      string    `json:"source"`
	Destination string    `json:"destination"`
	Began       time.Time `json:"began"`
	Deep        bool      `json:"deep"`
	// Verified is true if and only if the exit code for this job is 0.
	Verified bool `json:"verified"`
	verify.Counts
	Repaired int64   `json:"repaired"`
	Seconds  float64 `json:"seconds"`
	Error    string  `json:"error,omitempty"`
}

// Summarize ends the job's output. An error says why the comparison did not get to its end.
func (v *Verification) Summarize(verdict Verdict, err error) {
	took := time.Since(verdict.Began).Round(time.Millisecond)
	verdict.Type = "summary"
	verdict.Job = v.Job
	verdict.Seconds = took.Seconds()
	if err != nil {
		v.Refuse(err)
		verdict.Error = entry.Explain(err)
	}
	printAndSave(v, verdict, fmt.Sprintf("%s: %s; %s in %s", entry.Printable(v.Job), verdict.tally(), verdict.outcome(), took))
}

func (v *Verdict) outcome() string {
	switch {
	case !v.Verified:
		return "NOT verified"
	case v.Same == 0:
		return "no file to compare,"
	}
	return "verified"
}

func (v *Verdict) tally() string {
	same := []string{Bytes(v.Bytes)}
	for _, proof := range slices.Sorted(maps.Keys(v.Proofs)) {
		same = append(same, fmt.Sprintf("%s by %s", humanize.Comma(v.Proofs[proof]), proof))
	}
	if v.Repaired > 0 {
		same = append(same, fmt.Sprintf("%d repaired", v.Repaired))
	}
	text := fmt.Sprintf("found %d, same %d (%s), missing %d, different %d, unverified %d, excluded %d",
		v.Found, v.Same, strings.Join(same, ", "), v.Missing, v.Different, v.Unverified, v.Excluded)
	if v.TooYoung > 0 {
		text += fmt.Sprintf(", too_young %d", v.TooYoung)
	}
	text += fmt.Sprintf(", extra %d", v.Extra)
	if v.ExtraRestored > 0 {
		text += fmt.Sprintf(" (a restore brings back %d)", v.ExtraRestored)
	}
	if v.CatalogFaults > 0 {
		text += fmt.Sprintf(", catalog_faults %d", v.CatalogFaults)
	}
	return text
}
