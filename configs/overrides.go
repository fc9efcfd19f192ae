package configs

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

const envPrefix = "SYNCAGENT_"

// The variables that stand for flags.
const (
	configVariable = envPrefix + "CONFIG"
	jobVariable    = envPrefix + "JOB"
	stateVariable  = envPrefix + "STATE"
)

// variable is an environment variable that is set, and the key that it sets.
type variable struct{ name, key string }

// findVariables takes SYNCAGENT_PART_SIZE, or SYNCAGENT_PARTSIZE, for partSize. It refuses
// an unknown name and a bad value, which viper would ignore if nothing asked for them.
func findVariables() ([]variable, error) {
	var variables []variable
	for _, pair := range os.Environ() {
		name, text, _ := strings.Cut(pair, "=")
		key, hasPrefix := strings.CutPrefix(name, envPrefix)
		if !hasPrefix || text == "" || name == configVariable || name == jobVariable {
			continue
		}
		if name == stateVariable {
			key = "stateDir"
		}
		s, err := findOverride(strings.ReplaceAll(key, "_", ""), text, overridableSettings)
		if err != nil {
			return nil, fmt.Errorf("the variable %s: %w", name, err)
		}
		variables = append(variables, variable{name: name, key: s.key})
	}
	// Of two variables for one key, viper takes the first: SYNCAGENT_STATE before SYNCAGENT_STATE_DIR.
	slices.SortFunc(variables, func(a, b variable) int { return strings.Compare(a.name, b.name) })
	return variables, nil
}

// findOverride finds a key's setting, and checks the value that a variable or -D gives it.
func findOverride(key, text string, among []setting) (setting, error) {
	s, err := findSetting(key, among)
	if err != nil {
		return setting{}, err
	}
	if s.isHeaderRules() {
		_, err := parseHeaderRules(text)
		return s, err
	}
	return s, s.check(s.split(text)...)
}

// repeatSeparator joins the values of a repeated -D. No argument or variable can hold it.
const repeatSeparator = "\x00"

// split gives the items of a value that was typed on one line. A list is a JSON array, or has commas between its items.
func (s setting) split(text string) []string {
	if !s.isList() {
		return []string{text}
	}
	var items []string
	for line := range strings.SplitSeq(text, repeatSeparator) {
		var array []string
		if err := json.Unmarshal([]byte(line), &array); err == nil && array != nil {
			items = append(items, array...)
			continue
		}
		for _, item := range s.listItem().FindAllString(line+",", -1) {
			items = append(items, strings.TrimSpace(strings.TrimSuffix(item, ",")))
		}
	}
	return items
}

var (
	plainItem = lazyregexp.New(`[^,]*,`)
	// A comma in braces or after a backslash is part of its pattern.
	patternItem = lazyregexp.New(`(?s)(?:\\.|\{[^{}]*\}|[^,])*,`)
)

// listItem matches an item with the comma that ends it.
func (s setting) listItem() lazyregexp.Regexp {
	if s.holdsPatterns() {
		return patternItem
	}
	return plainItem
}

// assignment is -D KEY=VALUE, as a viper.FlagValue.
type assignment struct{ key, text string }

func (a assignment) Name() string        { return a.key }
func (a assignment) ValueString() string { return a.text }
func (assignment) ValueType() string     { return "string" }
func (assignment) HasChanged() bool      { return true }

// assignments are -D flags by their keys.
type assignments map[string]assignment

// add appends to a list, and replaces any other value.
func (a assignments) add(key, text string, among []setting) error {
	s, err := findOverride(strings.TrimSpace(key), text, among)
	if err != nil {
		return fmt.Errorf("-D: %w", err)
	}
	if earlier, repeated := a[s.key]; repeated && s.isList() {
		text = earlier.text + repeatSeparator + text
	}
	a[s.key] = assignment{key: s.key, text: text}
	return nil
}

// parseAssignments keeps those of the form remotes.NAME.KEY=VALUE apart, by the remote's name in lower case.
func parseAssignments(pairs []string) (general assignments, byRemote map[string]assignments, err error) {
	general = assignments{}
	byRemote = map[string]assignments{}
	for _, pair := range pairs {
		key, text, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			return nil, nil, entry.Refusal(fmt.Sprintf("-D %.64s has no value", keyOnly(pair)), "write -D KEY=VALUE")
		}
		parts := strings.Split(strings.ToLower(key), ".")
		if len(parts) != 3 || parts[0] != "remotes" {
			if err := general.add(key, text, overridableSettings); err != nil {
				return nil, nil, err
			}
			continue
		}
		name := parts[1]
		if err := checkRemoteName(name); err != nil {
			return nil, nil, fmt.Errorf("-D: %w", err)
		}
		if byRemote[name] == nil {
			byRemote[name] = assignments{}
		}
		if err := byRemote[name].add(parts[2], text, remoteSettings); err != nil {
			return nil, nil, err
		}
	}
	return general, byRemote, nil
}
