package main

import (
	"fmt"
	"path/filepath"
)

var (
	restoreSmall = scenario{
		name:      "restore-small",
		title:     "Restore small files",
		goal:      "2.5x far; 1.5x on MinIO",
		input:     small.input,
		work:      downloadSmall,
		endpoints: "far-tls,minio-far",
		stock:     uploaded,
		hasFloor:  true,
		run:       restore,
	}
	restoreLarge = scenario{
		name:      "restore-large",
		title:     "Restore large files",
		goal:      "2x far, under 100 MB, and no more CPU than s5cmd",
		input:     large.input,
		work:      downloadLarge,
		endpoints: "far-tls,minio-far",
		stock:     uploaded,
		hasFloor:  true,
		run:       restore,
	}
)

func restore(t *trial) (result, error) { return t.measureRestore(t.flags(t.work)) }

// measureRestore starts with no state or cache, as on a new server. The clock stops when the files are on the disk.
func (t *trial) measureRestore(flags []string) (result, error) {
	t.loseState()
	from := t.contender.destination
	to := filepath.Join(t.dir, "restored")
	if t.contender.program == s5cmd.program {
		from += "*"
	}
	cmd := t.command(t.contender, append(flags, from, to+"/")...)
	cmd.Env = append(cmd.Env, flushVariable+"="+to)
	r, err := t.measureCommand(cmd)
	if err != nil || r.capped {
		return r, err
	}
	return r, inParallel(len(t.source.files), func(i int) error {
		want := t.source.files[i]
		got, err := measureFile(filepath.Join(to, want.name))
		if err == nil && got != want.content {
			err = fmt.Errorf("%s came back as %+v, but is %+v", want.name, got, want.content)
		}
		return err
	})
}

// loseState removes what the trial was given of its stock's state.
func (t *trial) loseState() { removeAll(t.stateDir()) }
