package configs

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// excludePatterns are those of excludeFrom, and then those of excludes.
func (s *Settings) excludePatterns() ([]filter.Pattern, error) {
	naming, err := entry.NewNaming(s.NameEncoding)
	if err != nil {
		return nil, err
	}
	var patterns []filter.Pattern
	for _, path := range s.ExcludeFrom {
		text, err := ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("read excludeFrom: %w", err)
		}
		for i, line := range strings.Split(text, "\n") {
			origin := fmt.Sprintf("%s, line %d", path, i+1)
			// Undecoded, such a pattern would miss the UTF-8 name that it means.
			cannotDecode := !utf8.ValidString(line) && s.NameEncoding == ""
			if cannotDecode && !strings.HasPrefix(line, "#") {
				return nil, entry.Refusal(origin+" is not UTF-8", "save the file as UTF-8, or set nameEncoding to its character set")
			}
			patterns = append(patterns, filter.Pattern{Text: string(naming.Spell(entry.Path(line))), Origin: origin})
		}
	}
	return append(patterns, patternsOf(s.Excludes, "excludes")...), nil
}

// patternsOf also takes an item that is a block of lines. An item of one line, such as "#name#", is never a comment.
func patternsOf(items []string, origin string) []filter.Pattern {
	var patterns []filter.Pattern
	for _, item := range items {
		if strings.HasPrefix(item, "#") && !strings.Contains(item, "\n") {
			item = `\` + item
		}
		for line := range strings.SplitSeq(item, "\n") {
			patterns = append(patterns, filter.Pattern{Text: line, Origin: origin})
		}
	}
	return patterns
}
