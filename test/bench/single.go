package main

import "fmt"

// single shows what a run costs before it does anything.
var single = scenario{
	name:      "single",
	title:     "Upload one file",
	goal:      "two round trips, the catalog's included",
	input:     input{files: 1, size: 4 << 10},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "far-tls,far,near",
	run: func(t *trial) (result, error) {
		r, err := upload(t)
		if t.kind.isSink() && t.kind.network.Delay > 0 { // Without a delay, requests sent together may be answered in turn.
			r.note = fmt.Sprintf("round trips: %d", t.endpoint.traffic().RoundTrips)
		}
		return r, err
	},
}
