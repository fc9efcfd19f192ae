package compat

import (
	"slices"
	"strings"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/filter"
)

// regularExpression is rclone's {{...}}, or a class such as \d.
var regularExpression = lazyregexp.New(`\{\{|(^|[^\\])\\[A-Za-z]`)

const anyFolder = "*/"

// rcloneLines follows rclone, which keeps two lists: one for files, and one for the folders that it enters.
// Our lines for files would match folders too, so those for folders come last, and start afresh.
func rcloneLines(rules []filterRule) ([]string, error) {
	var files, folders []string
	anyIncluded := false
	for _, rule := range rules {
		if regularExpression.MatchString(rule.pattern) {
			return nil, rule.refuse("has a regular expression", "remove the line, and put the expression in excludeRegex or includeRegex")
		}
		anyIncluded = anyIncluded || rule.include
		ofFiles, ofFolders := rule.rclonePatterns(anyIncluded)
		fileLines, err := rule.expandedLines(ofFiles)
		if err != nil {
			return nil, err
		}
		folderLines, err := rule.expandedLines(ofFolders)
		if err != nil {
			return nil, err
		}
		files = append(files, fileLines...)
		folders = append(folders, folderLines...)
	}
	if len(files) > 0 {
		folders = append(folders, "!"+anyFolder)
	}
	// No folder gets past a line that matches them all.
	if last := slices.IndexFunc(folders, func(line string) bool { return strings.TrimPrefix(line, "!") == anyFolder }); last >= 0 {
		folders = folders[:last+1]
	}
	lines := slices.Concat(slices.Compact(folders), files)
	slices.Reverse(lines)
	return lines, nil
}

func (r filterRule) expandedLines(patterns []string) (lines []string, err error) {
	for _, pattern := range patterns {
		more, err := r.lines(filter.ExpandBraces(pattern))
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

// rclonePatterns gives what the rule adds to each of the two lists. Those for folders end in a slash.
func (r filterRule) rclonePatterns(anyIncluded bool) (files, folders []string) {
	pattern := r.pattern
	if strings.HasSuffix(pattern, "/") && !r.include {
		pattern += "**"
	}
	folder, isWholeFolder := strings.CutSuffix(pattern, "/**")
	switch {
	case isWholeFolder && folder != "" && !anyIncluded:
		return nil, []string{folder + "/"}
	case pattern == "*", pattern == "**", pattern == "/**":
		return []string{"*"}, []string{anyFolder}
	case strings.HasSuffix(pattern, "/") && !strings.Contains(pattern, "**"):
		return nil, []string{pattern}
	}
	if !strings.HasSuffix(pattern, "/") {
		files = []string{pattern}
	}
	if r.include {
		folders = foldersOnTheWay(pattern)
	}
	// A pattern with two stars is also held against each folder's path, with its final slash.
	switch {
	case isWholeFolder:
		folders = append(folders, folder+"/", pattern+"/")
	case strings.HasSuffix(pattern, "**"):
		folders = append(folders, pattern+"/")
	case strings.Contains(pattern, "**") && strings.HasSuffix(pattern, "/*"):
		folders = append(folders, strings.TrimSuffix(pattern, "*"))
	}
	return files, folders
}

var (
	folderEnd = lazyregexp.New(`/|\*\*`)
	// foldersInBraces make rclone give up, and enter every folder.
	foldersInBraces = lazyregexp.New(`\{[^}]*(/|\*\*|\{)`)
)

// foldersOnTheWay are those that rclone enters for the sake of an included pattern.
func foldersOnTheWay(pattern string) (folders []string) {
	ends := folderEnd.FindAllStringIndex(pattern, -1)
	if len(ends) == 0 || foldersInBraces.MatchString(pattern) {
		return []string{anyFolder}
	}
	for _, end := range ends {
		if folder := strings.TrimSuffix(pattern[:end[1]], "/"); folder != "" {
			folders = append(folders, folder+"/")
		}
	}
	return folders
}
