package rig

import (
	"encoding/json"
	"strings"
	"testing"
)

// Result is what a finished run left. Its Want methods fail the test, and can be chained.
type Result struct {
	Stdout, Stderr string
	Exit           int // -1 after a fatal signal

	t testing.TB
}

// Counts are the outcomes of a run's files.
type Counts struct {
	OK                int `json:"ok"`
	Skip              int `json:"skip"`
	ConditionNotMatch int `json:"condition_not_match"`
	Vanished          int `json:"vanished"`
	Fail              int `json:"fail"`
	Pending           int `json:"pending"`
	Deleted           int `json:"deleted"`
}

// Summary is the line that ends a run with --json.
type Summary struct {
	Counts
	Job     string  `json:"job"`
	Found   int     `json:"found"`
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
}

// FileLine is what --json prints of one file.
type FileLine struct{ Job, Status, Path, Key, Detail, Cause, Cure string }

func (r Result) WantExit(code int) Result {
	r.t.Helper()
	if r.Exit != code {
		r.t.Fatalf("exit code %d, want %d", r.Exit, code)
	}
	return r
}

// WantCounts compares every count of the summary.
func (r Result) WantCounts(want Counts) Result {
	r.t.Helper()
	if got := r.Summary().Counts; got != want {
		r.t.Fatalf("counts are\n%+v, want\n%+v", got, want)
	}
	return r
}

// WantFailure requires a failure of the path, with a cure and a cause that has the text.
func (r Result) WantFailure(path, cause string) Result {
	r.t.Helper()
	for _, line := range Lines[FileLine](r, "file") {
		if line.Status == "fail" && line.Path == path && strings.Contains(line.Cause, cause) && line.Cure != "" {
			return r
		}
	}
	r.t.Fatalf("no failure of %q with a cure and the cause %q", path, cause)
	return r
}

// WantStdout requires each of the texts on stdout.
func (r Result) WantStdout(texts ...string) Result {
	r.t.Helper()
	return r.wantIn("stdout", r.Stdout, texts)
}

// WantStderr requires each of the texts on stderr.
func (r Result) WantStderr(texts ...string) Result {
	r.t.Helper()
	return r.wantIn("stderr", r.Stderr, texts)
}

func (r Result) wantIn(stream, output string, texts []string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Fatalf("%s lacks %q", stream, text)
		}
	}
	return r
}

// Summary returns the summary of a run of one job, having checked that its counts add up.
func (r Result) Summary() Summary {
	r.t.Helper()
	summaries := Lines[Summary](r, "summary")
	if len(summaries) != 1 {
		r.t.Fatalf("stdout has %d summaries, want one", len(summaries))
	}
	s := summaries[0]
	if s.Found != s.OK+s.Skip+s.ConditionNotMatch+s.Vanished+s.Fail+s.Pending {
		r.t.Fatalf("found is not the sum of the counts: %+v", s)
	}
	return s
}

// Lines decodes the lines of stdout that have the given "type". Every line must be a JSON object.
func Lines[T any](r Result, lineType string) []T {
	r.t.Helper()
	var values []T
	for line := range strings.Lines(r.Stdout) {
		var head struct{ Type string }
		if err := json.Unmarshal([]byte(line), &head); err != nil {
			r.t.Fatalf("stdout has the line %q: %v", line, err)
		}
		if head.Type == lineType {
			var value T
			Must(r.t, json.Unmarshal([]byte(line), &value))
			values = append(values, value)
		}
	}
	return values
}
