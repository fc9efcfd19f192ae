package filter

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// toGlob writes a gitignore pattern as doublestar reads it. To git, braces are plain text, "dir/**" matches what
// is inside dir but not dir, and any run of stars is one or two. It is false for a pattern that git never matches.
func toGlob(pattern string) (string, bool) {
	var glob strings.Builder
	text := &reader{rest: distinct(pattern)}
	for text.rest != "" {
		startsName := glob.Len() == 0 || strings.HasSuffix(glob.String(), "/")
		switch {
		case text.take("*"):
			glob.WriteString(text.stars(startsName, glob.Len() > 0))
		case text.take("?"):
			glob.WriteByte('?')
		case text.take("["):
			class, ok := text.class()
			if !ok {
				return "", false
			}
			glob.WriteString(class.glob())
		default:
			char, ok := text.char()
			if !ok {
				return "", false
			}
			glob.WriteString(escapeChar(char))
		}
	}
	return glob.String(), glob.Len() > 0
}

// reader consumes a pattern from its front.
type reader struct{ rest string }

func (r *reader) take(prefix string) bool {
	rest, found := strings.CutPrefix(r.rest, prefix)
	r.rest = rest
	return found
}

// char reads one character, escaped or not. It is false at the end.
func (r *reader) char() (rune, bool) {
	r.take(`\`)
	char, width := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[width:]
	return char, width > 0
}

// stars reads the rest of a run of stars, and gives the glob for it.
func (r *reader) stars(startsName, followsFolder bool) string {
	several := strings.HasPrefix(r.rest, "*")
	r.rest = strings.TrimLeft(r.rest, "*")
	switch {
	case !several || !startsName:
		return "*"
	case r.rest == "" && followsFolder:
		return "**/*"
	case r.rest == "" || r.rest[0] == '/':
		return "**"
	}
	return "*"
}

// globSyntax are the characters that mean something to doublestar.
const globSyntax = `*?[]{}\`

func escapeChar(char rune) string {
	if strings.ContainsRune(globSyntax, char) {
		return `\` + string(char)
	}
	return string(char)
}

// distinct gives each byte that is not UTF-8 a private rune of its own. The matcher
// would take them all for the same character.
func distinct(text string) string {
	return entry.ReplaceBadBytes(text, func(b byte) string { return string(0x10FF00 + rune(b)) })
}

// Literal is the pattern that matches exactly this text, and that Vet takes for no other syntax.
func Literal(text string) string {
	var escaped strings.Builder
	for text != "" {
		char, width := utf8.DecodeRuneInString(text)
		switch {
		case char == '*':
			escaped.WriteString("[*]")
		case char == utf8.RuneError, strings.ContainsRune("/._-+=@&%()", char), unicode.In(char, unicode.L, unicode.M, unicode.N):
			escaped.WriteString(text[:width])
		default:
			escaped.WriteString(`\` + text[:width])
		}
		text = text[width:]
	}
	return escaped.String()
}
