package configs

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/viper"

	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

// ErrListOnly is for a command that needs a destination, given a job that only writes an inventory.
var ErrListOnly = errors.New("the job only lists its source")

// readImported is readFile for a translation, which is read as our own file would be.
func readImported(flags Flags, imported *compat.Translation) (file *viper.Viper, unclaimed []string, err error) {
	needsDestination := !flags.SourcesOnly && len(flags.Locations) == 0
	if imported.ListOnly && needsDestination {
		const cure = "run it with agent list, or set jobType: transfer"
		return nil, nil, entry.WithCure(fmt.Errorf("%s: %w", imported.Origin, ErrListOnly), cure)
	}
	text, err := imported.YAML()
	if err != nil {
		return nil, nil, err
	}
	file, err = readYAML("the translation of "+imported.Origin, text)
	return file, imported.Unclaimed, err
}

// Convert gives the text of our own config for another tool's job: the one in
// flags.Imported, or else in flags.File. The flags become part of it.
func Convert(flags Flags) (text string, err error) {
	imported := flags.Imported
	if imported == nil {
		imported, err = translateFile(flags.File, flags.Set)
		if err != nil {
			return "", err
		}
	}
	if len(imported.Unclaimed) > 0 {
		const cause = "-D here takes only the other tool's own keys, with their values"
		return "", entry.Refusal(cause, "add the agent's settings to the output")
	}
	if err := CheckLocalPath("--state", flags.StateDir); err != nil {
		return "", err
	}
	if flags.StateDir != "" {
		imported.StateDir, err = filepath.Abs(flags.StateDir)
		if err != nil {
			return "", err
		}
	}
	imported.Override(compat.Remote{Endpoint: flags.Endpoint, Provider: flags.Provider, Region: flags.Region}, flags.Excludes)
	if _, err := Load(Flags{Imported: imported, SourcesOnly: imported.ListOnly}); err != nil {
		return "", err
	}
	return imported.Printable()
}

func translateFile(name string, assignments []string) (*compat.Translation, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	imported, err := compat.Translate(path, text, assignments)
	if imported == nil && err == nil {
		const cure = "name a config.ini of COS Migration or an application.yml of Osstransfer"
		return nil, entry.Refusal(path+" is not another tool's config", cure)
	}
	return imported, err
}
