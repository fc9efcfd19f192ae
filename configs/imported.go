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

// Convert gives our own text for another tool's: the job in flags.Imported, or else whatever flags.File holds.
// The dialect is empty unless the user has said whose filter rules those are.
func Convert(flags Flags, dialect compat.Dialect) (*compat.Conversion, error) {
	if flags.Imported != nil {
		return convertJob(flags, flags.Imported)
	}
	path, err := filepath.Abs(flags.File)
	if err != nil {
		return nil, err
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	part, err := compat.ConvertPart(path, text, dialect)
	if part != nil && flags.changeAJob() {
		return nil, entry.Refusal(path+" holds no job for the flags to change", "convert it without them, and edit the output")
	}
	if part != nil || err != nil {
		return part, err
	}
	imported, err := compat.Translate(path, text, flags.Set)
	if err != nil {
		return nil, err
	}
	if imported == nil {
		const cure = "name an rclone.conf, a config.ini of COS Migration or an application.yml of Osstransfer; " +
			"for a plain list of patterns, pass --from rclone or --from rsync"
		return nil, entry.Refusal(path+" is not another tool's config", cure)
	}
	return convertJob(flags, imported)
}

func (f Flags) changeAJob() bool {
	return len(f.Set)+len(f.Excludes) > 0 || f.Endpoint+f.Provider+f.Region != ""
}

// convertJob makes the flags part of the job.
func convertJob(flags Flags, imported *compat.Translation) (_ *compat.Conversion, err error) {
	if len(imported.Unclaimed) > 0 {
		const cause = "-D here takes only the other tool's own keys, with their values"
		return nil, entry.Refusal(cause, "add the agent's settings to the output")
	}
	if err := CheckLocalPath("--state", flags.StateDir); err != nil {
		return nil, err
	}
	if flags.StateDir != "" {
		imported.StateDir, err = filepath.Abs(flags.StateDir)
		if err != nil {
			return nil, err
		}
	}
	imported.Override(compat.Remote{Endpoint: flags.Endpoint, Provider: flags.Provider, Region: flags.Region}, flags.Excludes)
	if _, err := Load(Flags{Imported: imported, SourcesOnly: imported.ListOnly}); err != nil {
		return nil, err
	}
	return imported.Printable()
}
