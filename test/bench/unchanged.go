package main

var unchanged = scenario{
	name:      "unchanged",
	goal:      "5x, with at most 10 requests",
	input:     input{files: 300_000, perDir: 100, size: 64},
	work:      rescan,
	hasFloor:  true,
	endpoints: "near",
	needsSink: true,
	run: func(t *trial) (result, error) {
		if err := t.prime(); err != nil {
			return result{}, err
		}
		return t.measureRescan()
	},
}

// unchangedFlat has them all in one directory.
var unchangedFlat = func() scenario {
	flat := unchanged
	flat.name, flat.input.perDir, flat.endpoints = "unchanged-flat", 0, "near"
	return flat
}()
