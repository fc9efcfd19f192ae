package configs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

const plainJob = "jobs:\n  - source: tree\n    destination: s3://b/p\n"

// loadWritten loads a config file with the given text.
func loadWritten(t *testing.T, text string, flags Flags) (*Config, error) {
	t.Helper()
	flags.File = filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(flags.File, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(flags)
}

func mustLoad(t *testing.T, text string, flags Flags) *Config {
	t.Helper()
	config, err := loadWritten(t, text, flags)
	if err != nil {
		t.Fatal(entry.Explain(err))
	}
	return config
}

// wantRefusal checks that the error's cause and cure together hold each of the phrases.
func wantRefusal(t *testing.T, input string, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("%q is accepted", input)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(entry.Explain(err), phrase) {
			t.Errorf("%q gives %q, want %q in it", input, entry.Explain(err), phrase)
		}
	}
}
