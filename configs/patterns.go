package configs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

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
		text, err := readDecoded(path)
		if err != nil {
			return nil, fmt.Errorf("read excludeFrom: %w", err)
		}
		for i, line := range patternLines(text) {
			origin := fmt.Sprintf("%s, line %d", path, i+1)
			// Undecoded, such a pattern would miss the UTF-8 name that it means.
			cannotDecode := !utf8.ValidString(line) && s.NameEncoding == ""
			if cannotDecode && !strings.HasPrefix(line, "#") {
				return nil, entry.Refusal(origin+" is not UTF-8", "save the file as UTF-8, or set nameEncoding to its character set")
			}
			if err := vetSyncthingLine(path, line, origin); err != nil {
				return nil, err
			}
			patterns = append(patterns, filter.Pattern{Text: string(naming.Spell(entry.Path(line))), Origin: origin})
		}
	}
	return append(patterns, patternsOf(s.Excludes, "excludes")...), nil
}

// finderIcon is the file in which macOS keeps a folder's icon. Its name ends in a CR, so its line ends in two.
const finderIcon = "Icon\r"

// patternLines takes any kind of line end, and keeps a CR that belongs to a pattern.
func patternLines(text string) []string {
	lineEnd := "\n"
	if !strings.Contains(text, lineEnd) {
		lineEnd = "\r"
	}
	lines := strings.Split(text, lineEnd)
	for i, line := range lines {
		if line == finderIcon+"\r" {
			lines[i] = "Icon[\r]"
		} else {
			lines[i] = strings.TrimRight(line, "\r")
		}
	}
	return lines
}

// vetSyncthingLine refuses the lines that only the files around them show to be Syncthing's.
func vetSyncthingLine(list, line, origin string) error {
	isSyncthings := filepath.Ext(list) == ".stignore"
	if name, isInclude := strings.CutPrefix(line, "#include "); isInclude {
		included := filepath.Join(filepath.Dir(list), strings.TrimSpace(name))
		info, err := os.Stat(included)
		if isSyncthings || err == nil && !info.IsDir() {
			return entry.Refusal(origin+" takes in another file, as Syncthing does, but here it is a comment",
				"remove the line, and add "+entry.Printable(included)+" to excludeFrom")
		}
	}
	if isSyncthings && strings.HasPrefix(line, "!") {
		return entry.Refusal(origin+` has a "!", and to Syncthing the first line that matches decides, but here the last`,
			"put the lines in reverse order, in a file of another name")
	}
	return nil
}

// patternsOf also takes an item that is a block of lines. An item of one line, such as "#name#", is never a comment.
func patternsOf(items []string, origin string) []filter.Pattern {
	var patterns []filter.Pattern
	for _, item := range items {
		if strings.HasPrefix(item, "#") && !strings.Contains(item, "\n") {
			item = `\` + item
		}
		for _, line := range patternLines(item + "\n") {
			if line != "" {
				patterns = append(patterns, filter.Pattern{Text: line, Origin: origin})
			}
		}
	}
	return patterns
}

// vetPatterns refuses those that were plainly meant otherwise.
func (j *Job) vetPatterns() error {
	root := ""
	if j.From.Kind == Directory {
		root = j.From.Path
	}
	patterns := slices.Concat(j.ExcludePatterns, j.IncludePatterns)
	for _, rule := range j.Headers {
		patterns = append(patterns, rule.Patterns...)
	}
	for _, pattern := range patterns {
		if err := filter.Vet(pattern, root); err != nil {
			return err
		}
	}
	return nil
}

// checkOnePatternEach refuses what looks like a list of patterns, and is a single one to YAML.
func (y *yamlCodec) checkOnePatternEach(node *yaml.Node, s setting) error {
	isBareList := node.Kind == yaml.ScalarNode && node.Style == 0 && len(s.split(node.Value)) > 1
	if isBareList {
		items, _ := json.Marshal(s.split(node.Value)) // strings always marshal
		return y.errorAt(node, entry.Refusal(s.key+" has commas and no brackets, so it would be one pattern",
			fmt.Sprintf("write %s: %s, or put the one pattern in quotes", s.key, items)))
	}
	for _, item := range itemsOf(node) {
		if y.joinsLines(item) {
			return y.errorAt(item, entry.Refusal(s.key+" has lines that YAML joins into one pattern",
				`start each line with "- ", all at the same depth`))
		}
	}
	return nil
}

func (y *yamlCodec) joinsLines(node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode || !strings.Contains(node.Value, " ") {
		return false
	}
	isFolded := node.Style == yaml.FoldedStyle
	isOnItsLine := node.Line <= len(y.lines) && strings.Contains(y.lines[node.Line-1], node.Value)
	return isFolded || node.Style == 0 && !isOnItsLine
}
