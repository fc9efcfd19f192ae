package configs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

func TestAPatternThatLooksLikeJSONStaysAPattern(t *testing.T) {
	set := []string{"excludes=null", "excludes=[1]", `excludes=["a,b"]`, "name=a\u200db"}
	config := mustLoad(t, plainJob, Flags{Set: set})
	if got := strings.Join(config.Jobs[0].Excludes, " "); got != "null [1] a,b" {
		t.Errorf("the excludes are %q", got)
	}
}

func TestAnExcludeFileThatIsNotUTF8IsDecodedOrRefused(t *testing.T) {
	list := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(list, []byte("# r\xe9sum\xe9s\ncaf\xe9/\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := Flags{Set: []string{"excludeFrom=" + list}}
	_, err := loadWritten(t, plainJob, flags)
	wantRefusal(t, "a list in Latin-1", err, "line 2 is not UTF-8")
	config := mustLoad(t, plainJob+"    nameEncoding: latin1\n", flags)
	rules, err := filter.New(filter.Options{Excludes: config.Jobs[0].ExcludePatterns, NameEncoding: "latin1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []entry.Path{"café/menu", "caf\xe9/menu"} {
		if rules.Check(path) == "" {
			t.Errorf("%s is not excluded", path)
		}
	}
}
