package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	stateTree   = stateScenario("state", input{files: 300_000, perDir: 100, size: 64})
	stateGoroot = stateScenario("state-goroot", input{goroot: true})
)

// stateScenario weighs the state after a first run, and its WAL throughout.
func stateScenario(name string, in input) scenario {
	return scenario{
		name: name, goal: "under 150 bytes a file, and a bounded WAL", input: in, work: alone, endpoints: "near",
		run: func(t *trial) (result, error) {
			ctx, stop := context.WithCancel(context.Background())
			longest := make(chan int64)
			go func() {
				var size int64
				for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
					size = max(size, t.stateBytes("state.db-wal"))
				}
				longest <- size
			}()
			r, err := upload(t)
			stop()
			r.note = fmt.Sprintf("%d bytes a file; the WAL reached %s",
				t.stateBytes("state.db")/int64(len(t.source.files)), humanize.IBytes(uint64(<-longest)))
			return r, err
		},
	}
}

func (t *trial) stateBytes(name string) (size int64) {
	files, _ := filepath.Glob(filepath.Join(t.stateDir(), "*", name)) // the pattern is valid
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size
}
