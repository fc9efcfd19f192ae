package urls

import (
	"net/http"
	"path/filepath"
	"slices"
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
		if err != nil && strings.Contains(entry.Explain(err), "SECRET") || err == nil && strings.Contains(string(l.key), "SECRET") {
			t.Errorf("the key is %q, and the error %v", l.key, err)
		}
	})
}

type memoryTable map[string][]string

func (m memoryTable) Add(pairs ...[2]string) error {
	for _, pair := range pairs {
		m[pair[0]] = append(m[pair[0]], pair[1])
	}
	return nil
}

func (m memoryTable) Get(key string) ([]string, error)      { return m[key], nil }
func (memoryTable) Each(func(string, []string) error) error { return nil }
func (memoryTable) Close() error                            { return nil }

// Whatever a list holds, a line that is taken lies in listBase.
func FuzzList(f *testing.F) {
	f.Add("\uFEFFa/b\r\n# c\r./d/\t\"k\\n\"\n/srv/../etc/passwd\nhttps://h/a\ns3://b/k")
	f.Add("\xff\xfea\x00\n\x00")
	f.Fuzz(func(t *testing.T, text string) {
		base, table := Origin{Root: "/srv", Local: true}, memoryTable{}
		source, read := &Source{Options: Options{Syntax: Syntax{Base: &base}}}, &list{Table: table, origin: base, begun: true}
		if source.readLines(t.Context(), read, strings.NewReader(text), "/list", "list") != nil || source.store(read) != nil {
			return
		}
		for key, packed := range table {
			l := settle(entry.Path(key), slices.Sorted(slices.Values(packed)))
			if l.flaw == nil && (!filepath.IsLocal("./"+l.target) || strings.Contains(l.target, "\x00") || len(key) > store.MaxKeyBytes+1) {
				t.Errorf("took %+v", l)
			}
		}
	})
}

func FuzzContentRange(f *testing.F) {
	f.Add("bytes 5-9/10", uint16(5), uint16(100))
	f.Fuzz(func(t *testing.T, header string, offset, length uint16) {
		reply := &http.Response{StatusCode: http.StatusPartialContent, ContentLength: -1, Header: http.Header{"Content-Range": {header}}}
		if size, ok := sizeIfRange(reply, int64(offset), int(length)); ok && size <= int64(offset) {
			t.Errorf("a range from %d of %d bytes", offset, size)
		}
	})
}
