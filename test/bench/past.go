package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

var (
	restorePast      = pastScenario("restore-at", 10)
	restorePastShort = pastScenario("restore-at-short", 2)
)

// pastScenario restores the middle one of that many versions of each file.
func pastScenario(name string, versions int) scenario {
	return scenario{
		name: name, goal: "2x; requests that do not grow with the versions", input: small.input, work: downloadPast,
		endpoints: "far", needsSink: true,
		run: func(t *trial) (result, error) {
			moment, err := t.storeVersions(versions)
			if err != nil {
				return result{}, err
			}
			flag := "--s3-version-at="
			if t.contender.isAgent() {
				flag = "--at="
			}
			return t.measureRestore(append(t.flags(downloadPast), flag+moment.Format(time.RFC3339Nano)))
		},
	}
}

// storeVersions returns the moment at which the bucket had the source. The sink can serve only that version's bytes.
func (t *trial) storeVersions(versions int) (moment time.Time, err error) {
	t.endpoint.sink.KeepVersions()
	t.endpoint.sink.ServeBodies(prefix, t.source.dir)
	for version := 1; version <= versions; version++ {
		wanted := version == versions/2
		if t.contender.isAgent() {
			err = t.storeShare(version, wanted)
		} else {
			err = t.preload(t.endpoint.sink)
		}
		if err != nil {
			return moment, err
		}
		if wanted {
			moment = time.Now()
			time.Sleep(10 * time.Millisecond) // a listing's times are in milliseconds
		}
	}
	return moment, nil
}

// storeShare rewrites each file of a share of the trial's own, and has the agent store that.
func (t *trial) storeShare(version int, asSource bool) error {
	share := filepath.Join(t.dir, "share")
	err := inParallel(len(t.source.files), func(i int) (err error) {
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
		return os.WriteFile(filepath.Join(share, name), content, 0o644)
	})
	if err != nil {
		return err
	}
	return t.runUntimed(t.command(t.contender, append(t.flags(copySmall), share, t.contender.destination)...))
}
