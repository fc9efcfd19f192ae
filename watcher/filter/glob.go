package filter

import (
	"cmp"
	"regexp"
	"strings"

	"sync-agent/state/entry"
)

// toGlob bridges the places where doublestar and gitignore differ: braces are plain
// text, "dir/**" matches what is inside dir but not dir, any run of stars is one or
// two, classes may be POSIX's, and bytes need not be UTF-8.
func toGlob(text string) string {
	segments := strings.Split(glyphs.ReplaceAllStringFunc(distinct(text), func(glyph string) string {
		switch glyph[0] {
		case '\\':
			return glyph
		case '[':
			return cmp.Or(posixClasses[glyph], glyph)
		case '*':
			return "**"
		}
		return `\` + glyph
	}), "/")
	for i, segment := range segments {
		if segment != "**" && !strings.Contains(segment, `\*`) {
			segments[i] = strings.ReplaceAll(segment, "**", "*")
		}
	}
	if last := len(segments) - 1; last > 0 && segments[last] == "**" {
		segments = append(segments, "*")
	}
	return strings.Join(segments, "/")
}

var (
	glyphs       = regexp.MustCompile(`(?s)\\.|\[:[a-z]+:\]|\*{2,}|[{}]`)
	posixClasses = map[string]string{
		"[:alnum:]": "0-9A-Za-z", "[:alpha:]": "A-Za-z", "[:blank:]": " \t", "[:cntrl:]": "\x01-\x1f\x7f",
		"[:digit:]": "0-9", "[:graph:]": `"-.0-~!`, "[:lower:]": "a-z", "[:print:]": " -.0-~",
		"[:punct:]": `"-.:-@\[-` + "`" + `\{-~!`, "[:space:]": " \t-\r", "[:upper:]": "A-Z", "[:xdigit:]": "0-9A-Fa-f",
	}
)

// distinct gives each byte that is not UTF-8 a private rune of its own. The matcher
// would take them all for the same character.
func distinct(text string) string {
	return entry.ReplaceBadBytes(text, func(b byte) string { return string(0x10FF00 + rune(b)) })
}

// Literal is the pattern that matches exactly this text.
func Literal(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\*?[]{}!# `, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}
