package main

import (
	"fmt"
	"path/filepath"
	"time"
)

// burst creates many files in new directories of a watched tree, as fast as it can.
var burst = scenario{
	name:      "burst",
	goal:      "all of 100,000 new files arrive, with rescans off",
	input:     input{files: 1, size: 64},
	work:      watch,
	endpoints: "near-tls",
	needsSink: true,
	measures:  "all arrived",
	run: func(t *trial) (result, error) {
		// The tree is the trial's own, as it changes.
		start := t.source.input
		flood := input{files: 100_000, perDir: 100, size: 64}.scaled(t.bench.options.scale)
		t.source = &tree{dir: filepath.Join(t.dir, "source")}
		if err := start.write(t.source.dir, t.bench.options.seed); err != nil {
			return result{}, err
		}
		if err := t.source.read(); err != nil {
			return result{}, err
		}
		return t.watchingAtRest(func(w *watcher) (result, error) {
			began := time.Now()
			if err := flood.write(t.source.dir, t.bench.options.seed); err != nil {
				return result{}, err
			}
			writing := time.Since(began)
			if err := w.awaitObjects(start.files + flood.files); err != nil {
				return result{}, err
			}
			r := result{time: time.Since(began), note: fmt.Sprintf("%d files, written in %s", flood.files, seconds(writing))}
			return r, t.source.read()
		})
	},
}
