package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/verify"
)

// Verdict is the outcome of a job's comparison.
type Verdict struct {
	Type        string `json:"type"`
	Job         string `json:"job"`
	Source      string `json:"source"`
	Destination string `json:"destination"`
	Circumstances
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// ResumedFrom is the time of the oldest comparison that was taken over from an earlier run.
	ResumedFrom time.Time `json:"resumed_from,omitzero"`
	Deep        bool      `json:"deep"`
	// Verified is true if and only if the exit code for this job is 0.
	Verified bool `json:"verified"`
	// SourceChanged is nil if the comparison ended before it could tell.
	SourceChanged *bool `json:"source_changed,omitempty"`
	verify.Counts
	// LeftOut counts the excluded paths by their causes.
	LeftOut  map[string]int64 `json:"left_out,omitempty"`
	Repaired int64            `json:"repaired"`
	Seconds  float64          `json:"seconds"`
	Error    string           `json:"error,omitempty"`
}

// Circumstances are what a reader of the verdict must know, years later, to tell what it covers.
type Circumstances struct {
	Host           string   `json:"host,omitempty"`
	Version        string   `json:"version,omitempty"`
	SourceEndpoint string   `json:"source_endpoint,omitempty"`
	Endpoint       string   `json:"endpoint,omitempty"`
	Filters        *Filters `json:"filters,omitempty"`
}

// Filters are the settings that decide which paths are compared.
type Filters struct {
	Excludes         []string `json:"excludes,omitempty"`
	Includes         []string `json:"includes,omitempty"`
	ExcludeRegex     []string `json:"exclude_regex,omitempty"`
	IncludeRegex     []string `json:"include_regex,omitempty"`
	IgnoreEmptyFiles bool     `json:"ignore_empty_files,omitempty"`
	MinAgeSeconds    float64  `json:"min_age_seconds,omitempty"`
	Symlinks         string   `json:"symlinks,omitempty"`
}

// Summarize ends the job's output. An error says why the comparison did not get to its end.
func (v *Verification) Summarize(verdict Verdict, err error) {
	verdict.Ended = time.Now().UTC()
	took := verdict.Ended.Sub(verdict.Began).Round(time.Millisecond)
	verdict.Type = "summary"
	verdict.Job = v.Job
	verdict.Seconds = took.Seconds()
	verdict.LeftOut = v.leftOut
	verdict.ResumedFrom = v.oldest.UTC()
	if err != nil {
		v.Refuse(err)
		verdict.Error = entry.Explain(err)
	}
	if v.Saved != nil {
		Emit(v.Saved.Console, verdict)
	}
	if v.Console.JSON {
		Emit(v.Console, verdict)
	} else {
		v.Console.Printf("%s: %s; %s in %s", entry.Printable(v.Job), verdict.tally(), verdict.outcome(), took)
	}
}

func (v *Verdict) outcome() string {
	if v.Verified {
		return "verified"
	}
	return "NOT verified"
}

func (v *Verdict) tally() string {
	same := []string{Bytes(v.Bytes)}
	for _, proof := range slices.Sorted(maps.Keys(v.Proofs)) {
		same = append(same, fmt.Sprintf("%s by %s", humanize.Comma(v.Proofs[proof]), proof))
	}
	if v.Repaired > 0 {
		same = append(same, fmt.Sprintf("%d repaired", v.Repaired))
	}
	if v.Resumed > 0 {
		same = append(same, fmt.Sprintf("%d resumed from %s", v.Resumed, v.ResumedFrom.Format(time.RFC3339)))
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
	if v.Changed > 0 {
		text += fmt.Sprintf(", changed %d", v.Changed)
	}
	return text
}
