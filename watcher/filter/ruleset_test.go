package filter

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

// Indexing the rules never changes which of them decides.
func FuzzIndexedRulesDecideAsAllWould(f *testing.F) {
	const patterns = "*.txt\n!a/b.txt\n/a/*/c\n**/d/e\nf/\n!f*\n[a/]x\n*\\.y\n/src/a[1]/z\na/**"
	for _, subject := range []string{"a/b.txt", "x/.txt", "a/b/c", "q/d/e", "q/f/", "ax", "k.y", "a[1]/z", "a/", "/a//b"} {
		f.Add(patterns, subject)
	}
	f.Fuzz(func(t *testing.T, patterns, subject string) {
		var lines []Pattern
		for line := range strings.SplitSeq(patterns, "\n") {
			lines = append(lines, Pattern{Text: line})
		}
		rules, err := compile(lines, []string{"/src"})
		if err != nil || subject == "" {
			return
		}
		path := entry.Path(distinct(subject))
		want := len(rules) - 1
		for want >= 0 && !rules[want].matches(path) {
			want--
		}
		if got := new(newRuleSet(rules)).last(path); got != want {
			t.Errorf("rule %d decides, and not %d", got, want)
		}
	})
}

func TestALongListOfExcludesIsNotTriedOneByOne(t *testing.T) {
	var lines []Pattern
	for i := range 100 {
		for _, form := range []string{"/src/d/%d", "/d/%d/*.log", "name%d", "**/cache%d/", "*.e%d"} {
			lines = append(lines, Pattern{Text: fmt.Sprintf(form, i)})
		}
	}
	filter, err := New(Options{Roots: []string{"/src"}, Excludes: lines})
	if err != nil {
		t.Fatal(err)
	}
	for part, rules := range filter.excludes.index {
		if len(rules) > 3 {
			t.Errorf("%d rules are tried for %+v", len(rules), part)
		}
	}
}
