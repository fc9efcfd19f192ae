package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// badColon is a line that YAML would blame another for, or join to the value above.
var badColon = lazyregexp.New(`^\s*([\w.-]+)\s*(?::[^ \t]|：|=)`)

// readSpring reads an application.yml as Spring does: nested keys are dotted ones.
func readSpring(path, text string) (*settings, error) {
	for i, line := range strings.Split(text, "\n") {
		if parts := badColon.FindStringSubmatch(line); parts != nil {
			cause := fmt.Sprintf("%s, line %d: %.64s is not followed by a colon and a space", path, i+1, parts[1])
			return nil, entry.Refusal(cause, fmt.Sprintf(`write "%.64s: VALUE"`, parts[1]))
		}
	}
	s := newSettings(path, filepath.Dir(path))
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		if err != nil {
			const cure = `start each key at the line's start, and quote values that start with * ! [ { @ or %`
			return nil, entry.WithCure(fmt.Errorf("%s: %w", path, err), cure)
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
			name, value := node.Content[i], node.Content[i+1]
			s.flatten(strings.TrimPrefix(key+"."+name.Value, "."), value, name.Line)
		}
	case node.Tag == "!!null":
	case key == "" || node.Kind != yaml.ScalarNode || !strings.HasPrefix(node.Tag, "!!"):
		s.fail(entry.Refusal(place+`: expected "key: value" here`, "give each key one value, in quotes if need be"))
	default:
		s.add(key, node.Value, place)
	}
}

var placeholder = lazyregexp.New(`\$\{(?:env\.)?([\w.-]+)(:-?[^}]*)?\}`)

// expand fills in ${NAME} and ${NAME:DEFAULT} from other keys and the environment, as Spring and Hadoop do.
func (s *settings) expand(key string) {
	value := s.values[fold(key)]
	expanded := placeholder.ReplaceAllStringFunc(value.text, func(written string) string {
		parts := placeholder.FindStringSubmatch(written)
		name, fallback := parts[1], parts[2]
		text := cmp.Or(os.Getenv(name), s.values[fold(name)].text)
		undefined := text == "" && fallback == ""
		if undefined || placeholder.MatchString(text) {
			s.refuse(key, "uses ${"+name+"}, which has no plain value", "export it, or write the value itself")
		}
		return cmp.Or(text, strings.TrimPrefix(strings.TrimPrefix(fallback, ":"), "-"))
	})
	s.set(key, expanded, value.place)
}
