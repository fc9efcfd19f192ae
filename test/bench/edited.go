package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"sync-agent/test/bench/sink"
)

// edited times the run after 1 MiB in the middle of a large file, across two parts, has been overwritten.
var edited = scenario{
	name:      "edited",
	goal:      "at most two parts are sent",
	input:     input{files: 1, size: 4 << 30, sparse: true},
	work:      alone,
	endpoints: "minio",
	measures:  "second run",
	run: func(t *trial) (result, error) {
		if err := t.runUntimed(t.job(t.work)); err != nil {
			return result{}, err
		}
		only := &t.source.files[0]
		file, err := os.OpenFile(filepath.Join(t.source.dir, only.name), os.O_RDWR, 0)
		if err != nil {
			return result{}, err
		}
		defer file.Close()
		// Each byte goes up by one, so that a kept input is changed again by the next trial.
		edit, at := make([]byte, 1<<20), only.content.Size/2-1<<19
		if _, err := file.ReadAt(edit, at); err != nil {
			return result{}, err
		}
		_, writeErr := file.WriteAt(bytes.Repeat([]byte{edit[0] + 1}, len(edit)), at)
		only.content, err = sink.Measure(file)
		if err := errors.Join(writeErr, err); err != nil {
			return result{}, err
		}
		r, err := upload(t)
		if err != nil {
			return r, err
		}
		summary, err := t.summary()
		r.note = fmt.Sprintf("sent %s", humanize.IBytes(uint64(summary.Bytes)))
		return r, err
	},
}
