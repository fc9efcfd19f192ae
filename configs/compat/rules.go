package compat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/filter"
)

// Dialect is the tool whose filter rules a file holds. Most lines are valid for both, and some mean different things.
type Dialect string

const (
	Rclone Dialect = "rclone"
	Rsync  Dialect = "rsync"
)

// ParseDialect takes the value of --from, which may be empty.
func ParseDialect(name string) (Dialect, error) {
	dialect := Dialect(strings.ToLower(name))
	if dialect != "" && dialect != Rclone && dialect != Rsync {
		return "", entry.Refusal(fmt.Sprintf("--from cannot be %.32q", name), "write rclone or rsync")
	}
	return dialect, nil
}

// filterRule is a line of a filter file. In both tools, the first rule that matches decides.
type filterRule struct {
	origin  string
	include bool
	pattern string
}

func (r filterRule) refuse(cause, cure string) error {
	return entry.Refusal(fmt.Sprintf("%s: %.64q %s", r.origin, r.pattern, cause), cure)
}

var (
	// ruleLine has the rule's name, its modifiers and its pattern.
	ruleLine = lazyregexp.New(`^([-+.:HSPR]|(?:exclude|include|hide|show|protect|risk|merge|dir-merge)\b)` +
		`(,[-+/!Cenprswx]+|[-+/!Cenprswx]*)(?:[ \t]+(.+)|$)`)
	signedLine = lazyregexp.New(`(?m)^\s*([-+]|exclude|include)\s+\S`)
	// Only rsync has rules by name, three stars, and the need to include folders. Only rclone has braces.
	onlyRsync  = lazyregexp.New(`(?m)^\s*((exclude|include|hide|show|[HS])\s+\S|\+\s.*/\s*$|[-+]\s.*\*\*\*)`)
	onlyRclone = lazyregexp.New(`(?m)^\s*([-+]\s.*\{.*\}|-\s+/?\*\*?\s*$)`)
)

// guessDialect goes by the file's name and then by its lines. Without a sign it takes rsync's reading, which leaves more out.
func guessDialect(path, text string) Dialect {
	name := strings.ToLower(filepath.Base(path))
	switch {
	case strings.Contains(name, string(Rclone)):
		return Rclone
	case strings.Contains(name, string(Rsync)), onlyRsync.MatchString(text):
		return Rsync
	case onlyRclone.MatchString(text):
		return Rclone
	}
	return Rsync
}

// convertRules gives a file for excludeFrom. The dialect may be empty.
func convertRules(path, text string, given Dialect) (*Conversion, error) {
	dialect := cmp.Or(given, guessDialect(path, text))
	rules, err := readRules(path, text)
	if err != nil {
		return nil, err
	}
	translate := rsyncLines
	if dialect == Rclone {
		translate = rcloneLines
	}
	lines, err := translate(rules)
	if err != nil {
		return nil, err
	}
	conversion := &Conversion{Body: strings.Join(lines, "\n") + "\n"}
	conversion.About = []string{
		fmt.Sprintf("Translated from %s's %s. Name this file first in excludeFrom.", dialect, entry.Printable(path)),
		"The order is reversed, since here the last line that matches decides.",
	}
	if given == "" {
		conversion.warn("the rules were read as %s reads them; --from rclone or --from rsync says whose they are", dialect)
	}
	for _, rule := range rules {
		if err := rule.vet(dialect); err != nil {
			conversion.warn("%s takes this for plain text, and so does the translation: %s", dialect, entry.Explain(err))
		}
	}
	return conversion, nil
}

// vet finds what was meant for yet another tool, such as $HOME. The translation escapes it, so no job would refuse it.
func (r filterRule) vet(dialect Dialect) error {
	patterns := []string{r.pattern}
	if dialect == Rclone {
		patterns = filter.ExpandBraces(r.pattern)
	}
	for _, pattern := range patterns {
		if err := filter.Vet(filter.Pattern{Text: pattern, Origin: r.origin}, ""); err != nil {
			return err
		}
	}
	return nil
}

// readRules takes a line with no rule's name for an exclude, as --exclude-from does.
func readRules(path, text string) ([]filterRule, error) {
	var rules []filterRule
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		rule := filterRule{origin: fmt.Sprintf("%s, line %d", entry.Printable(path), i+1), pattern: line}
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
			continue
		case line == "!" || line == "clear":
			rules = nil
			continue
		case strings.ContainsRune(line, '\uFFFD'):
			return nil, entry.Refusal(rule.origin+" is not UTF-8", "save the file as UTF-8")
		}
		if err := rule.takeName(); err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	if len(rules) == 0 {
		return nil, entry.Refusal(path+" has no rules", "check that it is the right file")
	}
	return rules, nil
}

// takeName moves the rule's name out of its pattern.
func (r *filterRule) takeName() error {
	parts := ruleLine.FindStringSubmatch(r.pattern)
	if parts == nil {
		return nil
	}
	name, modifiers, pattern := parts[1], parts[2], parts[3]
	isWord := name[0] >= 'A'
	if isWord && (pattern == "" || modifiers != "" && modifiers[0] != ',') {
		return nil // a name such as "Press" or "include"
	}
	switch name {
	case ".", "merge":
		return r.refuse("takes in another file", "put that file's lines in its place")
	case ":", "dir-merge":
		return r.refuse("reads rules from each folder, which the agent does not", "move those rules into this file, with their folders' paths")
	case "P", "protect", "R", "risk":
		return r.refuse("is about what rsync deletes", "remove it: the agent deletes only under deletes: mirror, and nothing that is excluded")
	}
	// The sender's side is the only one, and nothing is perishable where nothing excluded is deleted.
	if strings.Trim(modifiers, ",sp") != "" || pattern == "" {
		return r.refuse("has no translation", `write it as "- PATTERN" or "+ PATTERN", from the source's root`)
	}
	r.include = slices.Contains([]string{"+", "include", "S", "show"}, name)
	r.pattern = pattern
	return nil
}
