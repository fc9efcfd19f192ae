package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
)

// badColon is a line that YAML would blame another for, or join to the value above.
var badColon = regexp.MustCompile(`^\s*([\w.-]+)\s*(?::[^ \t]|：|=)`)

// readSpring reads an application.yml as Spring does: nested keys are dotted ones.
func readSpring(path, text string) (*settings, error) {
	for i, line := range strings.Split(text, "\n") {
		if parts := badColon.FindStringSubmatch(line); parts != nil {
			return nil, entry.Refusal(fmt.Sprintf("%s, line %d: %.64s is not followed by a colon and a space", path, i+1, parts[1]),
				fmt.Sprintf(`write "%.64s: VALUE"`, parts[1]))
		}
	}
	s := newSettings(path, filepath.Dir(path))
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, entry.WithCure(fmt.Errorf("%s: %w", path, err), `start each key at the line's start, and quote values that start with * ! [ { @ or %`)
		}
		s.flatten("", root.Content[0], root.Line)
	}
}

// flatten takes scalars as they were typed, so that a prefix 007 stays 007.
func (s *settings) flatten(key string, node *yaml.Node, line int) {
	place := fmt.Sprintf("%s, line %d", s.file, line)
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	switch {
	case node.Kind == yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			s.flatten(strings.TrimPrefix(key+"."+node.Content[i].Value, "."), node.Content[i+1], node.Content[i].Line)
		}
	case node.Tag == "!!null":
	case key == "" || node.Kind != yaml.ScalarNode || !strings.HasPrefix(node.Tag, "!!"):
		s.err = cmp.Or(s.err, entry.Refusal(place+`: expected "key: value" here`, "give each key one value, in quotes if need be"))
	default:
		s.add(key, node.Value, place)
	}
}

var placeholder = regexp.MustCompile(`\$\{(?:env\.)?([\w.-]+)(:-?[^}]*)?\}`)

// expand fills in ${NAME} and ${NAME:DEFAULT} from other keys and the environment, as Spring and Hadoop do.
func (s *settings) expand(key string) {
	value := s.values[fold(key)]
	s.set(key, placeholder.ReplaceAllStringFunc(value.text, func(written string) string {
		parts := placeholder.FindStringSubmatch(written)
		text := cmp.Or(os.Getenv(parts[1]), s.values[fold(parts[1])].text)
		if text == "" && parts[2] == "" || placeholder.MatchString(text) {
			s.refuse(key, "uses ${"+parts[1]+"}, which has no plain value", "export it, or write the value itself")
		}
		return cmp.Or(text, strings.TrimPrefix(strings.TrimPrefix(parts[2], ":"), "-"))
	}), value.place)
}
