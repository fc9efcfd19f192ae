package configs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
)

// tree is a checked document as viper takes it: its values are strings, lists of
// strings, trees and lists of trees.
type tree = map[string]any

// yamlFile reads scalars as the text that was typed. Left to YAML, a folder named
// 007 or 2024-01-01 would be excluded as 7 or as a timestamp.
type yamlFile struct {
	path   string
	budget int // values left to read; aliases could multiply them without end
}

// pastedSpace is a no-break or full-width space where YAML wants a plain one. It would become part of a key or a value.
var pastedSpace = regexp.MustCompile(`(?m)^[ -]*(?:\w+: *)?[\x{a0}\x{3000}]`)

func parseYAML(path, text string) (tree, error) {
	if at := pastedSpace.FindStringIndex(text); at != nil {
		line := 1 + strings.Count(text[:at[0]], "\n")
		return nil, entry.Refusal(fmt.Sprintf("%s, line %d has a no-break or full-width space", path, line), "replace them with plain spaces")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root, extra yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return tree{}, nil
	} else if err != nil {
		return nil, entry.WithCure(fmt.Errorf("%s: %w", path, err),
			`indent with spaces, put a space after each ":", and quote values that start with * ! [ { @ or %`)
	}
	file := &yamlFile{path: path, budget: 1_000_000}
	if err := decoder.Decode(&extra); !errors.Is(err, io.EOF) && (err != nil || extra.Content[0].Tag != "!!null") {
		return nil, entry.Refusal(path+" holds more than one YAML document", `remove the "---" between them`)
	}
	return file.mapping(root.Content[0], fieldsOf(reflect.TypeFor[document]()))
}

func (y *yamlFile) at(node *yaml.Node, err error) error {
	return fmt.Errorf("%s, line %d: %w", y.path, node.Line, err)
}

// pairs visits a mapping's keys, those merged in with << first.
func (y *yamlFile) pairs(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node = resolved(node); node.Tag == "!!null" {
		return nil
	} else if node.Kind != yaml.MappingNode {
		return y.at(node, entry.Refusal(`expected "key: value" lines here`, `check the indentation, and put a space after each ":"`))
	}
	written := map[string]bool{}
	for _, merging := range []bool{true, false} {
		for i := 0; i < len(node.Content); i += 2 {
			key, value := node.Content[i], resolved(node.Content[i+1])
			var err error
			switch y.budget -= 1 + len(value.Content); {
			case y.budget < 0:
				err = y.at(key, entry.Refusal("the aliases expand to more than a million values", "write them out"))
			case merging != (key.Tag == "!!merge"):
			case merging:
				y.budget -= 100 // also bounds the depth of a mapping that merges itself
				err = y.pairs(value, visit)
			case written[strings.ToLower(key.Value)]:
				err = y.at(key, entry.Refusal(fmt.Sprintf("%.64q is set twice", key.Value), "keep one of the two"))
			default:
				written[strings.ToLower(key.Value)] = true
				err = visit(key, value)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (y *yamlFile) mapping(node *yaml.Node, fields []field) (tree, error) {
	values := tree{}
	return values, y.pairs(node, func(key, value *yaml.Node) error {
		f, err := findField(key.Value, fields)
		if err != nil {
			return y.at(key, misplaced(key.Value, err))
		}
		if value.Tag != "!!null" {
			values[f.key], err = y.value(value, f)
		}
		return err
	})
}

// misplaced improves on "did you mean" for a real setting at the wrong level.
func misplaced(key string, unknown error) error {
	for place, owner := range map[string]reflect.Type{
		"an item of jobs": reflect.TypeFor[Settings](), "a remote, under remotes": reflect.TypeFor[Remote](), "the top level": reflect.TypeFor[document](),
	} {
		if f, err := findField(key, fieldsOf(owner)); err == nil {
			return entry.Refusal(fmt.Sprintf("%q is not a setting here", key), fmt.Sprintf("%s belongs to %s; check the indentation", f.key, place))
		}
	}
	return unknown
}

func (y *yamlFile) value(node *yaml.Node, f field) (any, error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	switch {
	case f.Type.Kind() == reflect.Map:
		named := tree{}
		return named, y.pairs(node, func(key, value *yaml.Node) (err error) {
			if !remoteName.MatchString(key.Value) {
				return y.at(key, entry.Refusal(fmt.Sprintf("%.64q cannot name a remote", key.Value), "use letters, digits, - and _"))
			}
			named[key.Value], err = y.mapping(value, fieldsOf(f.Type.Elem()))
			return err
		})
	case f.Type == reflect.TypeFor[[]Settings]():
		return each(items, func(item *yaml.Node) (tree, error) { return y.mapping(item, fieldsOf(f.Type.Elem())) })
	case f.isList():
		return each(items, func(item *yaml.Node) (string, error) { return y.scalar(resolved(item), f) })
	}
	return y.scalar(node, f)
}

func each[In, Out any](items []In, read func(In) (Out, error)) ([]Out, error) {
	values := make([]Out, len(items))
	for i, item := range items {
		var err error
		if values[i], err = read(item); err != nil {
			return nil, err
		}
	}
	return values, nil
}

var variable = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`)

func (y *yamlFile) scalar(node *yaml.Node, f field) (string, error) {
	// An unquoted !keep.txt is a YAML tag, and an unquoted #name a comment.
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" || !strings.HasPrefix(node.Tag, "!!") {
		return "", y.at(node, entry.Refusal(f.key+" needs plain text here", "put the value in quotes"))
	}
	var err error
	// Variables are filled in after parsing, so that their values stay text.
	text := variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		value := os.Getenv(reference[2 : len(reference)-1])
		if value == "" {
			err = entry.Refusal("the variable "+reference+" is not set", "export it, or write $"+reference+" for that very text")
		}
		return value
	})
	if err == nil {
		text, err = f.normal(text, filepath.Dir(y.path))
	}
	if err != nil {
		return "", y.at(node, err)
	}
	return text, nil
}
