package main

import "fmt"

var unchanged = scenario{
	name:      "unchanged",
	title:     "Find nothing changed",
	goal:      "12x, with at most 10 requests",
	input:     input{files: 300_000, perDir: 100, size: 64},
	work:      rescan,
	hasFloor:  true,
	endpoints: "near-tls",
	stock:     uploaded,
	needsSink: true,
	run:       (*trial).measureRescan,
}

// unchangedFlat has them all in one directory.
var unchangedFlat = func() scenario {
	flat := unchanged
	flat.name = "unchanged-flat"
	flat.input.perDir = 0
	flat.title = ""
	return flat
}()

const cappedRate = 10_000

var scanRate = scenario{
	name:      "scan-rate",
	goal:      fmt.Sprintf("%d paths a second", cappedRate),
	input:     input{files: 100_000, perDir: 100, size: 4 << 10},
	work:      alone,
	endpoints: "near",
	needsSink: true,
	stock:     uploaded,
	run: func(t *trial) (result, error) {
		cmd := t.job(t.work)
		cmd.Args = append(cmd.Args, "-D", fmt.Sprint("scanRate=", cappedRate))
		r, err := t.measureCommand(cmd)
		r.note = fmt.Sprintf("%.0f files a second", float64(len(t.source.files))/r.time.Seconds())
		return r, err
	},
}
