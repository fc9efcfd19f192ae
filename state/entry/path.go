package entry

import (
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

func (p Path) String() string {
	if p == Root {
		return "./"
	}
	return Printable(string(p))
}

// Printable quotes text that could forge a line or steer a terminal.
func Printable(text string) string {
	unsafe := func(r rune) bool { return r == utf8.RuneError || !strconv.IsGraphic(r) }
	if strings.ContainsFunc(text, unsafe) || strings.HasPrefix(text, `"`) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
