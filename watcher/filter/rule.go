package filter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"sync-agent/state/entry"
)

// rule is one parsed line of gitignore syntax.
type rule struct {
	text      string   // the line without its "!" and final slash
	globs     []string // any of these matches
	anchored  bool     // the globs match whole paths, not names
	dirsOnly  bool
	negated   bool
	label     string
	exclusion Exclusion
	matched   atomic.Bool
}

// parse returns nil for a blank line or a comment.
func parse(pattern Pattern) (*rule, error) {
	// Unlike git, spaces in front are dropped too: a stray one would leak files.
	text := strings.TrimLeft(pattern.Text, " \t")
	if trimmed := strings.TrimRight(text, " \t\r"); strings.HasSuffix(trimmed, `\`) && trimmed != text {
		text = trimmed + " "
	} else {
		text = trimmed
	}
	if text == "" || text[0] == '#' {
		return nil, nil
	}
	r := &rule{label: fmt.Sprintf("%q (%s)", text, pattern.Origin)}
	r.exclusion = Exclusion("it is excluded by " + r.label)
	text, r.negated = strings.CutPrefix(text, "!")
	text, r.dirsOnly = strings.CutSuffix(text, "/")
	if rest, relative := strings.CutPrefix(text, "./"); relative {
		text = "/" + rest
	}
	r.text, r.anchored = text, strings.Contains(text, "/")
	glob := toGlob(strings.TrimPrefix(text, "/"))
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return nil, entry.Refusal("the pattern "+r.label+" is not valid",
			`close each "[", and write "\[" or "\\" for the character itself`)
	}
	r.globs = []string{glob}
	return r, nil
}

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

// alsoFrom lets an absolute path under root match that path, whether it is read
// as a pattern or was pasted with its brackets and stars as they are.
func (r *rule) alsoFrom(root string) error {
	for _, spelling := range []string{root, Literal(root)} {
		if r.text == spelling && !r.negated {
			return entry.Refusal("it names the source itself", "name a path inside the source")
		}
		if rest, ok := strings.CutPrefix(r.text, spelling+"/"); ok {
			r.globs = slices.Compact(append(r.globs, toGlob(rest), distinct(Literal(rest))))
		}
	}
	return nil
}

func (r *rule) matches(path entry.Path) bool {
	if r.dirsOnly && !path.IsDir() {
		return false
	}
	subject := string(path.Bare())
	if !r.anchored {
		_, subject = path.Bare().Split()
	}
	return slices.ContainsFunc(r.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, subject) })
}

// lastMatch tries a path that is not UTF-8 both as it is and as its key spells it,
// which is the only way that a config file can.
func (f *Filter) lastMatch(rules []*rule, path entry.Path) *rule {
	spelled := path
	if len(rules) > 0 && !utf8.ValidString(string(path)) {
		path, spelled = entry.Path(distinct(string(path))), f.naming.Spell(path)
	}
	for _, rule := range slices.Backward(rules) {
		if rule.matches(path) || spelled != path && rule.matches(spelled) {
			rule.matched.Store(true)
			return rule
		}
	}
	return nil
}
