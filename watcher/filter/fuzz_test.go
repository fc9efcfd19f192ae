package filter

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"sync-agent/state/entry"
)

func FuzzLiteralExcludesExactlyItsName(f *testing.F) {
	f.Add("a*[b]{c,d}", "a[b]c")
	f.Add("\xff **", "\xfe **")
	f.Add("[:digit:]", "1")
	f.Add("- (?d)a*, $HOME # \"＊\"", "x")
	f.Fuzz(func(t *testing.T, name, other string) {
		if name == "" || other == "" || name == "." || strings.ContainsAny(name+other, "/\x00\r\t%") {
			return
		}
		_, _ = New(Options{Excludes: []Pattern{{Text: name}}}) // as a pattern it may be refused, but no more
		filter, err := New(Options{Excludes: []Pattern{{Text: Literal(name)}}})
		if err != nil {
			t.Fatal(err)
		}
		if err := Vet(Pattern{Text: Literal(name)}, "/srv/files"); err != nil {
			t.Error(err)
		}
		excludes := func(path string) bool { return filter.Check(entry.Path(path)) != "" }
		if !excludes(name) || excludes(other) && norm.NFC.String(other) != norm.NFC.String(name) {
			t.Errorf("%q does not tell %q from %q", Literal(name), name, other)
		}
	})
}
