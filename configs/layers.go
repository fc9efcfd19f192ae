package configs

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"sync-agent/state/entry"
)

const envPrefix = "SYNCAGENT_"

// Variables that stand for flags, not for settings.
var flagVariables = []string{"CONFIG", "JOB", "STATE"}

// settable is all that a variable or -D can name directly.
type settable struct {
	Agent    `key:",squash"`
	Settings `key:",squash"`
	Remote   `key:",squash"`
}

// layer holds checked values by their settings' keys.
type layer = tree

// set checks a value that was typed on one line. A list is a JSON array, or has
// commas between its items; setting one again adds to it.
func set(into layer, f field, text, baseDir string) (err error) {
	if !f.isList() {
		into[f.key], err = f.normal(text, baseDir)
		return err
	}
	var items []string
	if json.Unmarshal([]byte(text), &items) != nil || items == nil {
		items = nil // [1] is a pattern, and leaves an empty item behind
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	items, err = each(items, func(item string) (string, error) { return f.normal(item, baseDir) })
	before, _ := into[f.key].([]string)
	into[f.key] = append(before, items...)
	return err
}

// environment reads SYNCAGENT_PART_SIZE, or SYNCAGENT_PARTSIZE, as partSize.
func environment(baseDir string) (layer, error) {
	values := layer{}
	for _, pair := range os.Environ() {
		name, text, _ := strings.Cut(pair, "=")
		key, ours := strings.CutPrefix(name, envPrefix)
		if !ours || text == "" || slices.Contains(flagVariables, key) {
			continue
		}
		f, err := findField(strings.ReplaceAll(key, "_", ""), fieldsOf(reflect.TypeFor[settable]()))
		if err == nil {
			err = set(values, f, text, baseDir)
		}
		if err != nil {
			return nil, fmt.Errorf("the variable %s: %w", name, err)
		}
	}
	return values, nil
}

// assignments reads -D KEY=VALUE. A key of the form remotes.NAME.KEY goes to that remote.
func assignments(pairs []string, baseDir string) (values layer, remotes map[string]layer, err error) {
	values, remotes = layer{}, map[string]layer{}
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, nil, entry.Refusal(fmt.Sprintf("-D %.64s has no value", keyOnly(pair)), "write -D KEY=VALUE")
		}
		into, owner := values, reflect.TypeFor[settable]()
		if parts := strings.Split(strings.ToLower(key), "."); len(parts) == 3 && parts[0] == "remotes" {
			if remotes[parts[1]] == nil {
				remotes[parts[1]] = layer{}
			}
			into, owner, key = remotes[parts[1]], reflect.TypeFor[Remote](), parts[2]
		}
		f, err := findField(strings.TrimSpace(key), fieldsOf(owner))
		if err == nil {
			err = set(into, f, text, baseDir)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("-D: %w", err)
		}
	}
	return values, remotes, nil
}

// decode fills in a struct from layers, of which the later win.
func decode[T any](into *T, layers ...layer) error {
	merged := viper.New()
	for _, values := range layers {
		// Viper changes the case of the keys in the map that it is given.
		if err := merged.MergeConfigMap(maps.Clone(values)); err != nil {
			return err
		}
	}
	return merged.Unmarshal(into, viper.DecodeHook(mapstructure.TextUnmarshallerHookFunc()),
		func(c *mapstructure.DecoderConfig) { c.TagName = "key" })
}

// Assignable lists what -D takes, as KEY=, for completion.
func Assignable() []string {
	var keys []string
	for _, f := range fieldsOf(reflect.TypeFor[settable]()) {
		keys = append(keys, f.key+"=")
	}
	return keys
}
