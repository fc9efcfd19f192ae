package compat

import (
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"

	"sync-agent/state/entry/lazyregexp"
)

// trailingComment is what would otherwise become part of a path. "Project #1" is none.
var trailingComment = lazyregexp.New(`\s(#|//)([^0-9]|$)|\s;\s*[^/\s.;A-Z]`)

// readCOS gives the keys as -D names them: SECTION.KEY.
func readCOS(path, text string) (*settings, error) {
	file, err := readINI(path, text)
	if err != nil {
		return nil, err
	}
	toolDir := filepath.Dir(path)
	if strings.EqualFold(filepath.Base(toolDir), "conf") {
		toolDir = filepath.Dir(toolDir)
	}
	s := newSettings(path, toolDir)
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			name := strings.TrimSpace(section.Name()) + "." + key.Name()
			if section.Name() == ini.DefaultSection {
				name = key.Name()
			}
			for _, value := range key.ValueWithShadows() {
				s.add(name, strings.ReplaceAll(value, `\\`, `\`), path)
			}
		}
	}
	return s, nil
}

// refuseComments looks at the file's values in the sections that count.
func (s *settings) refuseComments(sections ...string) {
	for _, key := range s.written() {
		section, _, _ := strings.Cut(key, ".")
		value := s.values[fold(key)]
		counts := value.place == s.file && containsFold(sections, section)
		if counts && trailingComment.MatchString(" "+value.text) {
			s.refuse(key, "ends in a comment, which would be part of its value",
				"give the comment a line of its own, or pass the value with -D")
		}
	}
}
