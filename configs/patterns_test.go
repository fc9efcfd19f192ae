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

func TestAnExcludeFileMayHaveAnyLineEnds(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\nb\r\n":         "a|b|",
		"a\rb":               "a|b",
		"a\r\r\nb":           "a|b",
		"Icon\r\r\nb":        "Icon[\r]|b",
		"Icon\r\nIcon[\r]\n": "Icon|Icon[\r]|",
	} {
		if got := strings.Join(patternLines(text), "|"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestPatternsThatWouldMatchNothingAreRefusedWhereTheyStand(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"rules": "# rsync\n- secret/\n", "stignore": "#include rules\n", "comment": "#include more\n",
		".stignore": "!docs\n*\n", "moved.stignore": "#include more\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for setting, want := range map[string]string{
		"excludes: secret, private":                  `line 4: excludes has commas and no brackets, so it would be one pattern; write excludes: ["secret","private"]`,
		"excludes:\n      secret\n      private":     "line 5: excludes has lines that YAML joins",
		"excludes:\n      - a\n        - b":          "line 5: excludes has lines that YAML joins",
		"includes: >\n      a\n      b":              "includes has lines that YAML joins",
		"includes: ['*.{jpg,png}']":                  "`*.jpg`, `*.png`",
		"excludes: |\n      a\n      b # private":    "ends in a comment",
		"excludeFrom: " + folder + "/rules":          "rules, line 2) is a rule of rclone or rsync",
		"excludeFrom: " + folder + "/.stignore":      "in reverse order",
		"excludeFrom: " + folder + "/moved.stignore": "takes in another file",
		"excludeFrom: " + folder + "/stignore":       "add " + folder + "/rules to excludeFrom",
	} {
		_, err := loadWritten(t, plainJob+"    "+setting+"\n", Flags{})
		wantRefusal(t, setting, err, want)
	}
	_, err := loadWritten(t, plainJob, Flags{Set: []string{"excludes=a,*.{tmp,bak}"}})
	wantRefusal(t, "braces in -D", err, "`*.tmp`, `*.bak`")

	for _, setting := range []string{`excludes: "Smith, John"`, "excludes:\n      - Smith, John\n      - a b", "excludeFrom: " + folder + "/comment"} {
		mustLoad(t, plainJob+"    "+setting+"\n", Flags{})
	}
}
