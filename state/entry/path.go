package entry

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Path names something in a source: bytes, relative to the root, with slashes.
// The root is empty and every other directory ends in a slash. A bucket's keys
// are paths too, so a path is never cleaned.
type Path string

const Root Path = ""

// Key names an object, relative to its location's prefix.
type Key string

func (p Path) IsDir() bool { return p == Root || p[len(p)-1] == '/' }

// Split gives the directory that lists p, and p's name there. A directory lists
// itself, under the empty name.
func (p Path) Split() (dir Path, name string) {
	cut := strings.LastIndexByte(string(p), '/') + 1
	return p[:cut], string(p[cut:])
}

// Parent is the directory above p. The root is its own parent.
func (p Path) Parent() Path {
	dir, _ := p.Bare().Split()
	return dir
}

// Bare is p without a directory's final slash.
func (p Path) Bare() Path { return Path(strings.TrimSuffix(string(p), "/")) }

// Within reports whether p is the directory dir or lies below it.
func (p Path) Within(dir Path) bool { return strings.HasPrefix(string(p), string(dir)) }

// Topmost keeps the directories that lie in none of the others.
func Topmost(dirs iter.Seq[Path]) []Path {
	var tops []Path
	for _, dir := range slices.Sorted(dirs) {
		if len(tops) == 0 || !dir.Within(tops[len(tops)-1]) {
			tops = append(tops, dir)
		}
	}
	return tops
}

func (p Path) String() string {
	if p == Root {
		return "./"
	}
	return Printable(string(p))
}

// MarshalText quotes a path that is not UTF-8, whose bytes JSON would replace.
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), `"`) {
		return []byte(p), nil
	}
	return strconv.AppendQuote(nil, string(p)), nil
}

func (p *Path) UnmarshalText(text []byte) (err error) {
	path := string(text)
	if strings.HasPrefix(path, `"`) {
		path, err = strconv.Unquote(path)
	}
	*p = Path(path)
	return err
}

// MarshalText is a Path's, since a directory's keys are its paths.
func (k Key) MarshalText() ([]byte, error)     { return Path(k).MarshalText() }
func (k *Key) UnmarshalText(text []byte) error { return (*Path)(k).UnmarshalText(text) }

// Printable quotes text that could forge a line or steer a terminal.
func Printable(text string) string {
	unsafe := func(r rune) bool { return r == utf8.RuneError || !strconv.IsGraphic(r) }
	if strings.ContainsFunc(text, unsafe) || strings.HasPrefix(text, `"`) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
