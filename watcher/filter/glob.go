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
	segments := strings.Split(tokens.ReplaceAllStringFunc(distinct(text), translateToken), "/")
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

// tokens matches an escape, a POSIX class, a run of stars or a brace.
var tokens = regexp.MustCompile(`(?s)\\.|\[:[a-z]+:\]|\*{2,}|[{}]`)

func translateToken(token string) string {
	switch token[0] {
	case '\\':
		return token
	case '[':
		return cmp.Or(posixClasses[token], token)
	case '*':
		return "**"
	}
	return `\` + token
}

// posixClasses leave out the slash, which no class matches.
var posixClasses = map[string]string{
	"[:alnum:]":  "0-9A-Za-z",
	"[:alpha:]":  "A-Za-z",
	"[:blank:]":  " \t",
	"[:cntrl:]":  "\x01-\x1f\x7f",
	"[:digit:]":  "0-9",
	"[:graph:]":  `"-.0-~!`,
	"[:lower:]":  "a-z",
	"[:print:]":  " -.0-~",
	"[:punct:]":  `"-.:-@\[-` + "`" + `\{-~!`,
	"[:space:]":  " \t-\r",
	"[:upper:]":  "A-Z",
	"[:xdigit:]": "0-9A-Fa-f",
}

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
