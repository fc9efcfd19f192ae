package filter

import (
	"strings"
)

// MostExpansions bounds what a few braces can multiply into.
const MostExpansions = 1000

// ExpandBraces spells out "*.{tmp,bak}" as "*.tmp" and "*.bak". It gives nothing if that makes more than MostExpansions.
func ExpandBraces(text string) []string {
	var expanded []string
	pending := []string{text}
	for len(pending) > 0 {
		if len(expanded)+len(pending) > MostExpansions {
			return nil
		}
		next := pending[0]
		pending = pending[1:]
		if choices := expandFirst(next); choices != nil {
			pending = append(choices, pending...)
		} else {
			expanded = append(expanded, next)
		}
	}
	return expanded
}

// expandFirst spells out the first pair of braces to close, if there is one.
func expandFirst(text string) (choices []string) {
	masked := maskSettled(text)
	end := strings.IndexByte(masked, '}')
	start := strings.LastIndexByte(masked[:max(end, 0)], '{')
	if start < 0 {
		return nil
	}
	from := start + 1
	for choice := range strings.SplitSeq(masked[from:end], ",") {
		choices = append(choices, text[:start]+text[from:from+len(choice)]+text[end+1:])
		from += len(choice) + 1
	}
	return choices
}
