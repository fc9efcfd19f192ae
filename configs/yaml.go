package configs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// readYAML reads a config of our own. The path names it in errors, and its relative paths start beside it.
func readYAML(path, text string) (*viper.Viper, error) {
	file := viper.NewWithOptions(viper.WithDecoderRegistry(&yamlCodec{path: path}))
	file.SetConfigType("yaml")
	err := file.ReadConfig(strings.NewReader(text))
	if parseErr, ok := errors.AsType[viper.ConfigParseError](err); ok {
		return nil, parseErr.Unwrap()
	}
	return file, err
}

// yamlCodec is viper's decoder for a config file. It checks each key and value while its line is known, and keeps
// scalars as they were typed. With viper's own, a folder named 007 or 2024-01-01 would be excluded as 7 or as a timestamp.
type yamlCodec struct {
	path  string
	lines []string
	// valuesRead is limited, since aliases can multiply values without end.
	valuesRead int
}

const (
	maxValues = 1_000_000
	// mergeCost is what a << counts towards maxValues. It bounds the depth of a mapping that merges itself.
	mergeCost = 100

	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// Decoder makes the codec a viper.DecoderRegistry.
func (y *yamlCodec) Decoder(string) (viper.Decoder, error) { return y, nil }

// pastedSpace is a no-break or full-width space where YAML wants a plain one. It would become part of a key or a value.
var pastedSpace = lazyregexp.New(`(?m)^[ -]*(?:\w+: *)?[\x{a0}\x{3000}]`)

// Decode gives each setting a rawValue.
func (y *yamlCodec) Decode(text []byte, into map[string]any) error {
	if match := pastedSpace.FindIndex(text); match != nil {
		line := 1 + bytes.Count(text[:match[0]], []byte("\n"))
		cause := fmt.Sprintf("%s, line %d has a no-break or full-width space", y.path, line)
		return entry.Refusal(cause, "replace them with plain spaces")
	}
	y.lines = strings.Split(string(text), "\n")
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		const cure = `indent with spaces, put a space after each ":", and quote values that start with * ! [ { @ or %`
		return entry.WithCure(fmt.Errorf("%s: %w", y.path, err), cure)
	}
	if hasAnotherDocument(decoder) {
		return entry.Refusal(y.path+" holds more than one YAML document", `remove the "---" between them`)
	}
	values, err := y.section(root.Content[0], topLevelSettings)
	maps.Copy(into, values)
	return err
}

func hasAnotherDocument(decoder *yaml.Decoder) bool {
	var next yaml.Node
	if err := decoder.Decode(&next); err != nil {
		return !errors.Is(err, io.EOF)
	}
	return next.Content[0].Tag != nullTag
}

func (y *yamlCodec) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("%s, line %d: %w", y.path, node.Line, err)
}

// section reads the top level, a remote or a job.
func (y *yamlCodec) section(node *yaml.Node, settings []setting) (map[string]any, error) {
	values := map[string]any{}
	err := y.eachPair(node, func(key, value *yaml.Node) error {
		s, err := findSetting(key.Value, settings)
		if err != nil {
			return y.errorAt(key, explainUnknownKey(key.Value, err))
		}
		switch {
		case value.Tag == nullTag:
		case s.key == "remotes":
			values[s.key], err = y.remotes(value)
		case s.key == "jobs":
			values[s.key], err = y.jobs(value)
		case s.isHeaderRules():
			values[s.key], err = y.headerRules(value)
		default:
			values[s.key], err = y.value(value, s)
		}
		return err
	})
	return values, err
}

// explainUnknownKey improves on "did you mean" for a real setting at the wrong level.
func explainUnknownKey(key string, unknown error) error {
	for place, settings := range map[string][]setting{
		"an item of jobs":         jobSettings,
		"a remote, under remotes": remoteSettings,
		"the top level":           topLevelSettings,
	} {
		if s, err := findSetting(key, settings); err == nil {
			cure := fmt.Sprintf("%s belongs to %s; check the indentation", s.key, place)
			return entry.Refusal(fmt.Sprintf("%q is not a setting here", key), cure)
		}
	}
	return unknown
}

func (y *yamlCodec) remotes(node *yaml.Node) (map[string]any, error) {
	remotes := map[string]any{}
	err := y.eachPair(node, func(key, value *yaml.Node) error {
		if err := checkRemoteName(key.Value); err != nil {
			return y.errorAt(key, err)
		}
		remote, err := y.section(value, remoteSettings)
		remotes[strings.ToLower(key.Value)] = remote
		return err
	})
	return remotes, err
}

func (y *yamlCodec) jobs(node *yaml.Node) ([]any, error) {
	var jobs []any
	for _, item := range itemsOf(node) {
		job, err := y.section(item, jobSettings)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (y *yamlCodec) value(node *yaml.Node, s setting) (rawValue, error) {
	items := []*yaml.Node{node}
	if s.isList() {
		items = itemsOf(node)
	}
	if s.holdsPatterns() {
		if err := y.checkOnePatternEach(node, s); err != nil {
			return rawValue{}, err
		}
	}
	value := rawValue{baseDir: filepath.Dir(y.path)}
	for _, item := range items {
		item = resolveAlias(item)
		text, err := scalarText(item, s)
		if err != nil {
			return rawValue{}, y.errorAt(item, err)
		}
		value.items = append(value.items, text)
	}
	return value, nil
}

func scalarText(node *yaml.Node, s setting) (string, error) {
	// An unquoted !keep.txt is a YAML tag, and an unquoted #name a comment.
	isPlainText := node.Kind == yaml.ScalarNode && node.Tag != nullTag && strings.HasPrefix(node.Tag, "!!")
	if !isPlainText {
		return "", entry.Refusal(s.key+" needs plain text here", "put the value in quotes")
	}
	text, err := expandVariables(node.Value)
	if err != nil {
		return "", err
	}
	return text, s.check(text)
}

var variableReference = lazyregexp.New(`\$?\$\{[A-Za-z_]\w*\}`)

// expandVariables works on a parsed scalar, so that a variable's value is never read as YAML.
func expandVariables(text string) (string, error) {
	var err error
	expanded := variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		value := os.Getenv(strings.Trim(reference, "${}"))
		if value == "" {
			err = entry.Refusal("the variable "+reference+" is not set", "export it, or write $"+reference+" for that very text")
		}
		return value
	})
	return expanded, err
}

// eachPair visits a mapping's keys. Those merged in with << come first, so that its own replace them.
func (y *yamlCodec) eachPair(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	node = resolveAlias(node)
	if node.Tag == nullTag {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		const cure = `check the indentation, and put a space after each ":"`
		return y.errorAt(node, entry.Refusal(`expected "key: value" lines here`, cure))
	}
	if err := y.eachMergedPair(node, visit); err != nil {
		return err
	}
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], resolveAlias(node.Content[i+1])
		if key.Tag == mergeTag {
			continue
		}
		if err := y.count(key, 1+len(value.Content)); err != nil {
			return err
		}
		name := strings.ToLower(key.Value)
		if seen[name] {
			return y.errorAt(key, entry.Refusal(fmt.Sprintf("%.64q is set twice", key.Value), "keep one of the two"))
		}
		seen[name] = true
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (y *yamlCodec) eachMergedPair(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], resolveAlias(node.Content[i+1])
		if key.Tag != mergeTag {
			continue
		}
		if err := y.count(key, mergeCost+len(value.Content)); err != nil {
			return err
		}
		if err := y.eachPair(value, visit); err != nil {
			return err
		}
	}
	return nil
}

func (y *yamlCodec) count(key *yaml.Node, values int) error {
	y.valuesRead += values
	if y.valuesRead > maxValues {
		return y.errorAt(key, entry.Refusal("the aliases expand to more than a million values", "write them out"))
	}
	return nil
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// itemsOf takes a single value for a list of one.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}
