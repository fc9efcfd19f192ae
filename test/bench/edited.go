package main

import (
	"bytes"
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
		if err := editMiddle(t.source.dir, &t.source.files[0]); err != nil {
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

// editMiddle overwrites 1 MiB, and notes the file's new content.
func editMiddle(dir string, edited *file) error {
	f, err := os.OpenFile(filepath.Join(dir, edited.name), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	const length = 1 << 20
	offset := edited.content.Size/2 - length/2
	old := make([]byte, length)
	if _, err := f.ReadAt(old, offset); err != nil {
		return err
	}
	// The new bytes depend on the old, so that a kept input is changed again by the next trial.
	if _, err := f.WriteAt(bytes.Repeat([]byte{old[0] + 1}, length), offset); err != nil {
		return err
	}
	edited.content, err = sink.Measure(f)
	return err
}
