package filter

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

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
	text := trimBlanks(pattern.Text)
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
	r.text = text
	r.anchored = strings.Contains(text, "/")
	glob := toGlob(strings.TrimPrefix(text, "/"))
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return nil, entry.Refusal("the pattern "+r.label+" is not valid",
			`close each "[", and write "\[" or "\\" for the character itself`)
	}
	r.globs = []string{glob}
	return r, nil
}

// trimBlanks keeps a final space that is escaped. Unlike git, it drops spaces in front too:
// one typed by accident would make the pattern match nothing, and leak files.
func trimBlanks(line string) string {
	line = strings.TrimLeft(line, " \t")
	trimmed := strings.TrimRight(line, " \t\r")
	if trimmed != line && strings.HasSuffix(trimmed, `\`) {
		return trimmed + " "
	}
	return trimmed
}

// matchAbsolute lets an absolute path under root match that path, whether it is read
// as a pattern or was pasted with its brackets and stars as they are.
func (r *rule) matchAbsolute(root string) error {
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
