package configs

import "slices"

// SnapshotSettings have each pass read a snapshot in place of the source.
type SnapshotSettings struct {
	SnapshotCommand        []string `key:"snapshotCommand"`
	SnapshotReleaseCommand []string `key:"snapshotReleaseCommand"`
	SnapshotTimeout        Duration `key:"snapshotTimeout" default:"10m"`
}

func (s *SnapshotSettings) TakesSnapshots() bool { return len(s.SnapshotCommand) > 0 }

// dropEmptyCommands lets -D snapshotCommand= turn a command off.
func (s *SnapshotSettings) dropEmptyCommands() {
	for _, argv := range []*[]string{&s.SnapshotCommand, &s.SnapshotReleaseCommand} {
		if slices.Equal(*argv, []string{""}) {
			*argv = nil
		}
	}
}
