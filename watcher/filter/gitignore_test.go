package filter

import (
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func linesOf(text string) (patterns []Pattern) {
	for line := range strings.SplitSeq(text, "\n") {
		patterns = append(patterns, Pattern{Text: line, Origin: "test"})
	}
	return patterns
}

// wantVerdicts takes paths with "|" between them.
func wantVerdicts(t *testing.T, opts Options, leftOut, kept string) {
	t.Helper()
	f, err := New(opts)
	if err != nil {
		t.Errorf("%v: %v", opts, err)
		return
	}
	for want, paths := range map[bool]string{true: leftOut, false: kept} {
		for path := range strings.SplitSeq(paths, "|") {
			if got := f.Check(entry.Path(path)) != ""; got != want && path != "" {
				t.Errorf("with %v, %q is left out: %t, want %t", opts, path, got, want)
			}
		}
	}
}

// The verdicts are those of git check-ignore.
func TestExcludesMeanWhatTheyDoToGit(t *testing.T) {
	for _, test := range []struct{ patterns, leftOut, kept string }{
		{"bin", "bin|bin/|bin/x|a/bin/y", "binary|a/sbin|Bin"},
		{"/bin", "bin|bin/x", "a/bin/y"},
		{"bin/", "bin/|bin/x|a/bin/y", "bin|a/bin"},
		{"bin/*", "bin/x|bin/d/x|bin/.x", "bin/|a/bin/y"},
		{"a/b", "a/b|a/b/c", "x/a/b"},
		{"*.tmp", ".tmp|a.tmp|d/a.tmp|d.tmp/f|\xff.tmp|a\nb.tmp", "a.tmpx"},
		{"a?c", "abc|d/a.c", "a/c|ac"},
		{"**/a/b", "a/b|x/y/a/b", "a/x/b"},
		{"a/**", "a/b|a/b/c", "a/|a|x/a/b"},
		{"a/**/", "a/b/|a/b/c", "a/|a/f"},
		{"a/**/b", "a/b|a/x/y/b", "a/xb|ab"},
		{"a**b", "ab|axb", "a/b"},
		{"[a-c]x\n[!a-c]y\n[^a]z", "bx|dy|bz", "dx|ay|az"},
		{"f***\n***/g", "f|fx|g|a/b/g", "xf|xg"},
		{"a\xff", "a\xff", "a\xfe"},
		{"[[:digit:]]*", "1|d/2a", "a1|d"},
		{"{a,b}", "{a,b}", "a|b"},
		{"#a\n\\#b\n\\!c\n\\*", "#b|!c|*", "#a|c|x"},
		{"a  \nb\\ ", "a|b ", "a  |b"},
		{"*.log\n!keep.log", "a.log", "keep.log|d/keep.log"},
		{"!keep.log\n*.log", "keep.log", ""},
		{"d/\n!d/keep", "d/keep", ""},
		{"d/*\n!d/keep", "d/other", "d/keep|d/keep/f"},
		{"*\n!*/\n!*.c", "a.h|d/a.h", "a.c|d/|d/a.c"},
	} {
		wantVerdicts(t, Options{Excludes: linesOf(test.patterns)}, test.leftOut, test.kept)
	}
}

func TestAPatternMatchesWhatLooksTheSame(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	for _, test := range []struct{ patterns, leftOut, kept string }{
		{composed + "/", composed + "/f|" + decomposed + "/f", "cafe/f"},
		{"/" + decomposed + "/*.x", composed + "/a.x|" + decomposed + "/a.x", "cafe/a.x"},
		{"caf*\n!" + composed, "cafe", composed + "|" + decomposed},
		{"caf?\n[äö]", composed + "|" + decomposed + "|ä", "caf|ü"},
		{`ann\.ssh`, "ann.ssh|d/ann.ssh|ann/.ssh/id|d/ann/.ssh", "ann/|.ssh|annxssh"},
		{"  a\nb\t", "a|  a|b|b\t", " a"},
		{"/srv/" + decomposed + "/x", "x", "d/x"},
	} {
		wantVerdicts(t, Options{Roots: []string{"/srv/" + composed}, Excludes: linesOf(test.patterns)}, test.leftOut, test.kept)
	}
}

func TestAnAbsoluteExcludeNamesThatPath(t *testing.T) {
	excludes := linesOf("/srv/[p]/scratch/\n/srv/[p]/a [1]\n/srv/[p]/*.iso\n/srv/[p]x/y")
	wantVerdicts(t, Options{Roots: []string{"/srv/[p]"}, Excludes: excludes},
		"scratch/f|a [1]|a.iso", "d/scratch/f|d/a.iso|x/y|y")
}

func TestIncludesChooseFilesAndExcludesWin(t *testing.T) {
	wantVerdicts(t, Options{Includes: linesOf("*.jpg\n/docs/\n!*.bak"), Excludes: linesOf("secret*")},
		"a.txt|d/docs/a|docs/a.bak|secret.jpg|secrets/a.jpg", "a.jpg|d/|d/a.jpg|docs/d/a")
}

func TestAPatternThatCannotWorkIsRefused(t *testing.T) {
	for _, pattern := range []string{"a[", "[]", "[[:word:]]", `a\`, "/", "/srv/p/"} {
		if _, err := New(Options{Roots: []string{"/srv/p"}, Excludes: linesOf(pattern)}); entry.CureOf(err) == "" {
			t.Errorf("%q gives %v, want an error with a cure", pattern, err)
		}
	}
}

func TestAgeCountsFromTheCtimeIfTheMtimeIsAhead(t *testing.T) {
	now := time.Unix(1000, 0)
	for modified, want := range map[int64]int64{900: 960, 5000: 1050} {
		file := entry.Entry{Path: "f", ModTime: entry.Time{Sec: modified}, ChangeTime: entry.Time{Sec: 990}}
		if got := MinAge(time.Minute).Reached(&file, now).Unix(); got != want {
			t.Errorf("modified at %d, it is old enough at %d, want %d", modified, got, want)
		}
	}
}
