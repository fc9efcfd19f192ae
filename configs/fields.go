package configs

import (
	"encoding"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"sync-agent/state/entry"
)

// field is a setting, as the tags of the structs in config.go declare it. Every
// value, from whatever layer, is checked by its field while its place is still
// known, and only then handed to viper.
type field struct {
	reflect.StructField
	key string
}

func fieldsOf(owner reflect.Type) []field {
	var fields []field
	for _, declared := range reflect.VisibleFields(owner) {
		if key := declared.Tag.Get("key"); key != "" && !declared.Anonymous {
			fields = append(fields, field{StructField: declared, key: key})
		}
	}
	return fields
}

// findField ignores letter case. For an unknown key it names the nearest known one.
func findField(key string, fields []field) (field, error) {
	if i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, key) }); i >= 0 {
		return fields[i], nil
	}
	distance := func(f field) int {
		known, written := strings.ToLower(f.key), strings.ToLower(key[:min(len(key), 64)])
		if len(written) > 3 && strings.HasPrefix(known, written) {
			return 1 // an abbreviation
		}
		return levenshtein.ComputeDistance(known, written)
	}
	nearest := slices.MinFunc(fields, func(a, b field) int { return distance(a) - distance(b) })
	return field{}, entry.Refusal(fmt.Sprintf("%.64q is not a setting", keyOnly(key)), fmt.Sprintf("did you mean %q?", nearest.key))
}

var pastKey = regexp.MustCompile(`(?s)([^\pL\pN_.-]).+`)

// keyOnly cuts off what follows a mistyped separator, since that may be a secret.
func keyOnly(written string) string { return pastKey.ReplaceAllString(written, "$1...") }

func (f field) isList() bool { return f.Type.Kind() == reflect.Slice }

// normal checks one value, or one item of a list, and gives it in the form that decodes.
func (f field) normal(text, baseDir string) (string, error) {
	if !f.isList() {
		text = strings.TrimSpace(text)
	}
	normal, err := f.read(text, baseDir)
	if err != nil && f.Tag.Get("secret") != "" {
		return "", entry.Refusal(f.key+" cannot be read", err.Error())
	} else if err != nil {
		return "", entry.Refusal(fmt.Sprintf("%s cannot be %.64q", f.key, text), err.Error())
	}
	return normal, nil
}

var idSyntax = regexp.MustCompile(`^[\w.-]{1,32}$`)

func (f field) read(text, baseDir string) (string, error) {
	if words := strings.Fields(f.Tag.Get("oneof")); len(words) > 0 {
		if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) }); i >= 0 {
			return words[i], nil
		}
		return "", errors.New("write one of " + strings.Join(words, ", "))
	}
	if f.Tag.Get("syntax") == "id" && !idSyntax.MatchString(text) {
		return "", errors.New("write 1 to 32 letters, digits, dots, dashes and underscores")
	}
	if kind := f.Tag.Get("path"); kind == "location" {
		return absoluteLocation(text, baseDir), nil
	} else if kind != "" {
		return absolute(text, baseDir), nil
	}
	valueType := f.Type
	if valueType.Kind() == reflect.Pointer || f.isList() {
		valueType = valueType.Elem()
	}
	if value, ok := reflect.New(valueType).Interface().(encoding.TextUnmarshaler); ok {
		return text, value.UnmarshalText([]byte(text))
	}
	switch valueType.Kind() {
	case reflect.Bool:
		return readSwitch(text)
	case reflect.Uint16, reflect.Uint32:
		number, err := strconv.ParseUint(text, 10, valueType.Bits())
		if err != nil {
			return "", fmt.Errorf("write a whole number from 0 to %d, without a unit", uint64(1)<<valueType.Bits()-1)
		}
		return strconv.FormatUint(number, 10), nil
	default:
		return text, nil
	}
}

func readSwitch(text string) (string, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return "true", nil
	case "false", "no", "off", "0":
		return "false", nil
	}
	return "", errors.New("write true or false")
}

func absolute(path, baseDir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" {
		return ""
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(baseDir, path)
}
