package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// idle is what watching a large tree costs while nothing changes.
var idle = scenario{
	name:      "idle",
	goal:      "under 200 MB, under 0.5% of a core, no requests",
	input:     millionTree,
	work:      watch,
	endpoints: "near",
	needsSink: true,
	hasNoPeer: true,
	stock:     uploaded,
	measures:  "window",
	run: func(t *trial) (result, error) {
		return t.watching(func(w *watcher) (result, error) {
			if err := w.awaitRest(); err != nil {
				return result{}, err
			}
			window := max(time.Duration(t.bench.options.scale*float64(time.Minute)), 2*time.Second)
			time.Sleep(window)
			r, resident, err := w.usage()
			r.time = window
			r.note = fmt.Sprintf("%s resident, %.2f%% of a core", humanize.Bytes(resident), 100*r.cpu.Seconds()/window.Seconds())
			return r, err
		})
	},
}
