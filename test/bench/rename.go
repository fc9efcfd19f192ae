package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// rename times the run of a mirror after its one folder has been renamed.
var rename = scenario{
	name:      "rename",
	title:     "Mirror a renamed folder",
	goal:      "1.1 requests a file",
	input:     input{files: 10_000, perDir: 100, size: 4 << 10},
	work:      mirrorRenamed,
	endpoints: "far-tls",
	needsSink: true,
	hasFloor:  true,
	run: func(t *trial) (result, error) {
		if err := t.storeThenRename("old", "new"); err != nil {
			return result{}, err
		}
		cmd := t.job(t.work)
		if t.contender.isFloor() { // It is told what was renamed.
			cmd = t.command(floor, append(t.flags(t.work), floor.destination+"/old", floor.destination+"/new")...)
		}
		r, err := t.measureCommand(cmd)
		if err != nil || r.capped {
			return r, err
		}
		files := len(t.source.files)
		if left := t.endpoint.sink.Files() - files; left > 0 {
			return r, fmt.Errorf("%d objects are left under the old name", left)
		}
		r.note = fmt.Sprintf("%.2f requests a file; %d%% sent again", float64(r.requests)/float64(files), 100*r.sent/t.source.bytes)
		return r, t.checkArrived()
	},
}

// storeThenRename gives the trial a source of its own, with the input in one folder.
func (t *trial) storeThenRename(from, to string) error {
	in := t.source.input
	t.source = &tree{dir: filepath.Join(t.dir, "source")}
	if err := in.write(filepath.Join(t.source.dir, from), t.bench.options.seed); err != nil {
		return err
	}
	if t.contender.isAgent() {
		letSettle()
	}
	if err := t.source.read(); err != nil {
		return err
	}
	if err := t.prime(); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(t.source.dir, from), filepath.Join(t.source.dir, to)); err != nil {
		return err
	}
	syscall.Sync()
	return t.source.read()
}
