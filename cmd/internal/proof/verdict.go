package proof

import (
	"errors"
	"os"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/verify"
	"sync-agent/watcher/filter"
)

// Ending is what decides a verdict besides its counts.
type Ending struct {
	Mirror  bool
	Started bool
	Err     error
}

// judge returns an error where the counts alone do not say why the copy is not verified.
func (e Ending) judge(counts *verify.Counts) (verified bool, err error) {
	switch {
	case e.Err != nil:
		return false, e.Err
	case counts.Found == 0 && counts.Extra > 0:
		return false, entry.Refusal("the source has no files, and the destination has", "check the source's path, and that it is mounted")
	case counts.Faults() > 0:
		return false, nil
	case counts.Proven() == 0 && counts.Excluded > 0:
		return false, entry.Refusal("nothing was compared: the source has no files that pass the filters",
			"check the source's path and the filters; -v says what each left out")
	case counts.Proven() == 0:
		return false, entry.Refusal("nothing was compared: the source has no files", "check the source's path, and that it is mounted")
	}
	// A job that keeps what was deleted has extra objects by design.
	return counts.Extra == 0 || !e.Mirror, nil
}

// Conclude judges a comparison and tells the outcome.
func Conclude(to *report.Verification, verdict report.Verdict, end Ending) report.Exit {
	verified, err := end.judge(&verdict.Counts)
	verdict.Verified = verified
	if sourceChanged := verdict.Changed > verdict.ChangedAtDestination; sourceChanged || end.Err == nil {
		verdict.SourceChanged = &sourceChanged
	}
	if end.Started {
		to.Summarize(verdict, err)
	} else {
		to.Refuse(err)
	}
	return end.Exit(&verdict.Counts)
}

// Exit is the code of a comparison with those counts.
func (e Ending) Exit(counts *verify.Counts) report.Exit {
	switch verified, err := e.judge(counts); {
	case verified:
		return report.Done
	case !e.Started, errors.Is(err, state.ErrState):
		return report.CouldNotRun
	}
	return report.Incomplete
}

func circumstancesOf(w *job.Wiring, version string) report.Circumstances {
	host, _ := os.Hostname() // a report without one is still worth having
	sourceEndpoint, endpoint := w.Services()
	rules := &w.Rules
	return report.Circumstances{
		Host:           host,
		Version:        version,
		SourceEndpoint: sourceEndpoint,
		Endpoint:       endpoint,
		Filters: &report.Filters{
			Excludes:         textsOf(rules.Filter.Excludes),
			Includes:         textsOf(rules.Filter.Includes),
			ExcludeRegex:     rules.Filter.ExcludeRegex,
			IncludeRegex:     rules.Filter.IncludeRegex,
			IgnoreEmptyFiles: rules.Filter.IgnoreEmpty,
			MinAgeSeconds:    time.Duration(rules.MinAge).Seconds(),
			Symlinks:         string(rules.Links),
		},
	}
}

func textsOf(patterns []filter.Pattern) (texts []string) {
	for _, pattern := range patterns {
		texts = append(texts, pattern.Text)
	}
	return texts
}
