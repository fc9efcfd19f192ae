package compat

import (
	"slices"
	"strings"

	"sync-agent/watcher/filter"
)

// rsyncLines translates rule by rule: like git, rsync judges each folder and enters none that it has excluded.
func rsyncLines(rules []filterRule) ([]string, error) {
	var lines []string
	for _, rule := range slices.Backward(rules) {
		pattern := rule.pattern
		if !strings.ContainsAny(pattern, "*?[") {
			pattern = strings.ReplaceAll(pattern, `\`, `\\`) // it escapes only beside a wildcard
		}
		if rest, found := strings.CutPrefix(pattern, "**/"); found && rest != "" {
			pattern = rest // it matches at the top too
		}
		patterns := []string{pattern}
		if folder, withContents := strings.CutSuffix(strings.TrimSuffix(pattern, "/"), "/***"); withContents {
			patterns = []string{folder + "/", strings.Replace(pattern, "/***", "/**", 1)}
		}
		translated, err := rule.lines(patterns)
		if err != nil {
			return nil, err
		}
		lines = append(lines, translated...)
	}
	return lines, nil
}

// lines writes the rule's patterns as ours. In both tools, a pattern without a "/" in front matches at any depth.
func (r filterRule) lines(patterns []string) ([]string, error) {
	var lines []string
	for _, pattern := range patterns {
		path, anchored := strings.CutPrefix(pattern, "/")
		path, foldersOnly := strings.CutSuffix(path, "/")
		if !anchored && strings.HasPrefix(path, "**") {
			path = "*" + strings.TrimLeft(path, "*")
		}
		for _, line := range expandDoubleStars("", path) {
			lines = append(lines, r.line(line, anchored, foldersOnly))
		}
	}
	if len(lines) == 0 || len(lines) > filter.MostExpansions {
		return nil, r.refuse("stands for too many patterns", "split it into simpler rules")
	}
	for _, line := range lines {
		if _, err := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: line, Origin: r.origin}}}); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (r filterRule) line(path string, anchored, foldersOnly bool) string {
	switch {
	case anchored:
		path = "/" + path
	case strings.Contains(path, "/"):
		path = "**/" + path
	case strings.HasPrefix(path, "#"), strings.HasPrefix(path, "!"):
		path = `\` + path
	}
	if foldersOnly {
		path += "/"
	}
	path = filter.AsWritten(path)
	if r.include {
		return "!" + path
	}
	return path
}

// expandDoubleStars spells out each "**" of the rest. To those tools it is any text; to git it is only whole folders.
func expandDoubleStars(done, rest string) []string {
	const most = 8 // each one can double the patterns
	before, after, found := strings.Cut(rest, "**")
	if !found {
		return []string{done + rest}
	}
	if strings.Count(rest, "**") > most {
		return nil
	}
	done += before
	after = strings.TrimLeft(after, "*")
	startsName := done == "" || strings.HasSuffix(done, "/")
	var spellings []string
	switch {
	case startsName && after == "":
		spellings = []string{"**"}
	case startsName:
		spellings = []string{"**/*"}
	case after == "":
		spellings = []string{"*", "*/**"}
	default:
		spellings = []string{"*", "*/**/*"}
	}
	var patterns []string
	for _, spelling := range spellings {
		patterns = append(patterns, expandDoubleStars(done+spelling, after)...)
	}
	return patterns
}
