package main

// backlog is the latency of new files while a first copy is under way.
var backlog = scenario{
	name:      "backlog",
	goal:      "p99 within settle (1s) + 1 s",
	input:     input{files: 100_000, perDir: 100, size: 4 << 10},
	work:      watch,
	endpoints: "far",
	needsSink: true,
	hasNoPeer: true,
	measures:  "p99",
	run: func(t *trial) (result, error) {
		return t.watching(func(w *watcher) (result, error) {
			if err := w.awaitObjects(1); err != nil {
				return result{}, err
			}
			// Probes written near the end would find no backlog.
			return w.probe(func() bool { return t.endpoint.sink.Files() < len(t.source.files)*3/4 })
		})
	},
}
