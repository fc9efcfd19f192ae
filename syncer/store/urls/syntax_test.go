package urls

import (
	"strings"
	"testing"

	"sync-agent/state/entry"
)

func TestLinesGiveTheirKeys(t *testing.T) {
	base := &Origin{Root: "/srv", Local: true}
	bucket := &Origin{Root: "s3://b/p/"}
	for _, c := range []struct {
		Syntax
		line, key, refusal string
	}{
		{line: "https://h/a/b%20c+d.txt?sig=1#top", key: "a/b c+d.txt"},
		{line: " HTTP://h/a//./b \t", key: "a//./b"},
		{line: `"https://h/a"` + "\t" + `"k\n"`, key: "k\n"},
		{line: "https://h/a b", key: "a b"},
		{line: "https://h/a?sig=1 key", refusal: "goes on"},
		{line: "https://h/a https://h/b", refusal: "goes on"},
		{line: "https://h/a\thttps://h/b?sig=1", refusal: "key is a URL"},
		{line: "https://h/a\tk\t12", refusal: "columns"},
		{line: "https://h/dir/", refusal: "slash"},
		{line: "https://h", refusal: "empty"},
		{line: strings.Repeat("/a", 2050), refusal: "longer than 4096 bytes"},
		{line: "ftp://h/a", refusal: "not an http"},
		{line: "url", refusal: "heading"},
		{Syntax: Syntax{Strip: 12}, line: "https://h/é/b%20c?sig=1", key: "b c"},
		{Syntax: Syntax{Strip: 8}, line: "https://u:word@h/a", refusal: "password"},
		{Syntax: Syntax{Strip: 99}, line: "https://h/a", refusal: "listStrip"},
		{line: "/srv/a", key: "srv/a"},
		{Syntax: Syntax{Strip: 5}, line: "/srv/a", key: "a"},
		{Syntax: Syntax{Base: base}, line: "./d/", key: "d/"},
		{Syntax: Syntax{Base: base}, line: "/srv/a", key: "a"},
		{Syntax: Syntax{Base: base}, line: "d/../../a", refusal: "leads out"},
		{line: "s3://b/p/a%20b", key: "p/a%20b"},
		{line: "m://b/p/a", key: "p/a"},
		{Syntax: Syntax{Base: bucket}, line: "s3://b/p/a", key: "a"},
		{Syntax: Syntax{Base: bucket}, line: "../a//b", key: "../a//b"},
	} {
		_, l, err := c.parse(c.line)
		switch {
		case c.refusal == "" && (err != nil || string(l.key) != c.key):
			t.Errorf("%q gives %q, %v; want %q", c.line, l.key, err, c.key)
		case c.refusal != "" && (err == nil || !strings.Contains(entry.Explain(err), c.refusal)):
			t.Errorf("%q gives %q, %v; want a refusal with %q", c.line, l.key, err, c.refusal)
		}
	}
}
