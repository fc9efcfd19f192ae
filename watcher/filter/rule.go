package filter

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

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

func compile(patterns []Pattern, roots []string) ([]*rule, error) {
	var rules []*rule
	for _, pattern := range patterns {
		rule, err := parse(pattern)
		if err != nil {
			return nil, err
		}
		if rule == nil {
			continue
		}
		for _, root := range roots {
			if err := rule.matchAbsolute(strings.TrimSuffix(filepath.ToSlash(root), "/")); err != nil {
				return nil, fmt.Errorf("%s: %w", rule.label, err)
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// parse returns nil for a blank line or a comment.
func parse(pattern Pattern) (*rule, error) {
	line := pattern.line()
	if line == "" {
		return nil, nil
	}
	r := &rule{label: pattern.label()}
	r.exclusion = Exclusion("it is excluded by " + r.label)
	text := line
	text, r.negated = strings.CutPrefix(text, "!")
	text, r.dirsOnly = strings.CutSuffix(text, "/")
	if rest, relative := strings.CutPrefix(text, "./"); relative {
		text = "/" + rest
	}
	r.text = text
	r.anchored = strings.Contains(text, "/")
	if !r.addPattern(strings.TrimPrefix(text, "/")) {
		return nil, entry.Refusal("the pattern "+r.label+" is not valid",
			`close each "[", put "/" between folders, and write "\[" or "\\" for the character itself`)
	}
	// To git, "a\.b" is the name a.b. On Windows it is the hidden .b in the folder a.
	if !r.anchored && strings.Contains(text[1:], `\.`) && !strings.Contains(text, `\\`) {
		r.anchored = true
		r.globs = nil
		r.addPattern("**/" + text)
		r.addPattern("**/" + text[:1] + strings.ReplaceAll(text[1:], `\.`, "/."))
	}
	// To git, blanks in front and a final tab belong to the name.
	if verbatim := trimEnd(pattern.Text, " "); verbatim != line && !r.negated {
		r.addPattern(strings.TrimSuffix(verbatim, "/"))
	}
	return r, nil
}

// line is the pattern without the blanks around it, or empty for a comment. A blank
// typed by accident would make the pattern match nothing, and leak files.
func (p Pattern) line() string {
	line := trimEnd(strings.TrimLeft(p.Text, " \t"), " \t")
	if strings.HasPrefix(line, "#") {
		return ""
	}
	return line
}

func (p Pattern) label() string { return fmt.Sprintf("%q (%s)", p.line(), p.Origin) }

// trimEnd keeps a blank that is escaped.
func trimEnd(line, blanks string) string {
	trimmed := strings.TrimRight(line, blanks)
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if trimmed != line && backslashes%2 == 1 {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// addPattern reports whether the text is valid.
func (r *rule) addPattern(text string) bool {
	glob, valid := toGlob(text)
	if valid {
		r.addGlob(glob)
	}
	return valid
}

// addGlob adds the composed form too, which is what a name in the other Unicode form is held against.
func (r *rule) addGlob(glob string) {
	for _, form := range []string{glob, norm.NFC.String(glob)} {
		if !slices.Contains(r.globs, form) {
			r.globs = append(r.globs, form)
		}
	}
}

// matchAbsolute lets an absolute path under root match that path, whether it is read
// as a pattern or was pasted with its brackets and stars as they are.
func (r *rule) matchAbsolute(root string) error {
	if !strings.HasPrefix(r.text, "/") && filepath.VolumeName(r.text) == "" {
		return nil
	}
	root = norm.NFC.String(root)
	text := norm.NFC.String(r.text)
	rootGlob, _ := toGlob(Literal(root))
	glob, _ := toGlob(text)
	if !r.negated && (text == root || glob == rootGlob) {
		return entry.Refusal("it names the source itself", "name a path inside the source")
	}
	if rest, inside := strings.CutPrefix(glob, rootGlob+"/"); inside {
		r.addGlob(rest)
	}
	if rest, inside := strings.CutPrefix(text, root+"/"); inside {
		r.addPattern(rest)
		r.addPattern(Literal(rest))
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
