package compat

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/ini.v1"

	"sync-agent/state/entry"
)

// readINI takes a "#" or ";" inside a value for part of it.
func readINI(path, text string) (*ini.File, error) {
	options := ini.LoadOptions{IgnoreInlineComment: true, IgnoreContinuation: true, AllowShadows: true}
	file, err := ini.LoadSources(options, []byte(text))
	if err == nil {
		return file, nil
	}
	// The library's message repeats the line, which may hold a secret.
	if bad, ok := errors.AsType[ini.ErrDelimiterNotFound](err); ok {
		path = fmt.Sprintf("%s, line %d", path, lineOf(text, bad.Line))
	}
	return nil, entry.Refusal(path+": a line is not [SECTION], KEY=VALUE or a comment",
		`close each "[", use a plain "=", and start comments with "#"`)
}

func lineOf(text, line string) int {
	for i, other := range strings.Split(text, "\n") {
		if strings.TrimSpace(other) == strings.TrimSpace(line) {
			return i + 1
		}
	}
	return 0
}
