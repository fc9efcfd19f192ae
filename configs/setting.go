package configs

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// setting is a key that users can set, as a field of the structs in config.go declares it in its tags:
//
//	key      its name
//	default  its value if none is given, as a user would type it
//	oneof    the words that it takes
//	syntax   path, location, pattern or id, for a string that is more than text
//	secret   "true" if errors must not repeat its value
type setting struct {
	key   string
	field reflect.StructField
}

// The settings of each part of a config.
var (
	topLevelSettings = settingsOf[document]()
	agentSettings    = settingsOf[Agent]()
	jobSettings      = settingsOf[Settings]()
	remoteSettings   = settingsOf[Remote]()
	// overridableSettings are those that a variable or -D can name directly.
	overridableSettings = slices.Concat(agentSettings, jobSettings, remoteSettings)
)

func settingsOf[T any]() []setting {
	var settings []setting
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		key := field.Tag.Get("key")
		if key != "" && !field.Anonymous {
			settings = append(settings, setting{key: key, field: field})
		}
	}
	return settings
}

// Assignable lists what -D takes, as KEY=, for completion.
func Assignable() []string {
	keys := make([]string, len(overridableSettings))
	for i, s := range overridableSettings {
		keys[i] = s.key + "="
	}
	return keys
}

// findSetting ignores letter case. For an unknown key, the error names the nearest known one.
func findSetting(key string, among []setting) (setting, error) {
	for _, s := range among {
		if strings.EqualFold(s.key, key) {
			return s, nil
		}
	}
	typed := strings.ToLower(key[:min(len(key), 64)])
	distance := func(s setting) int {
		known := strings.ToLower(s.key)
		isAbbreviation := len(typed) > 3 && strings.HasPrefix(known, typed)
		if isAbbreviation {
			return 1
		}
		return levenshtein.ComputeDistance(known, typed)
	}
	nearest := slices.MinFunc(among, func(a, b setting) int { return distance(a) - distance(b) })
	cause := fmt.Sprintf("%.64q is not a setting", keyOnly(key))
	return setting{}, entry.Refusal(cause, fmt.Sprintf("did you mean %q?", nearest.key))
}

var pastKey = lazyregexp.New(`(?s)([^\pL\pN_.-]).+`)

// keyOnly cuts off what follows a mistyped separator, since that may be a secret.
func keyOnly(typed string) string { return pastKey.ReplaceAllString(typed, "$1...") }

func (s setting) isList() bool     { return s.field.Type.Kind() == reflect.Slice }
func (s setting) isLocation() bool { return s.field.Tag.Get("syntax") == "location" }

func (s setting) holdsPatterns() bool { return s.field.Tag.Get("syntax") == "pattern" }

// check reports whether the setting can take a value, or the items of a list.
func (s setting) check(items ...string) error {
	for _, item := range items {
		if _, err := s.normalize(item, ""); err != nil {
			return err
		}
	}
	return nil
}

// normalize checks one value, or one item of a list, and returns it in the form that decodes.
func (s setting) normalize(text, baseDir string) (string, error) {
	if !s.isList() {
		text = strings.TrimSpace(text)
	}
	normal, err := s.parse(text, baseDir)
	switch {
	case err == nil:
		return normal, nil
	case errors.Is(err, errNotLocal):
		return "", notLocal(s.key, text)
	case s.field.Tag.Get("secret") != "":
		return "", entry.Refusal(s.key+" cannot be read", err.Error())
	}
	return "", entry.Refusal(fmt.Sprintf("%s cannot be %.64q", s.key, text), err.Error())
}

var (
	idSyntax    = lazyregexp.New(`^[\w.-]{1,32}$`)
	errNotLocal = errors.New("not a local path")
)

// parse returns errors that are cures.
func (s setting) parse(text, baseDir string) (string, error) {
	if words := s.field.Tag.Get("oneof"); words != "" {
		return parseWord(text, strings.Fields(words))
	}
	switch s.field.Tag.Get("syntax") {
	case "path":
		if localpath.LooksRemote(text) {
			return "", errNotLocal
		}
		return localpath.Absolute(text, baseDir), nil
	case "id":
		if !idSyntax.MatchString(text) {
			return "", errors.New("write 1 to 32 letters, digits, dots, dashes and underscores")
		}
		return text, nil
	}
	valueType := s.field.Type
	if valueType.Kind() == reflect.Pointer || s.isList() {
		valueType = valueType.Elem()
	}
	if value, ok := reflect.New(valueType).Interface().(encoding.TextUnmarshaler); ok {
		return text, value.UnmarshalText([]byte(text))
	}
	switch valueType.Kind() {
	case reflect.Bool:
		return parseSwitch(text)
	case reflect.Uint16, reflect.Uint32:
		return parseWholeNumber(text, valueType.Bits())
	default:
		return text, nil
	}
}

func parseWord(text string, words []string) (string, error) {
	for _, word := range words {
		if strings.EqualFold(word, text) {
			return word, nil
		}
	}
	return "", errors.New("write one of " + strings.Join(words, ", "))
}

func parseSwitch(text string) (string, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return "true", nil
	case "false", "no", "off", "0":
		return "false", nil
	}
	return "", errors.New("write true or false")
}

// parseWholeNumber drops leading zeros, which the decoder would take for octal.
func parseWholeNumber(text string, bits int) (string, error) {
	number, err := strconv.ParseUint(text, 10, bits)
	if err != nil {
		return "", fmt.Errorf("write a whole number from 0 to %d, without a unit", uint64(1)<<bits-1)
	}
	return strconv.FormatUint(number, 10), nil
}
