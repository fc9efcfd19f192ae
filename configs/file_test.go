package configs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

const plainJob = "jobs:\n  - source: tree\n    destination: s3://b/p\n"

func loadWritten(t *testing.T, text string, flags Flags) (*Config, error) {
	t.Helper()
	flags.File, flags.StateDir = filepath.Join(t.TempDir(), "config.yaml"), t.TempDir()
	if err := os.WriteFile(flags.File, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(flags)
}

func TestValuesStayAsTheyWereTyped(t *testing.T) {
	t.Setenv("TRICKY", "a: [b]")
	text := plainJob + `    excludes: [007, 2024-01-01, no, 1e3, Mixed, "${TRICKY}", "$${TRICKY}", $RECYCLE.BIN]` + "\n"
	want := []string{"007", "2024-01-01", "no", "1e3", "Mixed", "a: [b]", "${TRICKY}", "$RECYCLE.BIN", "a,b"}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		config, err := loadWritten(t, saved, Flags{Excludes: []string{"a,b"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := config.Jobs[0].Excludes; !slices.Equal(got, want) {
			t.Errorf("the excludes are %q, want %q", got, want)
		}
	}
}

func TestAJobIDIsTakenAsTyped(t *testing.T) {
	for _, id := range []string{"0012e45", "007", "No", "nas-1.projects_A", strings.Repeat("f", 32)} {
		config, err := loadWritten(t, plainJob+"    jobId: "+id+"\n", Flags{})
		if err != nil {
			t.Fatal(err)
		}
		if got := config.Jobs[0].JobID; got != id {
			t.Errorf("the ID is %q, want %q", got, id)
		}
	}
	for _, id := range []string{`""`, "two words", "a/b", "büro", strings.Repeat("f", 33)} {
		_, err := loadWritten(t, plainJob+"    jobId: "+id+"\n", Flags{})
		if err == nil || !strings.Contains(entry.Explain(err), "1 to 32") {
			t.Errorf("%s gives %v, want a refusal", id, err)
		}
	}
}

func TestAFilePastTheLimitsIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		plainJob + strings.Repeat("#", maxFileSize): "larger than 4 MiB",
		"jobs:\n  - &job {<<: *job}\n":              "more than a million values",
	} {
		if _, err := loadWritten(t, text, Flags{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q in it", err, says)
		}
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
		for _, text := range says {
			if err == nil || !strings.Contains(entry.Explain(err), text) {
				t.Errorf("%q gives %v, want %q in it", mistake, err, text)
			}
		}
	}
}

func TestRelativePathsStartAtTheFile(t *testing.T) {
	config, err := loadWritten(t, plainJob, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(config.Jobs[0].From.Path), "config.yaml")); err != nil {
		t.Errorf("the source %s is not beside the file", config.Jobs[0].From.Path)
	}
}
