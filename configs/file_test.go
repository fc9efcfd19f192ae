package configs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestValuesStayAsTheyWereTyped(t *testing.T) {
	t.Setenv("TRICKY", "a: [b]")
	text := plainJob + `    excludes: [007, 2024-01-01, no, 1e3, Mixed, "${TRICKY}", "$${TRICKY}", $RECYCLE.BIN]` + "\n"
	want := []string{"007", "2024-01-01", "no", "1e3", "Mixed", "a: [b]", "${TRICKY}", "$RECYCLE.BIN", "a,b"}
	savedOnWindows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	for _, saved := range []string{text, savedOnWindows} {
		config := mustLoad(t, saved, Flags{Excludes: []string{"a,b"}})
		if got := config.Jobs[0].Excludes; !slices.Equal(got, want) {
			t.Errorf("the excludes are %q, want %q", got, want)
		}
	}
}

func TestAJobIDIsTakenAsTyped(t *testing.T) {
	for _, id := range []string{"0012e45", "007", "No", "nas-1.projects_A", strings.Repeat("f", 32)} {
		config := mustLoad(t, plainJob+"    jobId: "+id+"\n", Flags{})
		if got := config.Jobs[0].JobID; got != id {
			t.Errorf("the ID is %q, want %q", got, id)
		}
	}
	for _, id := range []string{`""`, "two words", "a/b", "büro", strings.Repeat("f", 33)} {
		_, err := loadWritten(t, plainJob+"    jobId: "+id+"\n", Flags{})
		wantRefusal(t, id, err, "line 4", "1 to 32")
	}
}

func TestAFilePastTheLimitsIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		plainJob + strings.Repeat("#", maxFileSize): "larger than 4 MiB",
		"jobs:\n  - &job {<<: *job}\n":              "more than a million values",
	} {
		_, err := loadWritten(t, text, Flags{})
		wantRefusal(t, text[:20], err, says)
	}
}

func TestAMistakeInTheFileIsNamedWithItsPlace(t *testing.T) {
	for mistake, says := range map[string][]string{
		"    exclude: [a]":                            {"line 4", `"excludes"`},
		"excludes: [a]":                               {"line 4", "indentation"},
		"    excludes: [a]\n    excludes: [b]":        {"line 5", "twice"},
		"    excludes:\n      - *.tmp":                {"line 5", "quote"},
		"    excludes:\n      - !keep":                {"line 5", "quote"},
		"    excludes:\n      - #name#":               {"line 5", "quote"},
		"    excludes: ['${NOT_SET_ANYWHERE}']":       {"line 4", "NOT_SET_ANYWHERE"},
		"    partSize: 64":                            {"line 4", "unit"},
		"    partSize: 1MiB":                          {"partSize", "5MiB"},
		"    settle: 5":                               {"line 4", "unit"},
		"    overwrite: true":                         {"line 4", "safe, always, newer, never"},
		"    ignoreModifiedTimeLessThanSeconds: -1":   {"line 4", "whole number"},
		"    nameEncoding: klingon":                   {"klingon", "gbk"},
		"  - {source: tree, destination: 's3://b/q'}": {"two jobs", "tree"},
		"---\n" + plainJob:                            {"more than one"},
	} {
		_, err := loadWritten(t, plainJob+mistake+"\n", Flags{})
		wantRefusal(t, mistake, err, says...)
	}
}

func TestRelativePathsStartAtTheFile(t *testing.T) {
	source := mustLoad(t, plainJob, Flags{}).Jobs[0].From.Path
	if _, err := os.Stat(filepath.Join(filepath.Dir(source), "config.yaml")); err != nil {
		t.Errorf("the source %s is not beside the file", source)
	}
}

func TestAJobsOwnKeysReplaceThoseMergedIn(t *testing.T) {
	config := mustLoad(t, `
jobs:
  - &first {name: a, source: /a, destination: /to/a, retries: 2, concurrency: 3}
  - {NAME: b, Concurrency: 010, <<: *first}
`, Flags{})
	job := config.Jobs[1]
	if job.Name != "b" || job.Retries != 2 || job.Concurrency != 10 {
		t.Errorf("the second job is %+v", job.Settings)
	}
}
