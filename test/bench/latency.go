package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// latency is the time from a file's last write to its object, in a large tree at rest.
var latency = scenario{
	name:      "latency",
	goal:      "p99 within settle (1s) + 150 ms",
	input:     millionTree,
	work:      watch,
	endpoints: "near",
	needsSink: true,
	hasNoPeer: true,
	measures:  "p99",
	run: func(t *trial) (result, error) {
		return t.watchingAtRest(func(w *watcher) (result, error) {
			return w.probe(func() bool { return true })
		})
	},
}

const (
	probeCount    = 300
	probeInterval = 20 * time.Millisecond
)

// probe writes new files all over the tree, for as long as more holds, and times their arrival.
func (w *watcher) probe(more func() bool) (result, error) {
	written := map[string]time.Time{}
	defer func() {
		for name := range written {
			removeAll(filepath.Join(w.trial.source.dir, name))
		}
	}()
	for i := 0; i < probeCount && (i == 0 || more()); i++ {
		neighbour := w.trial.source.input.name(i * 7919 % w.trial.source.input.files) // A prime stride spreads them.
		name := filepath.Join(filepath.Dir(neighbour), fmt.Sprint("probe", i))
		if err := os.WriteFile(filepath.Join(w.trial.source.dir, name), []byte(name), 0o644); err != nil {
			return result{}, err
		}
		written[name] = time.Now()
		time.Sleep(probeInterval)
	}
	if err := w.awaitObjects(len(w.trial.source.files) + len(written)); err != nil {
		return result{}, err
	}
	var delays []time.Duration
	for name, at := range written {
		object := w.sink.Lookup(prefix + name)
		if object == nil || object.Size != int64(len(name)) {
			return result{}, fmt.Errorf("%s did not arrive whole", name)
		}
		delays = append(delays, object.Arrived.Sub(at))
	}
	slices.Sort(delays)
	n := len(delays)
	return result{
		time: percentile(delays, 99),
		note: fmt.Sprintf("median %s, worst %s, of %d files", seconds(delays[n/2]), seconds(delays[n-1]), n),
	}, nil
}
