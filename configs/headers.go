package configs

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// The keys of a rule of headers, beside the headers' own names.
const (
	patternKey = "pattern"
	tagsKey    = "tags"
	classKey   = "storageClass"
)

var ruleKeys = []string{
	patternKey, tagsKey, classKey,
	"Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Language", "Content-Type", "Expires", redirectHeader,
}

// patternSetting has a rule's patterns checked as those of excludes are.
var patternSetting = setting{key: patternKey, field: reflect.StructField{Type: reflect.TypeFor[[]string](), Tag: `syntax:"pattern"`}}

// maxHeaderRules bounds the work for each file, which is held against every rule.
const maxHeaderRules = 1000

func (s setting) isHeaderRules() bool { return s.field.Type == reflect.TypeFor[[]headers.Rule]() }

// headerRulesOf takes the value that viper chose: the file's rules, the text of an override, or nil.
func headerRulesOf(value any) ([]headers.Rule, error) {
	if text, isText := value.(string); isText {
		return parseHeaderRules(text)
	}
	rules, _ := value.([]headers.Rule)
	return rules, nil
}

// parseHeaderRules reads what a variable or repeated -D flags give: each is a rule, or a list of them, in YAML or JSON.
func parseHeaderRules(text string) (rules []headers.Rule, err error) {
	const example = `write a rule as {pattern: "*.css", Cache-Control: "max-age=60"}`
	for item := range strings.SplitSeq(text, repeatSeparator) {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(item), &root); err != nil {
			return nil, entry.WithCure(fmt.Errorf("headers: %w", err), example)
		}
		for _, node := range root.Content {
			more, err := (&yamlCodec{path: "headers", lines: strings.Split(item, "\n")}).headerRules(node)
			if err != nil {
				return nil, err
			}
			rules = append(rules, more...)
		}
	}
	return rules, nil
}

func (y *yamlCodec) headerRules(node *yaml.Node) (rules []headers.Rule, err error) {
	items := itemsOf(node)
	if len(items) > maxHeaderRules {
		return nil, y.errorAt(node, entry.Refusal("headers has more than 1,000 rules", "give one rule a list of patterns"))
	}
	for _, item := range items {
		rule, err := y.headerRule(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (y *yamlCodec) headerRule(node *yaml.Node) (rule headers.Rule, err error) {
	err = y.eachPair(node, func(key, value *yaml.Node) error {
		name, err := findRuleKey(key.Value)
		switch {
		case err != nil:
			return y.errorAt(key, err)
		case name == patternKey:
			rule.Patterns, err = y.rulePatterns(value)
		case name == tagsKey:
			rule.Tags, err = y.ruleTags(value)
		default:
			err = y.ruleValue(&rule.Given, name, value)
		}
		return err
	})
	if err != nil {
		return rule, err
	}
	if err := checkRule(rule); err != nil {
		return rule, y.errorAt(node, err)
	}
	return rule, nil
}

// findRuleKey ignores letter case, and gives a name of user metadata in lower case.
func findRuleKey(typed string) (string, error) {
	lower := strings.ToLower(typed)
	if name, isMeta := strings.CutPrefix(lower, store.UserPrefix); isMeta {
		return lower, checkMetaName(name)
	}
	keys := make([]setting, len(ruleKeys))
	for i, key := range ruleKeys {
		keys[i].key = key
	}
	found, err := findSetting(typed, keys)
	if err == nil {
		return found.key, nil
	}
	cure := fmt.Sprintf("%s A rule has %s and %sNAME", entry.CureOf(err), strings.Join(ruleKeys, ", "), store.UserPrefix)
	if slices.Contains([]string{"acl", "x-amz-acl"}, lower) {
		cure = "acl belongs to a remote"
	}
	return "", entry.Refusal(fmt.Sprintf("%.64q is nothing that a rule of headers can have", typed), cure)
}

// ruleText is a scalar as it was typed, with its variables expanded.
func (y *yamlCodec) ruleText(name string, node *yaml.Node) (string, error) {
	node = resolveAlias(node)
	text, err := scalarText(node, setting{key: name, field: reflect.StructField{Type: reflect.TypeFor[string]()}})
	if err != nil {
		return "", y.errorAt(node, err)
	}
	return text, nil
}

func (y *yamlCodec) rulePatterns(node *yaml.Node) (patterns []filter.Pattern, err error) {
	if err := y.checkOnePatternEach(node, patternSetting); err != nil {
		return nil, err
	}
	for _, item := range itemsOf(node) {
		text, err := y.ruleText(patternKey, item)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, patternsOf([]string{text}, fmt.Sprintf("%s, line %d", y.path, item.Line))...)
	}
	_, err = filter.New(filter.Options{Excludes: patterns}) // its errors name their pattern's line
	return patterns, err
}

func (y *yamlCodec) ruleTags(node *yaml.Node) (tags store.Tags, err error) {
	err = y.eachPair(node, func(key, value *yaml.Node) error {
		text, err := y.ruleText("the tag "+entry.Printable(key.Value), value)
		if err != nil {
			return err
		}
		if err := checkTag(key.Value, text); err != nil {
			return y.errorAt(key, err)
		}
		tags = with(tags, key.Value, text)
		return nil
	})
	return tags, err
}

func (y *yamlCodec) ruleValue(given *store.Given, name string, node *yaml.Node) error {
	text, err := y.ruleText(name, node)
	if err != nil {
		return err
	}
	text = strings.TrimSpace(text)
	if err := checkHeaderValue(name, text); err != nil {
		return y.errorAt(node, err)
	}
	metaName, isMeta := strings.CutPrefix(name, store.UserPrefix)
	switch {
	case isMeta:
		given.User = with(given.User, metaName, text)
	case name == classKey:
		given.StorageClass = strings.ToUpper(text)
	default:
		given.Headers = with(given.Headers, http.CanonicalHeaderKey(name), text)
	}
	return nil
}

// with leaves a map nil until it has a value, as it is when it comes back from the state.
func with(values map[string]string, name, value string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	values[name] = value
	return values
}
