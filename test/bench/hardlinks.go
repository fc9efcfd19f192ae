package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// These run chmod -R over a watched tree of hard links. Each name's chmod changes all the names of its file.
var (
	linksOne  = linksScenario("links-one", 50_000, 1)
	linksMany = linksScenario("links-many", 99_000, 3300)
)

func linksScenario(name string, names, files int) scenario {
	return scenario{
		name:      name,
		goal:      "under 150 MB, and CPU time in step with the names",
		input:     input{files: 1, size: 64},
		work:      watch,
		endpoints: "near",
		needsSink: true,
		hasNoPeer: true, // only the agent stores a change of mode
		measures:  "all stored anew",
		run: func(t *trial) (result, error) {
			all := input{files: names, perDir: 100}.scaled(t.bench.options.scale)
			distinct := input{files: files, perDir: 100, size: 64}.scaled(t.bench.options.scale)
			t.source = &tree{dir: filepath.Join(t.dir, "source")}
			if err := t.source.writeLinked(distinct, all.files, t.bench.options.seed); err != nil {
				return result{}, err
			}
			return t.watchingAtRest(func(w *watcher) (result, error) { return w.changeModes(distinct.files) })
		},
	}
}

// writeLinked gives the files so many names in all.
func (t *tree) writeLinked(in input, names int, seed uint64) error {
	if err := in.write(t.dir, seed); err != nil {
		return err
	}
	for i := in.files; i < names; i++ {
		path := filepath.Join(t.dir, in.name(i))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.Link(filepath.Join(t.dir, in.name(i%in.files)), path); err != nil {
			return err
		}
	}
	return t.read()
}

func (w *watcher) changeModes(files int) (result, error) {
	source := w.trial.source
	began := time.Now()
	if output, err := exec.Command("chmod", "-R", "g+w", source.dir).CombinedOutput(); err != nil {
		return result{}, fmt.Errorf("chmod: %w: %s", err, output)
	}
	if err := w.awaitCaughtUp(); err != nil {
		return result{}, err
	}
	if requests := w.sink.Traffic().Requests - w.atRest.requests; requests < int64(len(source.files)) {
		return result{}, fmt.Errorf("only %d requests for %d changed names", requests, len(source.files))
	}
	return result{time: time.Since(began), note: fmt.Sprintf("%d names of %d files", len(source.files), files)}, nil
}
