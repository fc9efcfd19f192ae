package filter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

const vettedRoot = "/home/ann"

func TestALineThatWasMeantOtherwiseIsRefusedWithOurSpelling(t *testing.T) {
	t.Setenv("HOME", vettedRoot)
	t.Setenv("TOKEN", "hunter2")
	for line, want := range map[string]string{
		"- secret/":              "write `secret/`; if it is meant as written, write `-\\ secret/`",
		"-  secret/":             "write `secret/`",
		"+\t*.jpg":               "write `!*.jpg`",
		"-*.tmp":                 "write `*.tmp`",
		"+/docs/*":               "write `!/docs/*`",
		"--exclude='a b'":        "write `a b`",
		"! keep":                 "write `!keep`",
		"*.(jpg|png)":            "excludeRegex",
		"*.{tmp}":                "write `*.tmp`",
		"$$RECYCLE.BIN":          "write `$RECYCLE.BIN`",
		"/home/$USER":            "has a variable",
		"$XDG_CACHE_HOME":        "has a variable",
		"${XDG_CACHE_HOME}":      "has a variable",
		`.\.git`:                 "write `./.git`",
		"home/ann/.cache":        "write `/.cache`; if it is meant as written, write `./home/ann/.cache`",
		"home/*/.cache/*":        "write `/.cache/*`",
		"+ *.jpg":                "write `!*.jpg`",
		"exclude .cache":         "write `.cache`",
		": .rsync-filter":        "agent config convert",
		"(?d).DS_Store":          "write `.DS_Store`",
		"(?d)(?i)a.db":           "write `[aA].[dD][bB]`",
		"// caches":              "write `# caches`",
		"sh:**/.cache":           "write `**/.cache`",
		"$HOME/.ssh":             "write `/home/ann/.ssh`",
		"~/.ssh":                 "write `/home/ann/.ssh`",
		"/srv/$TOKEN/keys":       "write `/srv/VALUE-OF-TOKEN/keys`",
		"${project}/keys":        "has a variable",
		"*.{tmp,bak}":            "of its own: `*.tmp`, `*.bak`; if it is meant as written, write `*.\\{tmp,bak}`",
		"!{a,b{1,2}}/":           "`!a/`, `!b1/`",
		"secret/ # note":         "write `secret/`",
		"*.tmp\t#2":              "write `*.tmp`",
		"secret/, x.tmp":         "`secret/`, `x.tmp`",
		"*.tmp;*.bak":            "`*.tmp`, `*.bak`",
		"*.tmp，*.bak":            "`*.tmp`, `*.bak`",
		"node_modules, .git":     "`node_modules`, `.git`",
		"*.tmp *.bak":            "`*.tmp`, `*.bak`",
		`"My Documents/"`:        "write `My Documents/`",
		`private\keys\*`:         "write `private/keys/*`; if it is meant as written, write `private[k]eys[*]`",
		`^secret`:                "excludeRegex",
		`.*\.tmp`:                "excludeRegex",
		`\.tmp$`:                 "excludeRegex",
		"a//b/":                  "write `a/b/`",
		"../secret":              "or . or .. for one",
		"secret/\u00a0":          "write `secret/`",
		"\ufeff*.tmp":            "write `*.tmp`",
		"＊.tmp":                  "write `*.tmp`",
		"/home/*/.cache":         "write `/.cache`; if it is meant as written, write `./home/*/.cache`",
		"/home/**/node_modules/": "write `**/node_modules/`",
	} {
		err := Vet(Pattern{Text: line, Origin: "list, line 3"}, vettedRoot)
		if err == nil {
			t.Errorf("%q is accepted", line)
			continue
		}
		message := entry.Explain(err)
		if !strings.Contains(message, want) || !strings.Contains(message, "list, line 3") || strings.Contains(message, "hunter2") {
			t.Errorf("%q gives %s, want %s in it", line, message, want)
		}
	}
}

func TestOrdinaryLinesAreAccepted(t *testing.T) {
	for _, line := range []string{
		"$RECYCLE.BIN/", "$tf/", "C$/", "~$*", "*~", "*.$$$", "*,v", "*.py,cover", `\#*\#`, `.\#*`, `*\.log`, "Icon[\r]", "-v", "*.sln.docstates",
		"Smith, John/", "Project #1/", "Copy of *.doc", "*- [Bb]ackup ([0-9]).rdl", "{0F1E-22}/", "merge notes.txt", "*.egg-info/", "./build",
		"# - a comment, {a,b}", "", "报告　草稿.doc", "/home/ann/.cache", "/home/bob/.cache", "/home/*", "/*/*/tmp", "!/docs/**/*.pdf",
		`package-lock\.json`, `js/a\.min\.js`, "+package/", "-*", "Icon[^!-~]", "*.synctex(busy)", "${project.build.directory}", "./home/ann/a",
	} {
		if err := Vet(Pattern{Text: line}, vettedRoot); err != nil {
			t.Error(entry.Explain(err))
		}
	}
}

func TestAPatternForAFolderOfTheSourceIsNotTakenForItsPath(t *testing.T) {
	root := filepath.Join(t.TempDir(), "site")
	top := strings.Split(root, "/")[1]
	pattern := Pattern{Text: "/" + top + "/**/*.csv"}
	if Vet(pattern, root) == nil {
		t.Errorf("%q is accepted, though the source has no such folder", pattern.Text)
	}
	if err := os.MkdirAll(filepath.Join(root, top), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := Vet(pattern, root); err != nil {
		t.Error(err)
	}
}

// The cure for a line that is meant as written must end the refusals, and match what the line does.
func FuzzALineAsWrittenIsAcceptedAndMeansTheSame(f *testing.F) {
	f.Add("- a, .b # c", "- a, .b # c")
	f.Add(`a\b*\*`, "abc*")
	f.Add("{a,b}/../$HOME", "{a,b}/../$HOME")
	f.Add("[a/b, *.c", "x")
	f.Fuzz(func(t *testing.T, line, path string) {
		original, err := New(Options{Excludes: []Pattern{{Text: line}}})
		if err != nil || line != (Pattern{Text: line}).line() || strings.HasPrefix(line, "!") {
			return
		}
		escaped := Pattern{Text: AsWritten(line)}
		if err := Vet(escaped, ""); err != nil {
			t.Error(err)
		}
		cured, err := New(Options{Excludes: []Pattern{escaped}})
		if err != nil {
			t.Fatal(err)
		}
		if (original.Check(entry.Path(path)) == "") != (cured.Check(entry.Path(path)) == "") {
			t.Errorf("%q and %q differ on %q", line, escaped.Text, path)
		}
	})
}
