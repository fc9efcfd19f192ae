package configs

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sync-agent/state/entry"
)

// Example is the commented config that agent config init writes.
//
//go:embed example.yaml
var Example string

// WriteExample makes a new file, and its folder. Only its owner can read it, as it may come to hold keys.
func WriteExample(path string) error {
	if err := CheckLocalPath("the config's file", path); err != nil {
		return err
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // OpenFile tells if it is still missing
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return entry.Refusal(path+" exists already", "edit it, or name another file")
	}
	if err == nil {
		_, err = file.WriteString(Example)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return entry.WithCure(fmt.Errorf("write the config: %w", err), "name a folder that you may write in, or use sudo")
	}
	return nil
}
