package filter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sync-agent/state/entry"
)

// Vet refuses a line that git would take, but that was plainly meant otherwise: it would match nothing, and what was
// to stay would be uploaded. It is for what users write today, and not for the patterns that a state or a catalog
// has recorded. The root is the path of a source that is a directory.
func Vet(pattern Pattern, root string) error {
	line := pattern.line()
	body, negated := strings.CutPrefix(line, "!")
	negation := ""
	if negated {
		negation = "!"
	}
	refuse := func(seems string, meant []string, literal string) error {
		cure := fmt.Sprintf("if it is meant as written, write %s", quote(negation+literal))
		if len(meant) > 0 {
			cure = fmt.Sprintf("write %s; %s", listLines(negation, meant), cure)
		}
		return entry.Refusal(fmt.Sprintf("the pattern %s %s", pattern.label(), seems), cure)
	}
	if m, _ := findMistake(body); m != nil {
		return refuse(m.seems, m.respell(body), AsWritten(body))
	}
	if below, found := belowRoot(body, filepath.ToSlash(root)); found && !startsInside(root, body) {
		return refuse("starts with the source's own path, in a form that matches nothing", []string{below}, "./"+strings.TrimPrefix(body, "/"))
	}
	return nil
}

// AsWritten escapes whatever Vet would take for another syntax, in a pattern that is known to be meant as it is.
func AsWritten(pattern string) string {
	for {
		found, mark := findMistake(pattern)
		if found == nil {
			return pattern
		}
		pattern = escapeAt(pattern, mark)
	}
}

// escapeAt makes plain text of the character at that place.
func escapeAt(text string, at int) string {
	after := &reader{rest: text[at:]}
	char, _ := after.char()
	if isBackslashSuspect := text[at] == '\\' || char == '.'; isBackslashSuspect {
		return text[:at] + "[" + string(char) + "]" + after.rest
	}
	return text[:at] + `\` + text[at:]
}

func quote(line string) string { return "`" + entry.Printable(line) + "`" }

func listLines(negation string, lines []string) string {
	const mostShown = 8
	var quoted []string
	for _, line := range lines[:min(len(lines), mostShown)] {
		quoted = append(quoted, quote(negation+line))
	}
	switch {
	case len(lines) == 1:
		return quoted[0]
	case len(lines) > mostShown:
		quoted = append(quoted, "and so on")
	}
	return "each as a pattern of its own: " + strings.Join(quoted, ", ")
}

// startsInside reports whether the source has the pattern's first folder, as /data/projects may have a data of its own.
func startsInside(root, pattern string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
	_, err := os.Lstat(filepath.Join(root, first))
	return err == nil
}

// belowRoot is what follows the root /home/ann in a pattern such as /home/*/.cache, or home/ann/.cache as Borg and tar have it.
func belowRoot(pattern, root string) (below string, found bool) {
	// One name in common, as of data/raw and the root /data, may be chance.
	if rest, inside := strings.CutPrefix("/"+pattern, root+"/"); inside && rest != "" && (strings.Count(root, "/") > 1 || root == "/home") {
		return "/" + rest, true
	}
	if strings.HasPrefix(pattern, "home/") {
		pattern = "/" + pattern
	}
	names := strings.Split(pattern, "/")
	rootNames := strings.Split(strings.TrimSuffix(root, "/"), "/")
	startsAlike := len(names) > 2 && len(rootNames) > 2 && names[0] == rootNames[0] && names[1] == rootNames[1]
	if !startsAlike || strings.HasPrefix(pattern, root+"/") {
		return "", false
	}
	hasWildcard := false
	for i := 2; i < len(rootNames); i++ {
		if i == len(names)-1 || names[i+1] == "" {
			return "", false
		}
		if names[i] == "**" {
			return strings.Join(names[i:], "/"), true
		}
		glob, _ := toGlob(names[i])
		if !doublestar.MatchUnvalidated(glob, rootNames[i]) {
			return "", false
		}
		literal, _ := toGlob(Literal(rootNames[i]))
		hasWildcard = hasWildcard || glob != literal
	}
	return "/" + strings.Join(names[len(rootNames):], "/"), hasWildcard
}
