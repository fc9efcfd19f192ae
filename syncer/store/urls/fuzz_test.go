package urls

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// What agent list writes reads back exactly.
func FuzzInventoryLine(f *testing.F) {
	for _, piece := range []string{"", " ", "\t", "\n", "\r", `"`, `\`, "#", "/", "\xff", "é", "\uFEFF", "\u3000", "%41"} {
		f.Add(piece + "a" + piece + "b" + piece)
		f.Add(piece)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if len(key) > store.MaxKeyBytes || strings.Contains(key, "\x00") || webScheme.MatchString(key) {
			return // such a line fails by name
		}
		text := Line("s3://b/"+key, entry.Path(key))
		_, l, err := Syntax{}.parse(text)
		if err != nil || string(l.key) != key || l.target != key || strings.ContainsAny(text, "\r\n") {
			t.Errorf("%q gives %+v, %v", text, l, err)
		}
	})
}

// A URL's password and query reach neither its key nor an error.
func FuzzURLKeepsItsSecrets(f *testing.F) {
	f.Add("h/a%20b", "&x=1#top", uint8(0))
	f.Add("h/a", " key", uint8(12))
	f.Fuzz(func(t *testing.T, address, after string, strip uint8) {
		if strings.Contains(address, "\t") || strings.ContainsAny(address+after, "\r\nS") {
			return
		}
		_, l, err := Syntax{Strip: int(strip)}.parse("https://u:SECRET@" + address + "?sig=SECRET" + after)
		shown := string(l.key)
		if err != nil {
			shown = entry.Explain(err)
		}
		if strings.Contains(shown, "SECRET") {
			t.Errorf("the key is %q, and the error %v", l.key, err)
		}
	})
}

// Whatever a list holds, a line that is taken lies in listBase.
func FuzzList(f *testing.F) {
	f.Add("\uFEFFa/b\r\n# c\r./d/\t\"k\\n\"\n/srv/../etc/passwd\nhttps://h/a\ns3://b/k")
	f.Add("\xff\xfea\x00\n\x00")
	f.Fuzz(func(t *testing.T, text string) {
		table := memoryTable{}
		builder := newListBuilder(&Options{Syntax: Syntax{Base: &Origin{Root: "/srv", Local: true}}}, table)
		if err := builder.readLines(t.Context(), strings.NewReader(text), "/list", "list"); err != nil {
			return
		}
		if err := builder.flush(); err != nil {
			t.Fatal(err)
		}
		for key, values := range table {
			l := merge(entry.Path(key), values)
			inBase := filepath.IsLocal("./"+l.target) && !strings.Contains(l.target, "\x00")
			if l.flaw == nil && (!inBase || len(key) > store.MaxKeyBytes+1) {
				t.Errorf("took %+v", l)
			}
		}
	})
}

func FuzzContentRange(f *testing.F) {
	f.Add("bytes 5-9/10", uint16(5), uint16(100))
	f.Fuzz(func(t *testing.T, header string, offset, length uint16) {
		reply := &http.Response{
			StatusCode: http.StatusPartialContent, ContentLength: -1, Header: http.Header{"Content-Range": {header}},
		}
		if size, ok := sizeIfRange(reply, int64(offset), int(length)); ok && size <= int64(offset) {
			t.Errorf("a range from %d of %d bytes", offset, size)
		}
	})
}
