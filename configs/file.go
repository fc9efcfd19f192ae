package configs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sync-agent/configs/compat"
	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
)

// DefaultFile is read when a command is given neither a file nor a job.
const DefaultFile = "/etc/sync-agent/config.yaml"

// OrAsRoot adds to a cure for a user who may not read DefaultFile, and so sees none of its jobs.
func OrAsRoot(cure string) string {
	if _, err := ReadText(DefaultFile); errors.Is(err, fs.ErrPermission) {
		return cure + "; for the jobs of " + DefaultFile + ", use sudo"
	}
	return cure
}

// readFile reads our own config file or another tool's. It also returns the -D assignments that are not that tool's.
func readFile(flags Flags, workDir string) (file *viper.Viper, unclaimed []string, err error) {
	if flags.Imported != nil {
		return readImported(flags, flags.Imported)
	}
	path := localpath.Absolute(flags.File, workDir)
	if path == "" && usesDefaultFile(flags) {
		path = DefaultFile
	}
	if path == "" {
		return viper.New(), flags.Set, nil
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, nil, fmt.Errorf("read the config: %w", err)
	}
	imported, err := compat.Translate(path, text, flags.Set)
	if err != nil {
		return nil, nil, err
	}
	if imported != nil {
		return readImported(flags, imported)
	}
	file, err = readYAML(path, text)
	return file, flags.Set, err
}

func usesDefaultFile(flags Flags) bool {
	// On Windows the default is not absolute: it would be a folder on the current drive, which any user can make.
	if len(flags.Locations) > 0 || flags.StateDir != "" || !filepath.IsAbs(DefaultFile) {
		return false
	}
	file, err := os.Open(DefaultFile)
	if err != nil {
		return false
	}
	file.Close()
	return true
}

// maxFileSize is the limit for a config file or a file of patterns.
const maxFileSize = 4 << 20

// ReadText reads a small file as editors save it, with any kind of line end.
func ReadText(path string) (string, error) {
	text, err := readDecoded(path)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

// readDecoded reads a small file, with or without a byte order mark.
func readDecoded(path string) (string, error) {
	const cure = "check the path and its permissions"
	file, err := os.Open(path)
	if err != nil {
		return "", entry.WithCure(err, cure)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileSize+1))
	switch {
	case err != nil:
		return "", entry.WithCure(err, cure)
	case len(text) > maxFileSize:
		return "", entry.Refusal(path+" is larger than 4 MiB", "check that it is the right file")
	case strings.ContainsRune(string(text), 0):
		return "", entry.Refusal(path+" is not text, or is UTF-16 without a byte order mark", "save it as UTF-8")
	}
	return string(text), nil
}
