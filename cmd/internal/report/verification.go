package report

import (
	"encoding/hex"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/verify"
)

// Verification prints one job's comparison: its findings as they come, and then its summary.
type Verification struct {
	Console *Console
	Saved   *Draft // gets what --json -v prints; may be nil
	Job     string

	checked atomic.Int64

	mu      sync.Mutex
	leftOut map[string]int64 // by the cause
	oldest  time.Time        // of the comparisons that an earlier run has made
}

type findingLine struct {
	Type       string         `json:"type"`
	Job        string         `json:"job"`
	Status     verify.Result  `json:"status"`
	Path       entry.Path     `json:"path"`
	Key        entry.Path     `json:"key,omitempty"`
	Size       int64          `json:"size"`
	Proof      identity.Proof `json:"proof,omitempty"`
	Restore    verify.Restore `json:"restore,omitempty"`
	Change     verify.Change  `json:"change,omitempty"`
	SHA256     string         `json:"sha256,omitempty"`
	Modified   string         `json:"modified,omitempty"`
	ETag       string         `json:"etag,omitempty"`
	VersionID  string         `json:"version_id,omitempty"`
	SourceETag string         `json:"source_etag,omitempty"`
	Compared   string         `json:"compared,omitempty"`
	Resumed    bool           `json:"resumed,omitempty"`
	Cause      string         `json:"cause,omitempty"`
	Cure       string         `json:"cure,omitempty"`
}

// Repaired is the status of a path that was wrong, and was the same once it had been sent again.
const Repaired verify.Result = "repaired"

// Noteworthy findings are shown without -v.
func Noteworthy(f *verify.Finding) bool {
	return f.Result != verify.Same && f.Result != verify.Excluded
}

func (v *Verification) Found(f *verify.Finding) {
	v.checked.Add(1)
	v.tally(f)
	c := v.Console
	if v.Saved != nil {
		Emit(v.Saved.Console, v.lineOf(f))
	}
	switch {
	case !c.Verbose && !Noteworthy(f):
	case c.JSON:
		Emit(c, v.lineOf(f))
	case f.Err != nil:
		c.Printf("[%s] %s: %s", f.Result, f.Path, entry.Explain(f.Err))
	case f.Proof != "":
		c.Printf("[%s] %s (by %s)", f.Result, f.Path, f.Proof)
	default:
		c.Printf("[%s] %s", f.Result, f.Path)
	}
}

// tally keeps what the summary tells besides the counts.
func (v *Verification) tally(f *verify.Finding) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if f.Result == verify.Excluded && f.Err != nil {
		if v.leftOut == nil {
			v.leftOut = map[string]int64{}
		}
		v.leftOut[f.Err.Error()]++
	}
	if f.Evidence.Resumed && (v.oldest.IsZero() || f.Evidence.Compared.Before(v.oldest)) {
		v.oldest = f.Evidence.Compared
	}
}

func (v *Verification) lineOf(f *verify.Finding) findingLine {
	evidence := &f.Evidence
	line := findingLine{
		Type:       "file",
		Job:        v.Job,
		Status:     f.Result,
		Path:       f.Path,
		Key:        entry.Path(f.Key),
		Size:       f.Size,
		Proof:      f.Proof,
		Restore:    f.Restore,
		Change:     f.Change,
		SHA256:     hex.EncodeToString(evidence.SHA256),
		Modified:   timestamp(evidence.ModTime),
		ETag:       evidence.ETag,
		VersionID:  evidence.VersionID,
		SourceETag: evidence.SourceETag,
		Compared:   timestamp(evidence.Compared),
		Resumed:    evidence.Resumed,
	}
	if f.Err != nil {
		line.Cause = f.Err.Error()
		line.Cure = entry.CureOf(f.Err)
	}
	return line
}

// timestamp is empty for no time. A file may be dated past the year 9999, which encoding/json would refuse.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// Gauge shows a comparison's progress, which began then, as that of a run.
func (v *Verification) Gauge(progress *verify.Progress, began time.Time) Gauge {
	spared := func() (files, bytes int64) { return progress.SparedFiles.Load(), progress.SparedBytes.Load() }
	return Gauge{Job: v.Job, Spared: spared, Live: func() *syncer.Live {
		live := &syncer.Live{Began: began, Scanning: progress.Listing.Load()}
		done := progress.DoneFiles.Load()
		live.Counts.Found = done
		live.Counts.OK = done
		live.Counts.Bytes = progress.ComparedBytes.Load()
		live.Outstanding = progress.Files.Load() - done
		live.DoneBytes = progress.DoneBytes.Load()
		live.QueuedBytes = progress.Bytes.Load()
		return live
	}}
}

// ShowProgress writes a line now and then, until stop is called. It is for a log that several comparisons share.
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
