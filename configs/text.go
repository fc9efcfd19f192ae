package configs

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sync-agent/state/entry"
)

// maxFileSize is the limit for a config file or a file of patterns.
const maxFileSize = 4 << 20

// ReadText reads a small file as editors save it, with or without a byte order mark.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", entry.WithCure(err, "check the path and its permissions")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch {
	case err != nil:
		return "", entry.WithCure(err, "check the path and its permissions")
	case len(text) > maxFileSize:
		return "", entry.Refusal(path+" is larger than 4 MiB", "check that it is the right file")
	case strings.ContainsRune(string(text), 0):
		return "", entry.Refusal(fmt.Sprintf("%s is not text, or is UTF-16 without a byte order mark", path), "save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}
