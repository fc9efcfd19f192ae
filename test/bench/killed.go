package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// killed times the run after a kill -9 at 80% of a file.
var killed = scenario{
	name:      "killed",
	goal:      "no acknowledged part is sent again",
	input:     input{files: 1, size: 400 << 20, unscaled: true}, // rclone sends up to 200 MiB in one piece.
	work:      copyLarge,
	endpoints: "far-tls",
	needsSink: true,
	measures:  "second run",
	run: func(t *trial) (result, error) {
		reached := t.endpoint.sink.StallAfter(t.source.bytes * 8 / 10)
		first, err := t.start(t.work)
		if err != nil {
			return result{}, err
		}
		defer first.Kill()
		select {
		case <-reached:
		case <-first.Done():
			return result{}, t.failure(errors.New("ended before it had sent 80% in parts"))
		case <-time.After(t.limit()):
			return result{}, errors.New("never reached 80%")
		}
		first.Kill()
		t.endpoint.sink.Reset()

		r, err := upload(t)
		r.note = fmt.Sprintf("sent %d%% of the file; %s of it acknowledged before",
			100*r.sent/t.source.bytes, humanize.IBytes(uint64(t.endpoint.sink.Traffic().Repeated)))
		return r, err
	},
}
