package main

import "fmt"

var catalogSize = scenario{
	name: "catalog", goal: "under 100 bytes a file, and no request when nothing has changed", work: alone, endpoints: "near",
	input: input{files: 100_000, perDir: 20, size: 64}, needsSink: true,
	run: func(t *trial) (result, error) {
		r, err := upload(t)
		if err != nil {
			return r, err
		}
		size := t.stateBytes("catalog/*") // the state has a copy of each segment
		again, err := t.measure(alone)
		r.note = fmt.Sprintf("%d bytes a file; an unchanged run sends %d bytes", size/int64(len(t.source.files)), again.sent)
		return r, err
	},
}
