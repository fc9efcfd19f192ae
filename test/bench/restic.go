package main

import (
	"os"
	"path/filepath"
)

const (
	resticFolder = "restic"
	// wantedSnapshot is the tag of the snapshot that has the source.
	wantedSnapshot = "wanted"
)

func (t *trial) resticRepository() string { return filepath.Join(t.dir, "repository") }

// resticBackUp writes to a repository on the disk, as the sink would keep none of the bodies.
func (t *trial) resticBackUp(dir, tag string) error {
	repository := t.resticRepository()
	if _, err := os.Stat(repository); err != nil {
		if err := t.runUntimed(t.command(t.contender, "init", "--repo", repository)); err != nil {
			return err
		}
	}
	cmd := t.command(t.contender, "backup", "--repo", repository, "--tag", tag, ".")
	cmd.Dir = dir
	return t.runUntimed(cmd)
}

// resticPublish moves the repository to the bucket, where its layout is the same.
func (t *trial) resticPublish() error {
	repository := &tree{dir: t.resticRepository()}
	if err := repository.read(); err != nil {
		return err
	}
	return t.endpoint.load(resticFolder+"/", repository)
}
