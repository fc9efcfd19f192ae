package configs

import (
	"errors"
	"fmt"
	"path/filepath"

	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

// ErrListOnly is for a command that needs a destination, given a job that only writes an inventory.
var ErrListOnly = errors.New("the job only lists its source")

// readImported reads a translation as it would our own file, and leaves to flags the assignments that are ours.
func readImported(flags *Flags, imported *compat.Translation) (tree, error) {
	if imported.ListOnly && !flags.SourcesOnly && len(flags.Locations) == 0 {
		return nil, entry.WithCure(fmt.Errorf("%s: %w", imported.Origin, ErrListOnly), "run it with agent list, or set jobType: transfer")
	}
	flags.Set = imported.Unclaimed
	text, err := imported.YAML()
	if err != nil {
		return nil, err
	}
	return parseYAML("the translation of "+imported.Origin, text)
}

// Convert gives the text of our own config for another tool's job: the one in
// flags.Imported, or else in flags.File. The flags become part of it.
func Convert(flags Flags) (string, error) {
	imported, err := flags.Imported, error(nil)
	if imported == nil {
		if imported, err = translateFile(flags.File, flags.Set); err != nil {
			return "", err
		}
	}
	if len(imported.Unclaimed) > 0 {
		return "", entry.Refusal("-D here takes only the other tool's own keys, with their values", "add the agent's settings to the output")
	}
	if flags.StateDir != "" {
		if imported.StateDir, err = filepath.Abs(flags.StateDir); err != nil {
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
		err = entry.Refusal(path+" is not another tool's config", "name a config.ini of COS Migration or an application.yml of Osstransfer")
	}
	return imported, err
}
