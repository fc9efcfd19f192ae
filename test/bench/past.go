package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const manyVersions = 10

var (
	longHistory      = versioned(manyVersions)
	restorePast      = pastScenario("restore-at", longHistory).titled("Restore a past moment")
	restorePastShort = pastScenario("restore-at-short", versioned(2))
)

// pastScenario restores the middle one of the versions of each file. The bare loop is spared finding them.
func pastScenario(name string, versions *stock) scenario {
	return scenario{
		name: name, goal: "2x; requests that do not grow with the versions", input: small.input, work: downloadPast,
		endpoints: "far-tls", stock: versions, needsSink: true, hasFloor: true,
		run: func(t *trial) (result, error) {
			flags := t.flags(downloadPast)
			moment := t.moment.Format(time.RFC3339Nano)
			switch t.contender.program {
			case agent.program:
				flags = append(flags, "--at="+moment)
			case rclone.program:
				flags = append(flags, "--s3-version-at="+moment)
			}
			return t.measureRestore(flags)
		},
	}
}

// versioned has that many versions of each file. The middle one is the source, and the sink can serve only its bytes.
func versioned(versions int) *stock {
	return &stock{fill: func(t *trial) error {
		t.endpoint.sink.KeepVersions()
		t.endpoint.sink.ServeBodies(prefix, t.source.dir)
		for version := 1; version <= versions; version++ {
			wanted := version == versions/2
			if err := t.storeVersion(version, wanted); err != nil {
				return err
			}
			if wanted {
				t.moment = time.Now()
				time.Sleep(10 * time.Millisecond) // a listing's times are in milliseconds
			}
		}
		if t.contender.isRestic() {
			return t.resticPublish()
		}
		return nil
	}}
}

func (t *trial) storeVersion(version int, wanted bool) error {
	if t.contender.program == plainObjects.program {
		return t.preload()
	}
	share := filepath.Join(t.dir, "share")
	if err := t.rewrite(share, version, wanted); err != nil {
		return err
	}
	switch {
	case t.contender.isAgent():
		return t.store(share)
	case wanted:
		return t.resticBackUp(share, wantedSnapshot)
	}
	return t.resticBackUp(share, fmt.Sprint(version))
}

// rewrite gives each file of a share new bytes.
func (t *trial) rewrite(share string, version int, asSource bool) error {
	return inParallel(len(t.source.files), func(i int) (err error) {
		name := t.source.files[i].name
		content := fmt.Append(nil, version, name)
		if asSource {
			content, err = os.ReadFile(filepath.Join(t.source.dir, name))
		}
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(share, name)), 0o755)
		}
		if err != nil {
			return err
		}
		return overwrite(filepath.Join(share, name), content)
	})
}

// overwrite does not first empty the file, which would make ext4 write it out at once.
func overwrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(content)
	return errors.Join(writeErr, file.Truncate(int64(len(content))), file.Close())
}
