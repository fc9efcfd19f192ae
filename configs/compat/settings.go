package compat

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// settings are another tool's keys and values. The first refusal is kept, so that
// a translation reads as a plain list of what becomes what.
type settings struct {
	file    string
	baseDir string // of relative paths
	values  map[string]setting
	err     error
}

type setting struct {
	key, text string
	place     string // where it was written
}

func newSettings(file, baseDir string) *settings {
	return &settings{file: file, baseDir: baseDir, values: map[string]setting{}}
}

// fold makes the spellings of a key equal: jobType, JOBTYPE and job-type.
func fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "-", "")) }

func (s *settings) set(key, text, place string) {
	key = strings.TrimSpace(key)
	s.values[fold(key)] = setting{key: key, text: strings.TrimSpace(text), place: place}
}

// add is set for a line of a file, where a second value would silently undo the first.
func (s *settings) add(key, text, place string) {
	before := s.values[fold(key)].text
	s.set(key, cmp.Or(strings.TrimSpace(text), before), place)
	if before != "" && s.values[fold(key)].text != before {
		s.refuse(key, "is set twice", "keep one of the two")
	}
}

// assign takes the -D assignments whose keys are the other tool's, and returns the rest.
func (s *settings) assign(assignments, known []string) (unclaimed []string) {
	for _, assignment := range assignments {
		key, text, hasValue := strings.Cut(assignment, "=")
		isDotted := strings.Contains(key, ".") && !strings.HasPrefix(fold(key), "remotes.")
		if hasValue && (isDotted || containsFold(known, key)) {
			s.set(key, text, "-D")
		} else {
			unclaimed = append(unclaimed, assignment)
		}
	}
	return unclaimed
}

// afterName is what ran into a key for want of a separator, and may be a secret.
var afterName = lazyregexp.New(`(?s)([\w.-])[^\w.-].*`)

// fail keeps the first error.
func (s *settings) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *settings) refuse(key, cause, cure string) {
	place := cmp.Or(s.values[fold(key)].place, s.file)
	name := entry.Printable(afterName.ReplaceAllString(key, "$1..."))
	s.fail(fmt.Errorf("%s: %w", place, entry.Refusal(name+" "+cause, cure)))
}

// refuseValue repeats the value, so it is not for secrets.
func (s *settings) refuseValue(key, cure string) {
	s.refuse(key, fmt.Sprintf("cannot be %.64q", s.text(key)), cure)
}

// written lists the keys that have a value.
func (s *settings) written() (keys []string) {
	for _, folded := range slices.Sorted(maps.Keys(s.values)) {
		if value := s.values[folded]; value.text != "" {
			keys = append(keys, value.key)
		}
	}
	return keys
}

// refuseUnknown refuses keys other than the known ones and those that start with an ignored prefix.
func (s *settings) refuseUnknown(known []string, ignored ...string) {
	for _, key := range s.written() {
		folded := fold(key[:min(len(key), 64)])
		if slices.ContainsFunc(ignored, func(prefix string) bool { return strings.HasPrefix(folded, fold(prefix)) }) {
			continue
		}
		nearest := slices.MinFunc(known, func(a, b string) int {
			return keyDistance(fold(a), folded) - keyDistance(fold(b), folded)
		})
		if fold(nearest) != folded {
			s.refuse(key, "is not a setting", fmt.Sprintf("did you mean %q?", nearest))
		}
	}
}

// keyDistance weighs the last word most, so that a key in the wrong section is found.
func keyDistance(a, b string) int {
	lastWord := func(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }
	return levenshtein.ComputeDistance(a, b) + 4*levenshtein.ComputeDistance(lastWord(a), lastWord(b))
}

func (s *settings) text(key string) string {
	text := s.values[fold(key)].text
	if strings.ContainsRune(text, utf8.RuneError) {
		s.refuse(key, "is not in UTF-8", "save the file as UTF-8")
	}
	return text
}

func (s *settings) required(key string) string {
	if s.text(key) == "" {
		s.refuse(key, "is missing or empty", "set it")
	}
	return s.text(key)
}

func (s *settings) secret(key string) Secret { return Secret{value: s.text(key), key: key} }

// keys sets a remote's credentials. Without any, they are found as the AWS CLI finds them.
func (s *settings) keys(remote *Remote, id, secret string) {
	remote.AccessKeyID = s.secret(id)
	remote.SecretAccessKey = s.secret(secret)
	if !remote.AccessKeyID.IsZero() || !remote.SecretAccessKey.IsZero() {
		s.required(id)
		s.required(secret)
	}
}

// word gives one of the words, in its own spelling, or "" for a key that is not set.
func (s *settings) word(key string, words ...string) string {
	for _, word := range words {
		if strings.EqualFold(word, s.text(key)) {
			return word
		}
	}
	if s.text(key) != "" {
		s.refuseValue(key, "write one of "+strings.Join(words, ", "))
	}
	return ""
}

func (s *settings) enabled(key string, byDefault bool) bool {
	switch strings.ToLower(s.text(key)) {
	case "":
	case "on", "true", "yes", "1":
		return true
	case "off", "false", "no", "0":
		return false
	default:
		s.refuseValue(key, "write on or off, or true or false")
	}
	return byDefault
}

// number is 0 for a key that is not set.
func (s *settings) number(key string, most int64) int64 {
	number, err := strconv.ParseInt(cmp.Or(s.text(key), "0"), 10, 64)
	if err != nil || number < 0 || number > most {
		s.refuseValue(key, fmt.Sprintf("write a whole number from 0 to %d, without a unit", most))
		return 0
	}
	return number
}

var windowsPath = lazyregexp.New(`^([A-Za-z]:[\\/]|\\)`)

// absolute reads a path that the key gave.
func (s *settings) absolute(key, path string) string {
	switch {
	case path == "":
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case filepath.Separator == '/' && windowsPath.MatchString(path):
		s.refuse(key, "is a Windows path", "write the path as it is on this machine")
	case localpath.LooksRemote(path):
		s.refuse(key, fmt.Sprintf("starts with %.64q, like a remote", localpath.Start(path)),
			"name a path on this machine; "+localpath.FolderCure)
	}
	return filepath.Join(s.baseDir, path)
}

func (s *settings) requiredPath(key string) string { return s.absolute(key, s.required(key)) }
